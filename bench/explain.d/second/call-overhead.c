// SPDX-License-Identifier: GPL-2.0-or-later
/* Clamps each sample through a function. The twin lets the compiler inline it. */
#include "../planted.h"

#define COUNT 4096

static short samples[COUNT];

#ifdef MENDED
#undef APART
#define APART static inline
#endif

APART int hot(int value, int low, int high)
{
	value = value < low ? low : value;
	return value > high ? high : value;
}

int main(int argc, char **argv)
{
	while (goes_on(argv[1])) {
		for (int gain = 0; gain < 100; gain++) {
			for (int i = 0; i < COUNT; i++)
				samples[i] = (short)hot(samples[i] + gain - i, -20000, 20000);
			KEEP(samples);
		}
	}
}
