/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the instructions of a range are: how many, which of them branch, load and store. */
#ifndef BRPERF_SOFT_X86_RANGE_H
#define BRPERF_SOFT_X86_RANGE_H

#include "util/soft/estimate/evidence.h"

/* Copies up to BLOCK_MOST_BYTES of the code at @pc, and gives how many. */
typedef size_t (*code_reader)(const void *context, u64 pc, u8 *bytes);

/*
 * Decodes the code from @start to the branch at @end, and fills in what @edge, which has only its
 * key, says of it. False if no path leads there.
 */
bool range_describe(struct evidence *evidence, code_reader read_code, const void *context,
		    u64 start, u64 end, struct range_edge *edge);
/* Adds what @size bytes that ran straight through hold. X86_SCAN_REACH more must be readable. */
void range_add_part(struct x86_forms *forms, const u8 *code, size_t size,
		    double counts[NR_SOFT_COUNTERS]);

#endif
