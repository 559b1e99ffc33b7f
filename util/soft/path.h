/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_PATH_H
#define BRPERF_SOFT_PATH_H

#include "util/soft/burst.h"
#include "util/soft/tally.h"

/* Turns a thread's log of block numbers into edges. */

#define NO_EDGE UINT32_MAX

/* One taken branch. An edge of NO_EDGE marks a break in the path. */
struct hop {
	u64 from, to;
	u32 edge;
	u16 misses;
	bool mispredicted;
};

typedef VEC(struct hop) hop_vec;

/* NULL at a break. */
static inline struct edge *hop_edge(const struct tally *tally, const struct hop *hop)
{
	return hop->edge == NO_EDGE ? NULL : &tally->edges.v[hop->edge];
}

struct step {
	struct {
		u64 start, target, block;
	} key;
	u32 edge, visits;
};

/* For one cache. */
struct path_reader {
	struct tally *tally;
	HASH(struct step) steps;
	struct pair *pairs; /* counts that are not in the tally yet */
	u32 pair_bits;
	u32 generation;
};

/* Gives the hops of @log but the first, whose range began before it. */
void path_read(struct path_reader *reader, struct cache *cache, struct branch_log log,
	       hop_vec *hops);
/* Counts each edge of @log once, and gives where the range after its last one begins. */
u64 path_count(struct path_reader *reader, struct cache *cache, struct branch_log log, u64 start);
/* Puts the counts in the tally and frees the reader's memory. It can be used again. */
void path_settle(struct path_reader *reader);

#endif
