// SPDX-License-Identifier: GPL-2.0-or-later
/* Inlined calls that the scheduler interleaves, so that each has several ranges. */
#ifndef CHURN
#define CHURN churn
#endif

static inline __attribute__((always_inline)) unsigned int mix(unsigned int x)
{
	return (x ^ x >> 7) * 2654435761u;
}

static inline __attribute__((always_inline)) unsigned int stir(unsigned int x, long rounds)
{
	for (long i = 0; i < rounds; i++)
		x = x & 64 ? mix(x) + mix(i) : mix(x + 1);
	return x;
}

static __attribute__((noinline, used)) unsigned int CHURN(long rounds)
{
	return stir(1, rounds) + stir(2, rounds / 2);
}

int main(int argc, char **argv)
{
	return CHURN(argc * 20000000L) == 42;
}
