/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TRANSLATE_H
#define BRPERF_SOFT_TRANSLATE_H

#include "util/soft/routines.h"

/* No block's translation takes more than this in any stream. */
#define TRANSLATION_LONGEST 8192

struct translator {
	struct routines routines;
	u64 sieves; /* their address in the program */
	u32 targets_start; /* of a slot */
	bool counts; /* there is a counting flavour */
};

/* Fills in what follows from the instructions. @block has its pc and flags. */
void block_describe(struct block *block, const struct x86_insn *insns, size_t nr_insns);

/*
 * Emits both flavours of a described block where @e stands, and notes in the block where they are.
 * Given the same arguments it emits the same bytes, which is what a dry run relies on.
 */
void translate_block(const struct translator *translator, struct emitter *e, struct block *block,
		     u32 number, const struct x86_insn *insns);

/* A bit for each stripe that its counting flavour counts in. */
u16 block_stripes(const struct block *block);

static inline bool block_only_leaves(const struct block *block)
{
	return block->kind == X86_SYSCALL || block->kind == X86_UNMOVABLE;
}

static inline u32 block_entry(const struct block *block, enum flavour flavour)
{
	if (block->flags & BLOCK_MISSING)
		return block->at[STREAM_COLD];
	return block->at[flavour] + block->landing_size[flavour];
}

static inline enum flavour first_flavour(const struct translator *translator)
{
	return translator->counts ? COUNT : LOG;
}

/* The rel32 by which its landing goes on to the next in the chain. */
u32 block_landing_link(const struct block *block, enum flavour flavour);

/* Makes a checked block jump to its stale exit at once, and gives the rel32 of that jump. */
u32 block_retire(const struct block *block, enum flavour flavour, u8 *code);

#endif
