// SPDX-License-Identifier: GPL-2.0-or-later
/* A multiplicative hash of words. The twin hashes eight stripes at once. */
#include "../planted.h"

#define COUNT 2048
#ifdef MENDED
#define STRIPES 8
#else
#define STRIPES 1
#endif

static uint64_t words[COUNT];

APART uint64_t hot(void)
{
	uint64_t hashes[STRIPES] = { 0 }, all = 0;

	for (int i = 0; i < COUNT; i += STRIPES) {
#pragma GCC unroll 8
		for (int stripe = 0; stripe < STRIPES; stripe++) {
			uint64_t hash = (hashes[stripe] ^ words[i + stripe]) * 0x9e3779b97f4a7c15;

			hashes[stripe] = hash ^ hash >> 29;
		}
	}
	for (int stripe = 0; stripe < STRIPES; stripe++)
		all += hashes[stripe];
	return all;
}

int main(int argc, char **argv)
{
	while (goes_on(argv[1])) {
		for (int i = 0; i < 500; i++)
			words[i] = hot();
	}
}
