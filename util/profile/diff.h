/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Matches the blocks of two profiles, and tells changes from noise. */
#ifndef BRPERF_PROFILE_DIFF_H
#define BRPERF_PROFILE_DIFF_H

#include "util/profile/blocks.h"

/*
 * The entries of one stack, and the stacks of one burst, are no independent samples. So noise is
 * judged from sums over such clusters: n is a cluster's passes through a block, t the timed ones,
 * y their cycles, and s all its entries.
 */
struct scatter {
	struct place key; /* the block's end */
	double n, nn, ns, tt, ty, yy;
	u64 clusters;
	struct {
		u64 number;
		double n, t, y;
	} latest; /* not yet in the sums */
};

/* Zeroed is empty. */
struct scatters {
	HASH(struct scatter) table;
	u64_vec sizes; /* of the clusters */
	double s, ss;
	u64 cluster_time;
};

/* For config.visit_stack, with the scatters as the context. */
void scatters_add(void *context, const struct resolved_stack *stack);
void scatters_free(struct scatters *scatters);

enum side { OLD, NEW, NR_SIDES };

struct diff_side {
	const struct profile *profile;
	const struct profile_event *event;
	const struct scatters *scatters;
	struct blocks blocks; /* BLOCKS_BRANCH */
};

enum match { MATCH_NONE, MATCH_ADDRESS, MATCH_CODE, MATCH_LINE, MATCH_SYMBOL };

enum verdict {
	VERDICT_NOISE,
	VERDICT_SLOWER,
	VERDICT_FASTER,
	VERDICT_MORE_OFTEN,
	VERDICT_LESS_OFTEN,
	VERDICT_NEW,
	VERDICT_VANISHED,
};

struct block_pair {
	const struct block *blocks[NR_SIDES]; /* one may be NULL */
	enum match match;
	enum verdict verdict;
	double impact; /* on the total for the same work, in percent of the old total */
};

struct diff {
	struct diff_side sides[NR_SIDES];
	VEC(struct block_pair) pairs; /* first those of the new blocks, in their order */
	bool by_cycles; /* else by counts: a side has no cycles */
	double scale; /* how much more often the new recording saw the typical block */
	double drift; /* how much longer that block took; only for estimates */
};

/* Pairs the blocks. @scatters may be NULL if the diff is not to be judged. */
void diff_init(struct diff *diff, const struct profile *const profiles[NR_SIDES],
	       const struct scatters *scatters);
void diff_free(struct diff *diff);

/* With @confidence, in (0, 1), two runs of one program get no verdict but noise for any block. */
void diff_judge(struct diff *diff, double confidence);

/* Each is the sum of the smaller of two shares, in percent; negative if neither side has any. */
struct overlap {
	double edges, blocks, indirect_calls;
};

struct overlap diff_overlap(const struct diff *diff);

#endif
