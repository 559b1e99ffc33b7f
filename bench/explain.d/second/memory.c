// SPDX-License-Identifier: GPL-2.0-or-later
/* Goes through a 64 MB matrix by columns. The twin does a corner that fits the cache, by rows. */
#include "../planted.h"

#define SIDE 4096

static unsigned int matrix[SIDE][SIDE];

APART unsigned int hot(int first)
{
	unsigned int mixed = 0;

	for (int outer = 0; outer < 16; outer++) {
		for (int inner = 0; inner < SIDE; inner++)
#ifdef MENDED
			mixed ^= matrix[outer][inner] + first;
#else
			mixed ^= matrix[inner][(first + outer * 48) % SIDE];
#endif
	}
	return mixed;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < SIDE * SIDE; i += 512)
		matrix[i / SIDE][i % SIDE] = i;
	for (int first = 0; goes_on(argv[1]); first = (first + 784) % SIDE)
		KEEP(hot(first));
}
