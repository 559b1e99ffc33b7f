// SPDX-License-Identifier: GPL-2.0-or-later
/* Reduces keys modulo the size of a table. The twin masks them. */
#include "../planted.h"

#define COUNT 2048

static uint64_t keys[COUNT];

APART uint64_t hot(uint64_t size)
{
	uint64_t sum = 0;

	for (int i = 0; i < COUNT; i++)
#ifdef MENDED
		sum += keys[i] & (size - 1);
#else
		sum += keys[i] % size;
#endif
	return sum;
}

int main(int argc, char **argv)
{
	uint64_t size = 1024;

	for (int i = 0; i < COUNT; i++)
		keys[i] = next_random();
	while (goes_on(argv[1])) {
		for (int i = 0; i < 200; i++) {
			OPAQUE(size);
			KEEP(hot(size));
		}
	}
}
