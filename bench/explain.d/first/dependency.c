// SPDX-License-Identifier: GPL-2.0-or-later
/* Multiplies doubles into one variable. The twin has sixteen. */
#include "../planted.h"

#define COUNT 2048

static double factors[COUNT];

APART double hot(const double *values, long nr)
{
#ifdef MENDED
	double lanes[16] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 }, product = 1;

	for (long i = 0; i < nr; i += 16) {
#pragma GCC unroll 16
		for (int lane = 0; lane < 16; lane++)
			lanes[lane] *= values[i + lane];
	}
	for (int lane = 0; lane < 16; lane++)
		product *= lanes[lane];
#else
	double product = 1;

	for (long i = 0; i < nr; i++)
		product *= values[i];
#endif
	return product;
}

int main(int argc, char **argv)
{
	long nr = COUNT;

	OPAQUE(nr);
	for (int i = 0; i < COUNT; i++)
		factors[i] = 1 + 1e-6 * i;
	while (goes_on(argv[1])) {
		for (int i = 0; i < 1000; i++)
			KEEP(hot(factors, nr));
	}
}
