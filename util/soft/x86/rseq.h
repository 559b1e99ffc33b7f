/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises restartable sequences. */
#ifndef BRPERF_SOFT_X86_RSEQ_H
#define BRPERF_SOFT_X86_RSEQ_H

#include "util/base/types.h"

/* A struct rseq_cs, by which a thread tells the kernel of a restartable sequence. */
struct rseq_section {
	u32 version, flags;
	u64 start, size, abort;
};

#define RSEQ_SECTION_ALIGNMENT 32
#define RSEQ_LONGEST_SECTION 4096
#define LOWEST_MAPPING 0x10000

static inline bool rseq_may_lie_at(u64 address)
{
	return address >= LOWEST_MAPPING && !(address % RSEQ_SECTION_ALIGNMENT);
}

static inline bool rseq_looks_right(const struct rseq_section *section)
{
	return !section->version && section->size && section->size <= RSEQ_LONGEST_SECTION &&
	       section->start >= LOWEST_MAPPING;
}

#endif
