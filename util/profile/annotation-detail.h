/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that is known of one block, for the TUI's detail pane. */
#ifndef BRPERF_PROFILE_ANNOTATION_DETAIL_H
#define BRPERF_PROFILE_ANNOTATION_DETAIL_H

#include "util/profile/annotator.h"
#include "util/profile/blocks.h"

struct cycle_count {
	u64 cycles, count;
};

/* One way into a block: a branch, and the instruction that it went to. */
struct block_entry {
	struct place from;
	u64 start;
	u64 count;
	double cycles; /* of one pass; 0 if unknown */
};

/* All that is known of one block. Zeroed is empty. */
struct block_detail {
	const struct profile_event *event;
	struct block block;
	bool has_code;
	struct insn branch; /* the last instruction, if @has_code */
	size_t instructions; /* of the longest range; 0 if unknown */
	/* Of the ranges with a known start: those that reach the branch, and that end there. */
	u64 reached, taken;
	VEC(struct cycle_count) histogram; /* by cycles; empty unless they were measured */
	VEC(struct block_entry) entries; /* the most frequent first */
	VEC(struct edge) targets; /* likewise */
};

/*
 * For the one range @key, or if its start is NO_START for all that end where it does. False if
 * there is none. The histogram and the entries need the profile's config.details.
 */
bool block_detail_build(struct block_detail *detail, const struct annotator *annotator,
			struct range_key key);
void block_detail_free(struct block_detail *detail);

/* The fewest cycles that @fraction of the passes did not exceed. It needs a histogram. */
u64 block_detail_quantile(const struct block_detail *detail, double fraction);

#endif
