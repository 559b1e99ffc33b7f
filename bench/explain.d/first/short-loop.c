// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums rows of one to four items. The twin pads each row to four. */
#include "../planted.h"

#define ROWS (1 << 17)

static int items[ROWS][4];
static unsigned char lengths[ROWS];

APART long hot(void)
{
	long sum = 0;

	for (int row = 0; row < ROWS; row++) {
#ifdef MENDED
		sum += items[row][0] + items[row][1] + items[row][2] + items[row][3];
#else
		for (int i = 0; i < lengths[row]; i++) {
			sum += items[row][i];
			OPAQUE(sum);
		}
#endif
	}
	return sum;
}

int main(int argc, char **argv)
{
	for (int row = 0; row < ROWS; row++) {
		lengths[row] = 1 + next_random() % 4;
		for (int i = 0; i < lengths[row]; i++)
			items[row][i] = row;
	}
	while (goes_on(argv[1]))
		KEEP(hot());
}
