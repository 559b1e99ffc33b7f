/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups ranges into the blocks that tables and exports list. */
#ifndef BRPERF_PROFILE_BLOCKS_H
#define BRPERF_PROFILE_BLOCKS_H

#include "util/profile/profile.h"

enum block_kind {
	BLOCKS_BRANCH, /* the ranges that end at one branch, under the longest: perf's */
	BLOCKS_RANGE,
	BLOCKS_BASIC, /* ranges without a start are left out */
};

/* For OPT_CHOICE. */
extern const char *const block_kind_names[];

struct block {
	struct range_key key; /* the start may be NO_START, but not for BLOCKS_BASIC */
	const struct symbol *symbol; /* at its end; may be NULL */
	struct pass_stats stats;
	/*
	 * Measured cycles and counters belong to whole ranges, so this basic block's are a share
	 * of them: an estimate. Without the code its bounds are only as near as the branches tell.
	 */
	bool apportioned;
	bool unsure; /* estimated from too few samples: give no confident number */
	double error; /* the relative standard error of its average cycles; negative if unknown */
	u64 timer_samples; /* behind an estimate */
	u32 rare_lead; /* bytes at its start that hardly any pass ran through */
};

/* What to name it by: a loop is not the code that falls into it. */
static inline struct range_key block_body(const struct block *block)
{
	return (struct range_key){ block->key.binary, block->key.start + block->rare_lead,
				   block->key.end };
}

struct blocks {
	enum block_kind kind;
	const struct profile_event *event;
	VEC(struct block) list; /* by binary, end, start; without those filtered out */
	/* Of all blocks, also those filtered out. */
	u64 total_count;
	double total_cycles, total_avg_cycles;
	double total_weight; /* and of the code that is in no stack */
};

/* The profile needs config.ranges. */
void blocks_build(struct blocks *blocks, const struct profile *profile,
		  const struct profile_event *event, enum block_kind kind);
/* Lists the code that took time but is in no stack, too. Such a block has a count of 0. */
void blocks_add_unsampled(struct blocks *blocks, const struct profile *profile);
void blocks_free(struct blocks *blocks);
/* Makes the totals those of the list alone. */
void blocks_total_listed(struct blocks *blocks);

/* What ranks code: its time in the whole run, or else its cycles, or else its count. */
double blocks_weight(const struct blocks *blocks, const struct pass_stats *stats);
/* That weight, in percent of the total. */
double blocks_share(const struct blocks *blocks, const struct pass_stats *stats);

/* The first block of @place's binary that ends there or later, or NULL. */
const struct block *blocks_ending_from(const struct blocks *blocks, struct place place);
/* The same, if it holds @place. */
const struct block *blocks_holding(const struct blocks *blocks, struct place place);

/* The BLOCKS_BRANCH block of @nr ranges, at least one, that end at one branch. */
struct block block_of_ranges(const struct profile *profile, const struct profile_event *event,
			     const struct range *ranges, size_t nr);

#endif
