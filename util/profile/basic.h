/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts ranges into basic blocks. */
#ifndef BRPERF_PROFILE_BASIC_H
#define BRPERF_PROFILE_BASIC_H

#include "util/profile/profile.h"

/*
 * Code that is entered only at its start and left only at its end. A block ends at every branch
 * instruction, taken or not, and before every target: those that the recording saw, and those of
 * the direct branches in the code that ran.
 */
struct basic_block {
	struct range_key key;
	struct pass_stats stats;
	u32 instructions; /* or bytes, without the code */
	bool ends_in_branch;
	bool shared; /* some of its figures are a share of a longer range's */
	bool selected; /* by --dsos and --symbols */
	double estimate; /* the software recorder's cycles for one pass, or 0 */
};

typedef VEC(struct basic_block) basic_block_vec;

/* Appends the blocks of the event's ranges, by binary and address. They sum to the ranges. */
void basic_blocks_cut(basic_block_vec *blocks, const struct profile *profile,
		      const struct profile_event *event);

#endif
