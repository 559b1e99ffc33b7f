// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/range.h"

#include "util/data/abi.h"
#include "util/soft/x86/block.h"

static const u8 branch_types[] = {
	[X86_JCC] = PERF_BR_COND,	  [X86_LOOP] = PERF_BR_COND,
	[X86_JMP] = PERF_BR_UNCOND,	  [X86_CALL] = PERF_BR_CALL,
	[X86_JMP_INDIRECT] = PERF_BR_IND, [X86_CALL_INDIRECT] = PERF_BR_IND_CALL,
	[X86_RET] = PERF_BR_RET,	  [X86_UNMOVABLE] = PERF_BR_UNKNOWN,
};

static void add_instructions(struct evidence *evidence, struct range_edge *edge,
			     location_t location, const struct x86_insn *insns, size_t nr)
{
	u64 starts = 0;

	for (const struct x86_insn *insn = insns; insn < insns + nr; insn++) {
		struct x86_access access = { 0 };

		if (evidence->forms)
			access = x86_access(evidence->forms, insn);
		edge->loads += access.loads;
		edge->stores += access.stores;
		starts |= BIT(insn->pc - insns->pc);
	}
	edge->instructions += nr;
	evidence_add_instructions(evidence, location, starts);
}

static void add_point(struct range_edge *edge, const struct cached_block *block)
{
	if (!(block->flags & BLOCK_HAS_POINT))
		return;
	edge->points++;
	edge->has_trigger |= !edge->nr_not_taken;
	for (u32 copy = 0; copy < block_copies(block); copy++)
		edge->shards |= 1 << block_shard(block, copy);
}

bool range_describe(struct evidence *evidence, code_reader read_code, const void *context,
		    u64 start, u64 end, struct range_edge *edge)
{
	u8 bytes[BLOCK_SCAN_REACH] = { 0 };

	edge->first_not_taken = evidence->not_taken.nr;
	for (u64 pc = start; pc <= end;) {
		struct x86_insn insns[BLOCK_LONGEST + 1];
		size_t nr = block_scan(insns, bytes, read_code(context, pc, bytes), pc, false);
		location_t location = edge->key.start + (pc - start);
		struct cached_block block = { 0 };

		block_describe(&block, insns, nr);
		add_instructions(evidence, edge, location, insns, nr);
		add_point(edge, &block);
		if (pc + block.last == end) {
			edge->type = branch_types[block.kind];
			edge->branch_size = block.size - block.last;
			return true;
		}
		if (!block_falls_through(&block) && block.kind != X86_SYSCALL &&
		    bytes[0] != OPCODE_POPF)
			break;
		if (block.kind == X86_JCC || block.kind == X86_LOOP) {
			vec_push(&evidence->not_taken, location + block.last);
			edge->nr_not_taken++;
		}
		pc += block.size;
	}
	evidence->not_taken.nr = edge->first_not_taken;
	return false;
}

void range_add_part(struct x86_forms *forms, const u8 *code, size_t size,
		    double counts[NR_SOFT_COUNTERS])
{
	struct x86_insn insn;

	for (size_t at = 0; at < size && x86_scan(&insn, code + at, size - at, at);
	     at += insn.size) {
		struct x86_access access = x86_access(forms, &insn);

		counts[SOFT_INSTRUCTIONS]++;
		counts[SOFT_BRANCHES] += insn.kind == X86_JCC || insn.kind == X86_LOOP;
		counts[SOFT_LOADS] += access.loads;
		counts[SOFT_STORES] += access.stores;
	}
}
