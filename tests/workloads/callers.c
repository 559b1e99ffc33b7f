// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Spends its time in known call stacks: main > first > churn > mix, which is inlined; then
 * main > second > churn; and last, in a thread of its own, helper > stir.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define APART __attribute__((noinline))

static volatile unsigned long sink;
static long rounds = 400;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long x)
{
	return x * x * x * x + x / 7; /* </script><img src=x onerror=alert(1)> &amp; */
}

static APART void churn(long steps)
{
	unsigned long x = sink;

	for (long i = 0; i < steps; i++) {
		x = mix(x + i);
		if (i % 64 == 0)
			sink = x;
	}
}

static APART void first(void)
{
	for (long i = 0; i < 200 * rounds; i++)
		churn(500);
}

static APART void second(void)
{
	for (long i = 0; i < 100 * rounds; i++)
		churn(500);
}

static APART void stir(void)
{
	for (long i = 0; i < 100000; i++)
		sink = sink * 3 + i;
}

static APART void *helper(void *unused)
{
	prctl(PR_SET_NAME, "<b>&\"a;b");
	for (long i = 0; i < rounds; i++)
		stir();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1)
		rounds = strtol(argv[1], NULL, 10);
	first();
	second();
	return pthread_create(&thread, NULL, helper, NULL) || pthread_join(thread, NULL);
}
