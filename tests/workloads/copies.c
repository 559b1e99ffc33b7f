// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two callers of memcpy, with a few large copies and with many small ones, and two callers of one
 * loop that alternate call by call. It prints the CPU time of each copier in percent of both.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif
#define LARGE (256 * 1024)

static char from[LARGE], to[LARGE];
static volatile size_t small_size = 24, large_size = LARGE;
static volatile long sink;

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static APART void few_large(void)
{
	for (int i = 0; i < 1500; i++) {
		memcpy(to, from, large_size);
		sink += to[i];
	}
}

static APART void many_small(void)
{
	for (int i = 0; i < 1000000; i++) {
		memcpy(to, from, small_size);
		sink += to[0];
	}
}

static APART void two_ways(int adds)
{
	if (adds) {
		for (int i = 0; i < 3; i++)
			sink += i; /* adding */
	} else {
		for (int i = 0; i < 3; i++)
			sink *= 3; /* multiplying */
	}
}

static APART void adder(void)
{
	two_ways(1);
	sink++;
}

static APART void multiplier(void)
{
	two_ways(0);
	sink++;
}

static APART void alternate(void)
{
	for (int i = 0; i < 400000; i++) { /* alternating */
		adder();
		multiplier();
	}
}

int main(int argc, char **argv)
{
	double large = 0, small = 0;

	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		double start = cpu_seconds(), middle;

		few_large();
		middle = cpu_seconds();
		many_small();
		large += middle - start;
		small += cpu_seconds() - middle;
		alternate();
	}
	printf("%.1f %.1f\n", 100 * large / (large + small), 100 * small / (large + small));
	return 0;
}
