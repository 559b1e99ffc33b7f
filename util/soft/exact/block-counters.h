/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the counters of counting code into counts of edges. */
#ifndef BRPERF_SOFT_EXACT_BLOCK_COUNTERS_H
#define BRPERF_SOFT_EXACT_BLOCK_COUNTERS_H

#include "util/soft/decode/path.h"

/*
 * The recorder's side of the flavour that counts in place. There each range has blocks of its own,
 * and a block that ends in a branch counts its executions. Its branch was taken as often as the
 * thread neither went on to the next block nor left translated code.
 *
 * The first block of a range is a trigger if it has a point. Triggers pick the places at which the
 * thread logs for a while, for stacks and for the predictor.
 */

/* Of the one edge that an indirect branch has where its targets are not logged. */
#define ANY_TARGET (NO_LOCATION - 1)

struct counted_block {
	struct range_edge_key key; /* of its direct branch */
	u64 periods; /* that a trigger has been given anew */
	u64 stays; /* executions that have not taken its branch */
};

/* Zeroed is empty. */
struct block_counters {
	VEC(struct counted_block) blocks;
};

/* Whether the thread, at @pc, may go on in counting code: the range so far can still be read later.
 */
bool block_counters_can_resume(const struct code_cache *cache, u64 range_start, u64 pc);
/* Notes where the new blocks lie, while they are still mapped. */
void block_counters_locate(struct block_counters *counters, const struct path_source *source);
/* After that, for a thread that has left in @range. True if a trigger has fired. */
bool block_counters_leave(struct block_counters *counters, const struct code_cache *cache,
			  struct range_so_far range);
/* The taken branches that a path stands for, which a trigger has picked. */
double block_counters_weight(const struct path *path);
/* Puts the counts of direct branches in the evidence, and frees its memory. */
void block_counters_settle(struct block_counters *counters, const struct code_cache *cache,
			   struct evidence *evidence);

#endif
