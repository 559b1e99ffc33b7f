/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the timing methods have in common. */
#ifndef BRPERF_BENCH_METHOD_H
#define BRPERF_BENCH_METHOD_H

#include "util/bench/bench.h"
#include "util/bench/sandbox.h"

/*
 * Every method compares two programs that differ only in length: SLOT_LONG has twice the copies of
 * SLOT_SHORT. Whatever else they do cancels.
 */
struct trial {
	struct sandbox sandbox;
	const struct bench_config *config;
	struct bench_result *result;
	u32 copies, loops; /* of SLOT_SHORT */
	u64 run_ticks; /* about how long a run of it takes, with the setup */
};

#define SNIPPET_SLOTS (BIT(SLOT_SHORT) | BIT(SLOT_LONG))
/* Methods stop here, unless they have too few readings for any answer. */
#define TRIAL_BUDGET_NS (240 * NSEC_PER_MSEC)
#define TRIAL_MIN_READINGS 5

/* Sizes and loads the two programs, within these bounds unless the user gave the sizes. */
int trial_prepare(struct trial *trial, u32 max_copies, u32 min_loops, struct error *err);
/* How many more iterations a run of SLOT_LONG has. */
double trial_extra_iterations(const struct trial *trial);
/* How many rounds, at most @most, keep one sandbox_run() to about a millisecond. */
u32 trial_rounds(const struct trial *trial, u32 most);

typedef VEC(double) double_vec;

/* Sorts @values, of which there is at least one. */
double quantile_of(double_vec *values, double share);
/* Sets the result from readings of the cycles of an iteration. */
void trial_conclude(struct trial *trial, double_vec *readings);
void trial_set_result(struct trial *trial, double cycles, double spread, u64 readings);

/* A failure that leaves sandbox.pid set is the method's, not the snippet's. */
int measure_lbr(struct trial *trial, struct error *err);
int measure_pmu(struct trial *trial, struct error *err);
int measure_clock(struct trial *trial, struct error *err);

#endif
