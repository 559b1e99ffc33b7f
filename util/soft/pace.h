/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_PACE_H
#define BRPERF_SOFT_PACE_H

#include "util/base/random.h"

#define PACE_READINGS 255

/*
 * How fast the core and the TSC run, from readings taken while the program does. They are taken on
 * its core: the recorder's own core mostly sleeps, and may then run at a lower clock.
 */
struct pace {
	u64 first_ns, first_tsc;
	u32 chain_ticks[PACE_READINGS]; /* an even sample of all readings */
	u64 nr_readings;
	double cycles_per_ns; /* until there are enough of them, from our own core */
};

/* The TSC. */
u64 pace_ticks(void);
void pace_start(struct pace *pace);
/* One takes some 10 microseconds. */
bool pace_wants_reading(const struct pace *pace, struct random *random);
/* @ticks are from chain_ticks(). */
void pace_add(struct pace *pace, u64 ticks);
double pace_ticks_per_ns(const struct pace *pace);

static inline double pace_ns(const struct pace *pace, u64 ticks)
{
	return (double)ticks / pace_ticks_per_ns(pace);
}

#endif
