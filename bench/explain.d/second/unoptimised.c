// SPDX-License-Identifier: GPL-2.0-or-later
/* Multiplies matrices of doubles, without debug information or optimisation. */
/* flags: -O0 -g0 */
#include "../planted.h"

#define SIDE 48

static double lefts[SIDE][SIDE], rights[SIDE][SIDE], products[SIDE][SIDE];

static double item(double matrix[SIDE][SIDE], int row, int column)
{
	return matrix[row][column];
}

APART void hot(void)
{
	for (int row = 0; row < SIDE; row++) {
		for (int column = 0; column < SIDE; column++) {
			double sum = 0;

			for (int i = 0; i < SIDE; i++)
				sum += item(lefts, row, i) * rights[i][column] + lefts[i][row];
			products[row][column] = sum;
		}
	}
}

int main(int argc, char **argv)
{
	KEEP(lefts);
	KEEP(rights);
	while (goes_on(argv[1])) {
		for (int i = 0; i < 10; i++)
			hot();
		KEEP(products);
	}
}
