// SPDX-License-Identifier: GPL-2.0-or-later
/* An insertion sort. */
/* flags: -O0 */
#include "../planted.h"

#define COUNT 1000

APART void hot(int *values, int nr)
{
	for (int i = 1; i < nr; i++) {
		int value = values[i], at = i;

		for (; at > 0 && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

int main(int argc, char **argv)
{
	static int values[COUNT];

	while (goes_on(argv[1])) {
		for (int i = 0; i < COUNT; i++)
			values[i] = (int)next_random();
		hot(values, COUNT);
	}
}
