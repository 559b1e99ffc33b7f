// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs in one function or the other, as the files in its folder say, and checks its own sums. */
#include <stdio.h>
#include <unistd.h>

#define STEPS 1000000

static __attribute__((noinline)) unsigned long first_phase(unsigned long sum)
{
	for (long i = 0; i < STEPS; i++)
		sum = sum * 3 + i;
	return sum;
}

static __attribute__((noinline)) unsigned long second_phase(unsigned long sum)
{
	for (long i = 0; i < STEPS; i++)
		sum = sum * 5 ^ i;
	return sum;
}

int main(int argc, char **argv)
{
	volatile unsigned long seed = argc;
	unsigned long expected[] = { first_phase(seed), second_phase(seed) };

	puts("started");
	fflush(stdout);
	while (access("stop", F_OK)) {
		int second = !access("second", F_OK);

		if (!access("idle", F_OK))
			usleep(10000);
		else if ((second ? second_phase : first_phase)(seed) != expected[second])
			return 1;
	}
	puts("finished");
	return 0;
}
