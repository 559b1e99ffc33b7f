/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How code is cut into blocks, and where timing and counting code counts. */
#ifndef BRPERF_SOFT_X86_BLOCK_H
#define BRPERF_SOFT_X86_BLOCK_H

#include "util/soft/x86/layout.h"

#define LOOP_COPIES 8
#define OPCODE_POPF 0x9d
/* What block_scan() may look at. */
#define BLOCK_SCAN_REACH (BLOCK_LONGEST + X86_SCAN_REACH)

/*
 * Gives how many of @insns, at least one, make up the block at @pc. With @is_writable it also ends
 * at a store.
 */
size_t block_scan(struct x86_insn insns[BLOCK_LONGEST + 1], const u8 bytes[BLOCK_SCAN_REACH],
		  size_t size, u64 pc, bool is_writable);
/* Fills in what follows from the instructions. */
void block_describe(struct cached_block *block, const struct x86_insn *insns, size_t nr_insns);

static inline bool block_only_leaves(const struct cached_block *block)
{
	return block->kind >= X86_SYSCALL;
}

static inline bool block_calls(const struct cached_block *block)
{
	return block->kind == X86_CALL || block->kind == X86_CALL_INDIRECT;
}

static inline bool block_falls_through(const struct cached_block *block)
{
	return block->kind <= X86_LOOP;
}

static inline bool block_is_indirect(const struct cached_block *block)
{
	return block->kind >= X86_JMP_INDIRECT && block->kind <= X86_RET;
}

/* In counting code. */
static inline u64 block_range_start(const struct cached_block *block)
{
	return block->pc - block->before;
}

/* In counting code. */
static inline bool block_logs_target(const struct cached_block *block)
{
	return block_is_indirect(block) && !(block->flags & BLOCK_UNLOGGED);
}

/* In counting code. The log tells of an indirect branch, but not the block before it. */
static inline bool block_is_counted(const struct cached_block *block)
{
	if (block->flavour != COUNTING || block->kind == X86_PLAIN || block_only_leaves(block))
		return false;
	return !block_logs_target(block) || block_calls(block) || block->previous ||
	       (block->flags & BLOCK_HAS_POINT);
}

/* It leaves counting code once in TRIGGER_PERIOD times. */
static inline bool block_is_trigger(const struct cached_block *block)
{
	return block->flavour == COUNTING && !block->previous && (block->flags & BLOCK_HAS_POINT);
}

#define TRIGGER_PERIOD (1u << 21)

/* How often the counting flavour repeats it. */
u32 block_copies(const struct cached_block *block);
/* The one that a copy counts in. */
u32 block_shard(const struct cached_block *block, u32 copy);

#endif
