/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How fast the program's core and the TSC run. */
#ifndef BRPERF_SOFT_TRACE_CORE_CLOCK_H
#define BRPERF_SOFT_TRACE_CORE_CLOCK_H

#include "util/base/random.h"
#include "util/soft/x86/multiply-chain.h"

#define CLOCK_READINGS 255

/*
 * How fast the core and the TSC run, from readings taken while the program does. They are taken on
 * its core: the recorder's own core mostly sleeps, and may then run at a lower clock.
 */
struct core_clock {
	u64 first_ns, first_tsc;
	u32 chain_ticks[CLOCK_READINGS]; /* an even sample of all readings */
	u64 nr_readings;
	double cycles_per_ns; /* until there are enough of them, from our own core */
};

void core_clock_start(struct core_clock *clock);
/* One takes some 10 microseconds. */
bool core_clock_wants_reading(const struct core_clock *clock, struct random *random);
/* @ticks are from chain_ticks(). */
void core_clock_add(struct core_clock *clock, u64 ticks);
double core_clock_ticks_per_ns(const struct core_clock *clock);

static inline double core_clock_ns(const struct core_clock *clock, u64 ticks)
{
	return (double)ticks / core_clock_ticks_per_ns(clock);
}

#endif
