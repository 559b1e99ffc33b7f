// SPDX-License-Identifier: GPL-2.0-or-later
/* Blends two rows of integers, in 128-bit vectors. */
/* flags: -O3 */
/* mended flags: -O3 -mavx2 */
#include "../planted.h"

#define COUNT 2048

static int lefts[COUNT], rights[COUNT], blended[COUNT];

APART void hot(int shift)
{
	for (int i = 0; i < COUNT; i++)
		blended[i] = (lefts[i] + (rights[i] << 1) + 2) >> shift;
}

int main(int argc, char **argv)
{
	KEEP(lefts);
	KEEP(rights);
	while (goes_on(argv[1])) {
		for (int i = 0; i < 2000; i++)
			hot(i % 4);
		KEEP(blended);
	}
}
