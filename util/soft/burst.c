// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/burst.h"

void burst_enter(const struct cache *cache, struct slot *slot, const struct block *block,
		 const struct burst_plan *plan, struct registers *registers)
{
	*slot = (struct slot){
		.pc = block->pc,
		.jump = cache->code_address + block_entry(block, LOG),
		.code = cache->code_address,
		.left = plan->branches,
		.rings = plan->rings,
		.last_phase = plan->counts ? PHASE_COUNT : PHASE_LOG,
		.budgets = { [PHASE_WARM] = plan->warm_counts, [PHASE_COUNT] = plan->counts },
		.asks = plan->asks,
		.patience = plan->patience,
	};
	registers->pc = cache->code_address + cache->translator.routines.enter;
}

void burst_answer(const struct cache *cache, struct slot *slot, const struct block *block)
{
	enum flavour flavour = slot->phase == PHASE_LOG ? LOG : first_flavour(&cache->translator);

	slot->jump = block ? cache->code_address + block_entry(block, flavour) : 0;
	__atomic_store_n(&slot->question, LEAVE_NOT_YET, __ATOMIC_RELEASE);
}

void burst_renew_log(struct slot *slot, const struct burst_plan *plan)
{
	slot->left = plan->branches;
	__atomic_store_n(&slot->question, LEAVE_NOT_YET, __ATOMIC_RELEASE);
}

static void emit_block_again(const struct cache *cache, struct emitter *dry)
{
	enum stream stream = (dry->probe - ROUTINES_SIZE) / STREAM_SIZE;
	const struct {
		const struct block *v;
		size_t nr;
	} blocks = { cache->blocks, cache->nr_blocks };
	size_t number = vec_bisect(&blocks, block, block->at[stream] <= dry->probe) - 1;
	struct x86_insn insns[BLOCK_LONGEST];
	struct block block;

	if (number >= cache->nr_blocks)
		return;
	block = cache->blocks[number];
	for (u32 at = 0, nr = 0; at < block.size; at += insns[nr++].size)
		x86_decode(&insns[nr], cache->source.v + block.source + at, block.size - at,
			   block.pc + at);
	memcpy(dry->at, block.at, sizeof(dry->at));
	translate_block(&cache->translator, dry, &block, number, insns);
}

static u64 original_pc(const struct cache *cache, const struct slot *slot,
		       const struct place *place, const struct registers *registers)
{
	const u32 *log = (const u32 *)((const u8 *)slot + SLOT_LOG_START);
	const struct block *block;

	switch (place->pc_source) {
	case PC_IN_SLOT:
		return slot->pc;
	case PC_IN_RDX:
		return registers->gpr[RDX];
	case PC_AT_SITE:
		block = &cache->blocks[(slot->site >> SITE_REASON_BITS) % MAX_BLOCKS];
		return block->pc +
		       (slot->site % BIT(SITE_REASON_BITS) == LEAVE_BUDGET ? block->point : 0);
	case PC_AT_FULL_LOG:
		block = &cache->blocks[log[0] % MAX_BLOCKS];
		return block->pc + block->last;
	default:
		return place->pc;
	}
}

static u64 with_saved_flags(u64 flags, u16 ax)
{
	flags &= ~(FLAGS_IN_AH | FLAG_OVERFLOW);
	return flags | (ax >> 8 & FLAGS_IN_AH) | (ax & 1 ? FLAG_OVERFLOW : 0);
}

bool burst_rewind(const struct cache *cache, struct slot *slot, struct registers *registers)
{
	struct emitter dry = { .base = cache->code_address,
			       .probe = registers->pc - cache->code_address };
	const struct place *place = &dry.probed;
	s64 rax = (s64)registers->gpr[RAX];

	if (dry.probe < ROUTINES_SIZE)
		emit_routines(&dry);
	else
		emit_block_again(cache, &dry);
	if (!dry.probe_hit)
		return false;

	registers->pc = original_pc(cache, slot, place, registers);
	if (place->flags_source != FLAGS_LIVE)
		registers->flags = with_saved_flags(
			registers->flags,
			place->flags_source == FLAGS_IN_AX ? (u32)rax : slot->flags);
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++) {
		if (place->saved & 1 << reg)
			registers->gpr[reg] = slot->saved[reg];
	}
	if (place->finishing_call)
		registers->gpr[RAX] += MAX(rax, 0);
	registers->gpr[RSP] += place->rsp_fix;
	registers->gpr[RCX] += place->rcx_fix;

	registers->gs_base = 0;
	registers->syscall = -1;

	slot->left += place->logged_early;
	if (slot->reason == LEAVE_NOT_YET)
		slot->reason = LEAVE_EVICTED;
	return place->our_fault;
}

struct branch_log burst_log(const struct cache *cache, const struct slot *slot,
			    const struct burst_plan *plan)
{
	const u8 *start = (const u8 *)slot;
	u32 left = __atomic_load_n(&slot->left, __ATOMIC_ACQUIRE);

	return (struct branch_log){
		.blocks = (const u32 *)(start + SLOT_LOG_START) + plan->branches,
		.targets = (const u64 *)(start + cache->translator.targets_start) + plan->branches,
		.nr = plan->branches - MIN(left, plan->branches),
	};
}

void burst_counts(const struct slot *slot, const struct burst_plan *plan, u32 counted[NR_STRIPES])
{
	for (int i = 0; i < NR_STRIPES; i++)
		counted[i] = slot->phase == PHASE_COUNT ?
				     CLAMP((s64)plan->counts - slot->stripes[i], 0,
					   2 * (s64)plan->counts + 1) :
				     0;
}
