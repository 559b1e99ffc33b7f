/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A shadow with the state of its counts, for the files of this room. */
#ifndef BRPERF_SOFT_ANCHOR_COUNTED_SHADOW_H
#define BRPERF_SOFT_ANCHOR_COUNTED_SHADOW_H

#include "util/soft/anchor/anchoring.h"

/* A hit is two far jumps, which predictors hold less well, and a line in each cache and TLB. */
#define HIT_INSTRUCTIONS 50.0
#define HIT_BY_CPU_INSTRUCTIONS 56.0

struct anchor_state {
	size_t window; /* while it is placed */
	u64 hits_at_start, hits_at_reading;
	double started_at_ns, resting_until_ns; /* of the process's user time */
};

struct counted_shadow {
	struct shadow shadow;
	struct anchor_state states[ANCHORS_PER_SHADOW];
	location_t text;
	bool is_retired;
	bool must_stay; /* the program may have copied a branch that leads there */
};

static inline double hit_instructions(const struct anchored_process *process)
{
	return process->is_threaded ? HIT_BY_CPU_INSTRUCTIONS : HIT_INSTRUCTIONS;
}

/* The one that takes new anchors in @region, or NULL. */
struct counted_shadow *counted_shadow_of(const struct anchored_process *process,
					 const struct code_region *region);
/* Anchor @i has just been placed. */
void counted_shadow_open_window(const struct anchored_process *process,
				struct counted_shadow *counted, u32 i);

#endif
