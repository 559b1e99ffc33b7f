/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The count, cycles and branch counters of the passes through some code. */
#ifndef BRPERF_PROFILE_PASS_STATS_H
#define BRPERF_PROFILE_PASS_STATS_H

#include "util/base/types.h"

#define PROFILE_MAX_COUNTERS 8

/*
 * Sums over the passes through some code. Zeroed is empty. The doubles hold whole numbers, and so
 * add exactly, unless they come from an estimate or a model.
 */
struct pass_stats {
	u64 count;
	u64 timed; /* the passes whose cycles are known */
	double cycles;
	u64 squares; /* of measured cycles */
	u32 min_cycles, max_cycles; /* measured; 0 if none was */
	double mispredicts; /* of the branch at the end */
	double counters[PROFILE_MAX_COUNTERS];
	u64 saturated[PROFILE_MAX_COUNTERS]; /* the passes in which the counter was at its limit */
	/* Estimates for the whole run: if the event has_executions, and if it has_run_cycles(). */
	double executions, run_cycles;
};

void pass_stats_add(struct pass_stats *sum, const struct pass_stats *more);
void pass_stats_forget_spread(struct pass_stats *stats);

/* Averages for one pass; 0 where there is none. */
double pass_stats_avg_cycles(const struct pass_stats *stats);
double pass_stats_avg_counter(const struct pass_stats *stats, u32 counter);
/* The standard deviation of measured cycles; else 0. */
double pass_stats_stddev(const struct pass_stats *stats);

static inline double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

#endif
