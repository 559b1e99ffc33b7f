/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns an endless log into counts of edges. */
#ifndef BRPERF_SOFT_EXACT_PAIR_COUNTS_H
#define BRPERF_SOFT_EXACT_PAIR_COUNTS_H

#include "util/soft/decode/path.h"

/*
 * Counts the edges of an endless log, in a direct-mapped table that keeps up with the program.
 * Zeroed is empty.
 */
struct pair_counts {
	struct pair *pairs;
	u32 bits, nr;
	u32 files_gone; /* of the code map, when the pairs were resolved */
};

/* Counts each edge of @log once, and gives where the range after its last one begins. */
u64 pairs_count(struct pair_counts *counts, const struct path_source *source, struct branch_log log,
		u64 start);
/* The same for the log of counting code. */
void pairs_count_singly(struct pair_counts *counts, const struct path_source *source,
			struct branch_log log);
/* Puts the counts in the evidence, and frees their memory. */
void pairs_settle(struct pair_counts *counts, struct evidence *evidence);

#endif
