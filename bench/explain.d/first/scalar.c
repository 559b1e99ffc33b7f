// SPDX-License-Identifier: GPL-2.0-or-later
/* y += a * x, one float at a time. */
/* flags: -fno-tree-vectorize */
/* mended flags: -O3 -mavx2 */
#include "../planted.h"

#define COUNT 2048

static float xs[COUNT], ys[COUNT];

APART void hot(float *restrict y, const float *restrict x, float a, long nr)
{
	for (long i = 0; i < nr; i++)
		y[i] += a * x[i];
}

int main(int argc, char **argv)
{
	long nr = COUNT;

	OPAQUE(nr);
	for (int i = 0; i < COUNT; i++)
		xs[i] = (float)i;
	while (goes_on(argv[1])) {
		for (int i = 0; i < 1000; i++)
			hot(ys, xs, (float)argc, nr);
		KEEP(ys);
	}
}
