// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: shared-callee CALLS ROUNDS. Turn by turn, outside() has work() do three times as much as
 * inside() does, and runs a loop of its own.
 */
#include <stdlib.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(long rounds)
{
	unsigned long value = sink;

	for (long i = 0; i < rounds; i++) {
		value *= value + 3;
		__asm__ volatile("" : "+r"(value));
	}
	sink = value;
}

static __attribute__((noinline)) void work(long rounds)
{
	spin(rounds);
}

static __attribute__((noinline)) void inside(long rounds)
{
	work(rounds);
	sink++;
}

static __attribute__((noinline)) void outside(long rounds)
{
	work(3 * rounds);
	spin(rounds);
}

int main(int argc, char **argv)
{
	long rounds = strtol(argv[2], NULL, 10);

	for (long calls = strtol(argv[1], NULL, 10); calls > 0; calls--) {
		outside(rounds);
		inside(rounds);
	}
	return 0;
}
