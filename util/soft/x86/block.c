// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/block.h"

/* A call has one translation, however it is reached, or its return would be mispredicted. */
static bool stands_alone(const struct x86_insn *insn)
{
	return insn->kind == X86_CALL || insn->kind == X86_CALL_INDIRECT ||
	       insn->kind >= X86_SYSCALL;
}

size_t block_scan(struct x86_insn insns[BLOCK_LONGEST + 1], const u8 bytes[BLOCK_SCAN_REACH],
		  size_t size, u64 pc, bool is_writable)
{
	struct x86_insn *insn = insns;

	for (size_t at = 0; at < BLOCK_LONGEST; at += insn++->size) {
		if (!x86_scan(insn, bytes + at, size - at, pc + at))
			*insn = (struct x86_insn){
				.bytes = bytes + at, .pc = pc + at, .size = 1, .kind = X86_UNMOVABLE
			};
		if (insn->kind != X86_PLAIN)
			return insn - insns + (!at || !stands_alone(insn));
		if (is_writable && insn->may_store_off_stack)
			return insn - insns + 1;
	}
	return insn - insns;
}

/* A burst must end, so every kind of block that closes a loop counts, if it can. */
static bool wants_point(const struct x86_insn *last)
{
	return last->kind == X86_JCC || last->kind == X86_JMP_INDIRECT ||
	       (last->kind == X86_JMP && last->target <= last->pc);
}

void block_describe(struct cached_block *block, const struct x86_insn *insns, size_t nr_insns)
{
	const struct x86_insn *last = &insns[nr_insns - 1];

	block->pc = insns->pc;
	block->kind = last->kind;
	block->last = last->pc - block->pc;
	block->size = block->last + last->size;
	if (last->kind >= X86_JCC && last->kind <= X86_CALL)
		block->jump = (s32)(last->target - last->pc - last->size);
	for (size_t i = wants_point(last) ? nr_insns : 0; i--;) {
		if (insns[i].sets_flags) {
			block->flags |= BLOCK_HAS_POINT;
			block->point = insns[i].pc - block->pc;
			return;
		}
	}
}

/*
 * A count can take 8 cycles to get back from memory, more than a tight loop does. Copies of the
 * loop count in different words, so they do not wait for each other.
 */
u32 block_copies(const struct cached_block *block)
{
	bool is_loop = block->kind == X86_JCC && block_target(block) == block->pc;

	return is_loop && !(block->flags & BLOCK_CHECKED) ? LOOP_COPIES : 1;
}

/* The same in every process, wherever the code is loaded. */
u32 block_shard(const struct cached_block *block, u32 copy)
{
	u32 place = (block->pc + block->point) % 4096;

	return ((place * 0x9e3779b9 >> 24) + copy) % NR_SHARDS;
}
