// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: counted-change ROUNDS. A round is 10,000 passes of 3 instructions in each of two
 * functions. -DEXTRA adds 200 passes to the second, -DINLINED inlines the first, -DRENAMED renames
 * the second.
 */
#include <stdlib.h>

#ifdef INLINED
#define FIRST_IS inline __attribute__((always_inline))
#else
#define FIRST_IS __attribute__((noinline))
#endif
#ifdef RENAMED
#define second latter
#endif
#ifdef EXTRA
#define SECOND_PASSES 10200
#else
#define SECOND_PASSES 10000
#endif

static FIRST_IS void first(void)
{
	__asm__ volatile("mov $10000, %%ecx\n1: imul %%eax, %%eax\ndec %%ecx\njnz 1b" ::
				 : "eax", "ecx", "cc");
}

static __attribute__((noinline)) void second(void)
{
	__asm__ volatile(
		"mov %0, %%edx\n1: popcnt %%eax, %%eax\ndec %%edx\njnz 1b" ::"i"(SECOND_PASSES)
		: "eax", "edx", "cc");
}

int main(int argc, char **argv)
{
	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 1; round > 0; round--) {
		first();
		second();
	}
	return 0;
}
