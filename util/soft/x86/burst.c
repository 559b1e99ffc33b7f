// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/burst.h"

#include "util/base/vec.h"
#include "util/soft/x86/routines.h"
#include "util/soft/x86/translate.h"

static void go_to_routine(const struct code_cache *cache, u32 routine, struct registers *registers)
{
	registers->pc = cache->code_address + routine;
	registers->gs_base = cache->slot_address;
	registers->syscall = -1;
}

void burst_enter(const struct code_cache *cache, const struct burst_plan *plan, u64 range_start,
		 struct registers *registers)
{
	struct slot *slot = cache->slot;

	memset(slot, 0, offsetof(struct slot, agent));
	slot->pc = registers->pc;
	slot->range.start = range_start;
	slot->site = EXIT_AT_PC;
	slot->left = plan->budgets[PHASE_LOG];
	slot->plan = *plan;
	go_to_routine(cache, cache->routines.exit, registers);
}

/* Signals are no longer deferred, as one that the call has raised must come before any code. */
void burst_go_on(const struct code_cache *cache, struct registers *registers)
{
	struct slot *slot = cache->slot;

	slot->pc = registers->pc;
	slot->site = EXIT_AT_PC;
	slot->entered = 0;
	slot->reason = LEAVE_NOT_YET;
	slot->plan.defers_signals = slot->plan.reads_clock = false;
	go_to_routine(cache, cache->routines.exit, registers);
}

void burst_finish_call(const struct code_cache *cache, const struct registers *cut_short,
		       struct transfer_so_far transfer, struct registers *rest)
{
	cache->slot->transfer = transfer;
	memcpy(cache->slot->saved, cut_short->gpr, sizeof(cache->slot->saved));
	cache->slot->pc = cut_short->pc;
	rest->gpr[RAX] = rest->syscall;
	go_to_routine(cache, cache->routines.finish_call, rest);
}

void burst_renew_log(struct slot *slot, const struct burst_plan *plan)
{
	slot->left = plan->budgets[PHASE_LOG];
	__atomic_store_n(&slot->asks, false, __ATOMIC_RELEASE);
}

/* Gives its number. */
static u32 emit_block_again(const struct code_cache *cache, struct code_emitter *dry)
{
	enum stream stream = (dry->probe - ROUTINES_SIZE) / cache->shape.stream_size;
	const struct {
		const struct cached_block *v;
		size_t nr;
	} blocks = { cache_block(cache, 0), cache_nr_blocks(cache) };
	size_t number = vec_bisect(&blocks, block, block->at[stream] <= dry->probe) - 1, nr = 0;
	struct x86_insn insns[BLOCK_LONGEST + 1];
	u8 bytes[BLOCK_SCAN_REACH] = { 0 };
	struct cached_block block;

	if (number >= blocks.nr)
		return 0;
	block = blocks.v[number];
	block.flavour = block.flavour == cache->shape.second ? block.flavour : LOGGING;
	if (!(block.flags & BLOCK_RELAY)) {
		nr = block_scan(insns, bytes, cache_source(cache, &block, bytes), block.pc, false);
		if (block.kind == X86_UNMOVABLE)
			insns[nr - 1].kind = X86_UNMOVABLE;
		block_describe(&block, insns, nr);
		block.jump = blocks.v[number].jump; /* its source may have an anchor */
	}
	translate_block(cache, dry, &block, number, insns, nr);
	return number;
}

/* False if no instruction of ours starts at @pc. */
static bool find_place(const struct code_cache *cache, u64 pc, struct state_map *place,
		       struct range_so_far *range)
{
	struct code_emitter dry = { .base = cache->code_address,
				    .probe = pc - cache->code_address };
	u32 number = 0;

	if (pc - cache->code_address >= stream_start(cache, NR_STREAMS)) {
		*place = place_in_agent;
		return true;
	}
	if (dry.probe < ROUTINES_SIZE)
		emit_routines(&dry);
	else
		number = emit_block_again(cache, &dry);
	*place = dry.probed;
	*range = cache_range(cache, number, dry.probed_progress, place->pc);
	return dry.probe_hit;
}

