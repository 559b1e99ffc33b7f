/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Emits the translation of one block. */
#ifndef BRPERF_SOFT_X86_TRANSLATE_H
#define BRPERF_SOFT_X86_TRANSLATE_H

#include "util/soft/x86/block.h"
#include "util/soft/x86/emit.h"

/* No block's translation takes more than this in any stream. */
#define TRANSLATION_LONGEST 8192

/*
 * Emits a described block at its @at, notes its links, and leaves the ends of the streams in @e. It
 * emits as much again for the same block, which is what a dry run relies on. A relay has no @insns.
 */
void translate_block(const struct code_cache *cache, struct code_emitter *e,
		     struct cached_block *block, u32 number, const struct x86_insn *insns,
		     size_t nr_insns);

#endif
