/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded pseudo-random numbers. */
#ifndef BRPERF_BASE_RANDOM_H
#define BRPERF_BASE_RANDOM_H

#include "util/base/types.h"

/* SplitMix64. Any value seeds it, and equal seeds give equal sequences. */
struct random {
	u64 state;
};

static inline u64 random_u64(struct random *random)
{
	u64 z = random->state += 0x9e3779b97f4a7c15;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
	return z ^ (z >> 31);
}

static inline u64 random_below(struct random *random, u64 bound)
{
	return random_u64(random) % bound;
}

/* In [0, 1). */
static inline double random_unit(struct random *random)
{
	return (double)(random_u64(random) >> 11) * 0x1p-53;
}

/* Up or down, by lot, so that sums hold. @value is not negative. */
static inline u64 random_round(struct random *random, double value)
{
	return (s64)(value + random_unit(random));
}

#endif
