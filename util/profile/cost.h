/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What some code cost: its time, cycles, instructions and misses. */
#ifndef BRPERF_PROFILE_COST_H
#define BRPERF_PROFILE_COST_H

#include "util/base/types.h"

/* Sums. Zeroed is empty, and a figure that the recording lacks stays 0. */
struct cost {
	double ns, cycles;
	double samples; /* the evidence for the time: timer samples, or else timed passes */
	double passes; /* through ranges; of one instruction, its executions */
	double instructions, misses;
	double unstacked; /* the passes through code that is in no stack, whose misses are unknown
			   */
	/* The part for which both are known. */
	double paired_instructions, paired_cycles;
};

static inline void cost_add_part(struct cost *sum, const struct cost *more, double part)
{
	sum->ns += more->ns * part;
	sum->cycles += more->cycles * part;
	sum->samples += more->samples * part;
	sum->passes += more->passes * part;
	sum->instructions += more->instructions * part;
	sum->unstacked += more->unstacked * part;
	sum->misses += more->misses * part;
	sum->paired_instructions += more->paired_instructions * part;
	sum->paired_cycles += more->paired_cycles * part;
}

static inline void cost_add(struct cost *sum, const struct cost *more)
{
	cost_add_part(sum, more, 1);
}

/* Of the time, in percent. */
static inline double cost_share(const struct cost *part, const struct cost *whole)
{
	if (whole->cycles > 0)
		return 100 * part->cycles / whole->cycles;
	return whole->ns > 0 ? 100 * part->ns / whole->ns : 0;
}

static inline bool cost_knows_misses(const struct cost *cost)
{
	return cost->unstacked < cost->passes;
}

/* 0 if it is not known for most of the time. */
static inline double cost_ipc(const struct cost *cost)
{
	return cost->paired_cycles > cost->cycles / 2 ?
		       cost->paired_instructions / cost->paired_cycles :
		       0;
}

#endif
