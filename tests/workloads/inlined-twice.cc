// SPDX-License-Identifier: GPL-2.0-or-later
// One template, inlined on two lines. The second use does three times the work of the first.
#include <cstdio>
#include <cstdlib>
#include <utility>

template <class Step> static inline __attribute__((always_inline)) long repeat(long x, long n)
{
	for (long i = 0; i < n; i++) {
		x = x * x + i; // the template's line
		asm volatile("" : "+r"(x));
	}
	return x;
}

using Tag = std::pair<std::pair<long, long>, std::pair<long, long>>;

template <class T> __attribute__((noinline)) long both(long n)
{
	long first = repeat<T>(3, n); // the first use
	long second = repeat<T>(first, 3 * n); // the second use

	return first ^ second;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? atol(argv[1]) : 1000, sum = 0;

	for (long i = 0; i < rounds; i++)
		sum += both<Tag>(50000 + (argc > 9));
	printf("%ld\n", sum);
}
