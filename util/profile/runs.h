/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the runs in a profile apart, so that their spread is known. */
#ifndef BRPERF_PROFILE_RUNS_H
#define BRPERF_PROFILE_RUNS_H

#include "util/profile/profile.h"

/* One execution of the program: a recording, or one of its repeats. 0 is unknown. */
struct run_totals {
	double user_ns, kernel_ns, wall_ns; /* measured; user_ns has both if both were sampled */
	double cycles;
	double instructions, branches; /* true counts */
	size_t first_sample, nr_samples;
};

/* Where the run was at some time. */
struct run_sample {
	struct place place;
	double weight;
	u64 time;
	enum run_sample_kind { BY_OTHER_EVENT, BY_CYCLES, BY_CLOCK } kind;
};

/* The true counts of a range, over the runs of one recording. */
struct counted_work {
	struct range_key code;
	double instructions, branches;
	bool filtered_out;
};

/* Zeroed is empty. Name it in config.runs. */
struct runs {
	VEC(struct run_totals) list;
	VEC(struct run_sample) samples; /* run by run */
	VEC(struct counted_work) work;
	size_t nr_recordings;
	size_t nr_placed; /* the samples that have their run */
	bool samples_kernel, has_odd_run;
	double cycles_per_ns; /* as the software engine measured it, in the last recording; or 0 */
};

struct resolver;

/* For profile_read(). */
void runs_add_sample(struct resolver *resolver, const struct session_item *item);
void runs_end_recording(struct resolver *resolver, const struct map *const *fact_maps);

void runs_free(struct runs *runs);

#endif
