// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: vectors ROUNDS. Dot products, with AVX-512 where CPUID offers it.
 * Valgrind hides that, so there it runs the same work with AVX2.
 */
#include <stdio.h>
#include <stdlib.h>

#define SIZE 4096

static int left[SIZE], right[SIZE];

static __attribute__((target_clones("arch=x86-64-v4", "avx2", "default"))) unsigned int work(
	unsigned int seed)
{
	unsigned int sum = 0;

	for (int i = 0; i < SIZE; i++)
		sum += (left[i] ^ seed) * right[i] + (left[i] > (int)seed);
	return sum;
}

int main(int argc, char **argv)
{
	unsigned int sum = 0;

	for (int i = 0; i < SIZE; i++) {
		left[i] = i * 7919;
		right[i] = i ^ 0x5555;
	}
	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--)
		sum = work(sum);
	printf("%u\n", sum);
	return 0;
}
