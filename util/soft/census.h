/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_CENSUS_H
#define BRPERF_SOFT_CENSUS_H

#include "util/soft/path.h"

/*
 * The recorder's side of the flavour that counts in place. There each range has blocks of its own,
 * and a block that ends in a branch counts its executions. Its branch was taken as often as the
 * thread neither went on to the next block nor left translated code.
 *
 * The first block of a range is a trigger if it has a point. Triggers pick the places at which the
 * thread logs for a while, for stacks and for the predictor.
 */

struct census_block {
	struct edge_key key; /* of its direct branch */
	u64 periods; /* that a trigger has been given anew */
	u64 stays; /* executions that have not taken its branch */
};

/* Zeroed is empty. */
struct census {
	VEC(struct census_block) blocks;
};

/* Whether the thread, at @pc, may go on in a census: the range so far can still be read later. */
bool census_can_resume(const struct cache *cache, u64 range_start, u64 pc);
/* Notes where the new blocks lie, while they are still mapped. */
void census_locate(struct census *census, const struct path_source *source);
/* After that, for a thread that has left in @range. True if a trigger has fired. */
bool census_leave(struct census *census, const struct cache *cache, struct range_so_far range);
/* The taken branches that a path stands for, which a trigger has picked. */
double census_weight(const struct path *path);
/* Puts the counts of direct branches in the tally, and frees its memory. */
void census_settle(struct census *census, const struct cache *cache, struct tally *tally);

#endif
