// SPDX-License-Identifier: GPL-2.0-or-later
/* One thread takes and drops a reference to each object. The twin's counts are plain. */
#include "../planted.h"

#define COUNT 256

static struct object {
	int references, value;
} objects[COUNT];

APART long hot(void)
{
	long sum = 0;

	for (struct object *object = objects; object < objects + COUNT; object++) {
#ifdef MENDED
		object->references++;
		KEEP(object);
		sum += object->value + !--object->references;
#else
		__atomic_add_fetch(&object->references, 1, __ATOMIC_RELAXED);
		sum += object->value;
		sum += !__atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL);
#endif
	}
	return sum;
}

int main(int argc, char **argv)
{
	while (goes_on(argv[1])) {
		for (int i = 0; i < 1000; i++)
			KEEP(hot());
	}
}
