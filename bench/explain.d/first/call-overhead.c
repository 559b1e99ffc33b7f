// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls a getter for each item. In the twin it is inlined. */
#include "../planted.h"

#define COUNT 2048

struct point {
	int x, y;
};

static struct point points[COUNT];

#ifdef MENDED
#undef APART
#define APART static inline
#endif

APART int hot(const struct point *point)
{
	return point->x + point->y;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < COUNT; i++)
		points[i] = (struct point){ i, argc };
	while (goes_on(argv[1])) {
		for (int round = 0; round < 200; round++) {
			long sum = 0;

			for (int i = 0; i < COUNT; i++)
				sum += hot(&points[i]);
			KEEP(sum);
		}
	}
}