static u64 original_pc(const struct code_cache *cache, const struct state_map *place,
		       const struct registers *registers)
{
	switch (place->pc_source) {
	case PC_IN_SLOT:
		return cache->slot->pc;
	case PC_IN_RDX:
		return registers->gpr[RDX];
	case PC_AT_SITE:
		return cache_site_pc(cache, cache->slot->site);
	case PC_AT_FULL_LOG:
		return cache_site_pc(cache, EXIT_FULL_LOG);
	default:
		return place->pc;
	}
}

static struct range_so_far original_range(const struct code_cache *cache,
					  const struct state_map *place,
					  struct range_so_far in_block, u64 pc)
{
	switch (place->pc_source) {
	case PC_KNOWN:
		return in_block;
	case PC_AT_SITE:
		return cache_site_range(cache, cache->slot->site);
	case PC_AT_FULL_LOG:
		return cache_site_range(cache, EXIT_FULL_LOG);
	default:
		return (struct range_so_far){ .start = pc };
	}
}

static u64 original_flags(const struct slot *slot, const struct state_map *place,
			  const struct registers *registers)
{
	const u64 arithmetic = FLAGS_IN_AH | FLAG_OVERFLOW, changed = arithmetic | FLAG_DIRECTION;
	u16 ax = registers->gpr[RAX];

	switch (place->flags_source) {
	case FLAGS_IN_AX:
		return (registers->flags & ~arithmetic) | (ax >> 8 & FLAGS_IN_AH) |
		       (ax & 1 ? FLAG_OVERFLOW : 0);
	case FLAGS_IN_SLOT:
		return (registers->flags & ~changed) | (slot->flags & changed);
	default:
		return registers->flags;
	}
}

bool burst_rewind(const struct code_cache *cache, struct registers *registers)
{
	struct slot *slot = cache->slot;
	s64 rax = (s64)registers->gpr[RAX];
	struct range_so_far range = { 0 };
	struct state_map place;

	if (!find_place(cache, registers->pc, &place, &range))
		return false;
	registers->pc = original_pc(cache, &place, registers);
	slot->range = original_range(cache, &place, range, registers->pc);
	registers->flags = original_flags(slot, &place, registers);
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++) {
		if (place.saved & 1 << reg)
			registers->gpr[reg] = slot->saved[reg];
	}
	if (place.finishing_call && rax > 0) {
		slot->transfer.moved += rax;
		registers->gpr[RAX] += slot->transfer.length_at ? 0 : rax;
	} else {
		slot->transfer.length_at = 0;
	}
	registers->gpr[RSP] += place.rsp_fix;
	registers->gpr[RCX] += place.rcx_fix;

	registers->gs_base = 0;
	registers->syscall = -1;

	slot->left += place.logged_early;
	if (slot->reason == LEAVE_NOT_YET)
		slot->reason = LEAVE_EVICTED;
	return place.our_fault;
}

struct branch_log burst_log(const struct code_cache *cache, const struct burst_plan *plan)
{
	u32 left = __atomic_load_n(&cache->slot->left, __ATOMIC_ACQUIRE);
	u32 budget = plan->budgets[PHASE_LOG];

	return (struct branch_log){
		.blocks = (const u32 *)cache_part(cache, SLOT_LOG_START) + budget,
		.targets = (const u64 *)cache_part(cache, cache->shape.targets) + budget,
		.nr = budget - MIN(left, budget),
	};
}

void branch_log_wipe(struct branch_log log)
{
	memset((u32 *)log.blocks + 1 - log.nr, 0, log.nr * sizeof(*log.blocks));
	memset((u64 *)log.targets + 1 - log.nr, 0, log.nr * sizeof(*log.targets));
}

void burst_counts(const struct slot *slot, const struct burst_plan *plan, u32 counted[NR_SHARDS])
{
	s64 budget = plan->budgets[PHASE_TIME];

	for (int i = 0; i < NR_SHARDS; i++)
		counted[i] = slot->phase == PHASE_TIME ?
				     CLAMP(budget - slot->shards[i], 0, 2 * budget + 1) :
				     0;
}
