// SPDX-License-Identifier: GPL-2.0-or-later
/* Nearly all shapes are squares. The twin tests for that, and does a square in place. */
#include "../planted.h"

#define COUNT 1024

struct shape {
	long (*area)(const struct shape *shape);
	long size;
};

static struct shape shapes[COUNT];

static long square(const struct shape *shape)
{
	return shape->size * shape->size;
}

static long triangle(const struct shape *shape)
{
	return shape->size * shape->size / 2;
}

APART long hot(void)
{
	long sum = 0;

	for (const struct shape *shape = shapes; shape < shapes + COUNT; shape++)
#ifdef MENDED
		sum += shape->area == square ? square(shape) : shape->area(shape);
#else
		sum += shape->area(shape);
#endif
	return sum;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < COUNT; i++)
		shapes[i] = (struct shape){ i == argc ? triangle : square, i };
	while (goes_on(argv[1])) {
		for (int i = 0; i < 500; i++)
			KEEP(hot());
	}
}
