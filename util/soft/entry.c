// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/entry.h"

#include "util/base/clock.h"
#include "util/soft/equip.h"
#include "util/soft/task-status.h"
#include "util/soft/threads.h"

#define RSEQ_CS_OFFSET 8
#define MOST_STALE_BLOCKS 50000
#define ABSENCE_PATIENCES 30

bool in_restartable_sequence(struct thread *thread, u64 pc)
{
	struct space *space = &thread->code->space;
	size_t known = space->restartable.nr;
	u64 section = 0;

	if (!thread->rseq_area)
		thread->rseq_area = tracer_rseq_area(thread->tid);
	if (thread->rseq_area)
		space_read(space, thread->rseq_area + RSEQ_CS_OFFSET, &section, sizeof(section));
	space_note_rseq(space, section);
	space->translation_outdated |= space->restartable.nr > known;
	return spans_overlap(&space->restartable, pc, pc + 1);
}

enum skip entry_prepare(struct engine *engine, struct thread *thread,
			const struct registers *registers)
{
	struct code *code = thread->code;
	enum skip skip;

	if (!registers->is_64_bit)
		return SKIP_32_BIT;
	if (code->refusal)
		return code->refusal;
	if (registers->flags & (FLAG_TRAP | FLAG_ALIGNMENT_CHECK))
		return SKIP_ODD_STATE;
	if (registers->has_gs_selector || (registers->gs_base && !gs_is_ours(registers->gs_base)))
		return SKIP_USES_GS;
	if (thread->slot == NO_SLOT && task_has_shadow_stack(thread->tid))
		return SKIP_SHADOW_STACK;

	code->space.reader = thread->tid;
	if (code->space.maps_outdated)
		space_refresh(&code->space);
	if (in_restartable_sequence(thread, registers->pc))
		return SKIP_RESTARTABLE;
	if (!code->cache) {
		skip = equip_process(engine, thread);
		code->refusal = skip == SKIP_THREAD_LEFT ? SKIP_NO_CACHE : skip;
		if (skip)
			return skip;
	}
	if (thread->slot == NO_SLOT)
		thread->slot = slots_take(&code->slots);
	return thread->slot == NO_SLOT ? SKIP_NO_SLOT : SKIP_NONE;
}

/* False while a thread of @only, or of any process if that is NULL, is still in @cache. */
static bool evict(struct engine *engine, const struct cache *cache, const struct code *only)
{
	bool empty = true;

	vec_for_each(known, &engine->threads) {
		struct thread *thread = known->thread;

		if (!thread->bursting || thread->code->cache != cache ||
		    (only && thread->code != only))
			continue;
		if (burst_outcome(thread_slot(thread)) == LEAVE_NOT_YET)
			thread_interrupt(thread);
		else
			thread_harvest(engine, thread);
		empty &= !thread->bursting;
	}
	return empty;
}

bool entry_renew_cache(struct engine *engine, struct code *code)
{
	struct cache *cache = code->cache;

	/* A shared cache cannot follow what one process does to its code. */
	if (code->common && (code->space.translation_outdated || code->space.restartable.nr)) {
		code->common->is_spoilt = true;
		code->refusal = SKIP_CODE_CHANGED;
		evict(engine, cache, code);
		return false;
	}
	if (!cache || !(code->space.translation_outdated || cache->full ||
			cache->nr_stale > MOST_STALE_BLOCKS))
		return true;
	if (!evict(engine, cache, NULL))
		return false;
	cache_flush(code_cache(code));
	return true;
}

void entry_start(struct thread *thread, const struct block *block, struct registers *registers)
{
	burst_enter(thread->code->cache, thread_slot(thread), block, &thread->plan, registers);
	registers->gs_base = slots_address(&thread->code->slots, thread_slot(thread));
	registers->syscall = -1;
	tracer_set(thread->tid, registers);
	thread->bursting = true;
	thread->code->bursting++;
}

const struct block *entry_supply_code(struct thread *thread, enum leave_reason reason,
				      const struct block *(*discover)(struct cache *, u64))
{
	struct cache *cache = code_cache(thread->code);
	const struct slot *slot = thread_slot(thread);
	const struct block *block;
	u64 pc = slot->pc;

	if (!(ASKS_FOR_CODE & BIT(reason)))
		return NULL;
	if (reason == LEAVE_STALE)
		cache_retire(cache, slot->site >> SITE_REASON_BITS);
	if (thread->code->common)
		common_note_need(thread->code->common, cache->space, pc);
	block = discover(cache, pc);
	/* A miss without a block of its own is that of an indirect branch. */
	if (block && slot->site == LEAVE_MISS)
		cache_publish(cache, block);
	return block;
}

void entry_note_absence(struct engine *engine, const struct thread *thread, u64 patience_ns)
{
	const struct slot *slot = thread_slot(thread);

	if (slot->question && slot->question == burst_outcome(slot))
		engine->absent_until = monotonic_ns() + ABSENCE_PATIENCES * patience_ns;
}

bool entry_undo(struct thread *thread, struct registers *registers)
{
	const struct cache *cache = thread->code->cache;
	s64 call = thread->finishing;
	bool finishing, our_fault;

	thread->finishing = NO_CALL;
	if (!cache || !cache_holds(cache, registers->pc) || thread->slot == NO_SLOT)
		return false;
	finishing = registers->pc - cache->code_address - cache->translator.routines.finish_call <
		    ROUTINES_SIZE - cache->translator.routines.finish_call;
	our_fault = burst_rewind(cache, thread_slot(thread), registers);
	if (finishing)
		registers->syscall = call;
	tracer_set(thread->tid, registers);
	return our_fault;
}
