/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TRANSLATE_H
#define BRPERF_SOFT_TRANSLATE_H

#include "util/soft/block.h"
#include "util/soft/emit.h"

/* No block's translation takes more than this in any stream. */
#define TRANSLATION_LONGEST 8192

/*
 * Emits a described block at its @at, notes its links, and leaves the ends of the streams in @e. It
 * emits as much again for the same block, which is what a dry run relies on. A relay has no @insns.
 */
void translate_block(const struct cache *cache, struct emitter *e, struct block *block, u32 number,
		     const struct x86_insn *insns, size_t nr_insns);

#endif
