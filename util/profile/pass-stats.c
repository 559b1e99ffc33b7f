// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/pass-stats.h"

#include <math.h>

void pass_stats_add(struct pass_stats *sum, const struct pass_stats *more)
{
	sum->count += more->count;
	sum->timed += more->timed;
	sum->cycles += more->cycles;
	sum->squares += more->squares;
	if (more->min_cycles && (!sum->min_cycles || more->min_cycles < sum->min_cycles))
		sum->min_cycles = more->min_cycles;
	sum->max_cycles = MAX(sum->max_cycles, more->max_cycles);
	sum->mispredicts += more->mispredicts;
	sum->executions += more->executions;
	sum->run_cycles += more->run_cycles;
	for (size_t i = 0; i < PROFILE_MAX_COUNTERS; i++) {
		sum->counters[i] += more->counters[i];
		sum->saturated[i] += more->saturated[i];
	}
}

void pass_stats_forget_spread(struct pass_stats *stats)
{
	stats->squares = 0;
	stats->min_cycles = stats->max_cycles = 0;
}

double pass_stats_avg_cycles(const struct pass_stats *stats)
{
	if (stats->timed)
		return stats->cycles / (double)stats->timed;
	return stats->executions > 0 ? stats->run_cycles / stats->executions : 0;
}

double pass_stats_avg_counter(const struct pass_stats *stats, u32 counter)
{
	return stats->count ? stats->counters[counter] / (double)stats->count : 0;
}

double pass_stats_stddev(const struct pass_stats *stats)
{
	double variance;

	if (stats->timed < 2 || !stats->squares)
		return 0;
	variance = ((double)stats->squares - stats->cycles * pass_stats_avg_cycles(stats)) /
		   (double)(stats->timed - 1);
	return variance > 0 ? sqrt(variance) : 0;
}
