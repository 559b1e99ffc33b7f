// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts the points within a radius by their distances. The twin compares squares. */
#include <math.h>

#include "../planted.h"

#define COUNT 1024

static double xs[COUNT], ys[COUNT];

APART long hot(double radius)
{
	long near = 0;

	for (int i = 0; i < COUNT; i++)
#ifdef MENDED
		near += xs[i] * xs[i] + ys[i] * ys[i] < radius * radius;
#else
		near += sqrt(xs[i] * xs[i] + ys[i] * ys[i]) < radius;
#endif
	return near;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < COUNT; i++) {
		xs[i] = (double)(next_random() % 1000) / 7;
		ys[i] = (double)(next_random() % 1000) / 7;
	}
	while (goes_on(argv[1])) {
		for (int i = 0; i < 500; i++)
			KEEP(hot(i));
	}
}
