/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_BLOCK_H
#define BRPERF_SOFT_BLOCK_H

#include "util/soft/layout.h"

/* How code is cut into blocks, and where the counting flavour counts. */

#define LOOP_COPIES 8
/* What block_scan() may look at. */
#define BLOCK_SCAN_REACH (BLOCK_LONGEST + X86_SCAN_REACH)

/*
 * Gives how many of @insns, at least one, make up the block at @pc. With @is_writable it also ends
 * at a store.
 */
size_t block_scan(struct x86_insn insns[BLOCK_LONGEST + 1], const u8 bytes[BLOCK_SCAN_REACH],
		  size_t size, u64 pc, bool is_writable);
/* Fills in what follows from the instructions. */
void block_describe(struct block *block, const struct x86_insn *insns, size_t nr_insns);

static inline bool block_only_leaves(const struct block *block)
{
	return block->kind >= X86_SYSCALL;
}

static inline bool block_calls(const struct block *block)
{
	return block->kind == X86_CALL || block->kind == X86_CALL_INDIRECT;
}

static inline bool block_falls_through(const struct block *block)
{
	return block->kind <= X86_LOOP;
}

/* How often the counting flavour repeats it. */
u32 block_copies(const struct block *block);
/* The one that a copy counts in. */
u32 block_stripe(const struct block *block, u32 copy);

#endif
