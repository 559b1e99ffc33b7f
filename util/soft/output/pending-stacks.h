/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stacks that wait in a temporary file for the last pass. */
#ifndef BRPERF_SOFT_OUTPUT_PENDING_STACKS_H
#define BRPERF_SOFT_OUTPUT_PENDING_STACKS_H

#include <stdio.h>

#include "util/base/out.h"
#include "util/soft/decode/contexts.h"

/* The stacks that were cut from one path, in a seventh of the room that their samples take. */

struct pending_step {
	u64 from, to;
	u32 edge;
} __attribute__((packed));

struct pending_branch {
	u32 step : 22, mispredicted : 1, misses : 9;
};

struct pending_stack {
	float weight; /* the branches that each of its entries stands for */
	u32 nr_branches; /* with those that the filter leaves out */
	u32 context; /* after the newest */
};

/* Zeroed is empty. */
struct pending_stacks {
	struct pending_origin {
		u64 position; /* the bytes of the records that came before it */
		u64 time;
		u32 pid, tid;
		u64 burst; /* its number */
		u64 cpu;
	} origin;
	VEC(struct pending_step) steps;
	VEC(struct pending_stack) stacks;
	VEC(struct pending_branch) branches; /* of each stack in turn, the oldest first */
	VEC(struct open_call) calls; /* of the contexts; none if those are not known */
	u32_vec numbers; /* for each step of the path: 1 + its number here, or 0 */
};

void pending_begin(struct pending_stacks *pending, struct pending_origin origin,
		   const struct path *path, const struct path_contexts *contexts);
/* Of the branches from @first to @last. */
void pending_add_stack(struct pending_stacks *pending, const struct path *path, size_t first,
		       size_t last, double weight, u32 context);
void pending_save(const struct pending_stacks *pending, struct out *out);
/* False if no whole one is left. */
bool pending_load(struct pending_stacks *pending, FILE *file);
void pending_free(struct pending_stacks *pending);

#endif
