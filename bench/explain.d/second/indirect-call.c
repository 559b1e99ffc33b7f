// SPDX-License-Identifier: GPL-2.0-or-later
/* A generic search for the least item, with one comparator. The twin names it. */
#include "../planted.h"

#define COUNT 2048

static int items[COUNT];

static int compare(const void *left, const void *right)
{
	return (*(const int *)left > *(const int *)right) -
	       (*(const int *)left < *(const int *)right);
}

APART const int *hot(int (*order)(const void *left, const void *right))
{
	const int *least = items;

#ifdef MENDED
	order = compare;
#endif
	for (int i = 1; i < COUNT; i++) {
		if (order(&items[i], least) < 0)
			least = &items[i];
	}
	return least;
}

int main(int argc, char **argv)
{
	int (*order)(const void *left, const void *right) = compare;

	OPAQUE(order);
	for (int i = 0; i < COUNT; i++)
		items[i] = (int)next_random();
	while (goes_on(argv[1])) {
		for (int i = 0; i < 200; i++)
			KEEP(hot(order));
	}
}
