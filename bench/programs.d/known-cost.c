// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: known-cost ROUNDS. Loops whose iterations are one dependent chain, so that they cost the
 * number of core cycles in their names: on x86-64 cores since Nehalem and Zen, a multiplication
 * takes 3 cycles and a rotation 1. They run in phases of 0.5 to 8 ms at 3 GHz, their branch rates
 * are a hundredfold apart, and the short ones share cache lines.
 */
#include <stdio.h>
#include <stdlib.h>

#define LOOP(name, cycles, latency, instruction)                                       \
	static __attribute__((noinline)) long name##_##cycles(long value, long budget) \
	{                                                                              \
		long trips = budget / cycles;                                          \
                                                                                       \
		__asm__ volatile("1: .rept " #cycles " / " #latency "\n" instruction   \
				 "\n.endr\ndec %1\njnz 1b"                             \
				 : "+r"(value), "+r"(trips));                          \
		return value;                                                          \
	}
#define MULTIPLY(cycles) LOOP(multiply, cycles, 3, "imul %0, %0")
#define ROTATE(cycles) LOOP(rotate, cycles, 1, "rol $5, %0")

MULTIPLY(3)
MULTIPLY(9)
MULTIPLY(30)
MULTIPLY(99)
MULTIPLY(300)
ROTATE(5)
ROTATE(17)
ROTATE(60)
ROTATE(200)

int main(int argc, char **argv)
{
	long (*const loops[])(long, long) = { multiply_3, multiply_300, rotate_5,
					      rotate_200, multiply_9,	multiply_99,
					      rotate_17,  rotate_60,	multiply_30 };
	long rounds = argc > 1 ? atol(argv[1]) : 1, value = 3;
	unsigned int seed = 1;

	while (rounds--) {
		for (size_t i = 0; i < sizeof(loops) / sizeof(loops[0]); i++)
			value = loops[i](value | 1, (1500000L + rand_r(&seed) % 1500000)
							    << rand_r(&seed) % 4);
	}
	printf("%lx\n", value);
	return 0;
}
