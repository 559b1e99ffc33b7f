/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_DRAFT_H
#define BRPERF_SOFT_DRAFT_H

#include <stdio.h>

#include "util/base/out.h"
#include "util/soft/path.h"

/* The stacks that were cut from one path, in a seventh of the room that their samples take. */

struct draft_step {
	u64 from, to;
	u32 edge;
} __attribute__((packed));

struct draft_hop {
	u32 step : 22, mispredicted : 1, misses : 9;
};

struct draft_stack {
	float weight; /* the branches that each of its entries stands for */
	u32 nr_hops; /* with those that the filter leaves out */
};

/* Zeroed is empty. */
struct draft {
	struct draft_origin {
		u64 position; /* the bytes of the records that came before it */
		u64 time;
		u32 pid, tid;
		u64 burst; /* its number in the balance */
	} origin;
	VEC(struct draft_step) steps;
	VEC(struct draft_stack) stacks;
	VEC(struct draft_hop) hops; /* of each stack in turn, the oldest first */
	u32_vec numbers; /* for each step of the path: 1 + its number here, or 0 */
};

void draft_begin(struct draft *draft, struct draft_origin origin, const struct path *path);
/* Of the hops from @first to @last. */
void draft_add_stack(struct draft *draft, const struct path *path, size_t first, size_t last,
		     double weight);
void draft_save(const struct draft *draft, struct out *out);
/* False if no whole one is left. */
bool draft_load(struct draft *draft, FILE *file);
void draft_free(struct draft *draft);

#endif
