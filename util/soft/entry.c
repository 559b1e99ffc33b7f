// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/entry.h"

#include "util/base/clock.h"
#include "util/soft/inject.h"
#include "util/soft/task-status.h"
#include "util/soft/threads.h"

#define RSEQ_CS_OFFSET 8
#define MOST_STALE_BLOCKS 50000
#define ABSENCE_PATIENCES 30
/* Under a tighter limit, the cache's addresses might be what the program later lacks. */
#define ADDRESS_SPACE_MARGIN 16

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

static enum skip make_cache(struct engine *engine, struct thread *thread)
{
	struct injection injection = { .tid = thread->tid, .space = &thread->code->space };

	if (task_is_confined(thread->tid))
		return SKIP_SECCOMP;
	if (task_locks_memory(thread->tid) ||
	    task_has_limited_address_space(thread->tid,
					   ADDRESS_SPACE_MARGIN * cache_file_size(engine->shape)))
		return SKIP_NO_CACHE;
	thread->code->cache = inject_cache(&injection, engine->shape, engine->strategy->counts);
	if (!injection.left)
		return thread->code->cache ? SKIP_NONE : SKIP_NO_CACHE;
	engine->has_unhandled = injection.stop.tid > 0;
	engine->unhandled = injection.stop;
	return SKIP_THREAD_LEFT;
}

static bool take_slot(struct code *code, u32 *slot)
{
	if (*slot != NO_SLOT)
		return true;
	if (code->free_slots.nr)
		*slot = code->free_slots.v[--code->free_slots.nr];
	else if (code->nr_slots < MAX_SLOTS)
		*slot = code->nr_slots++;
	return *slot != NO_SLOT;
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
		skip = make_cache(engine, thread);
		code->refusal = skip == SKIP_THREAD_LEFT ? SKIP_NO_CACHE : skip;
		if (skip)
			return skip;
	}
	return take_slot(code, &thread->slot) ? SKIP_NONE : SKIP_NO_SLOT;
}

bool entry_renew_cache(struct engine *engine, struct code *code)
{
	struct cache *cache = code->cache;

	if (!cache || !(code->space.translation_outdated || cache->full ||
			cache->nr_stale > MOST_STALE_BLOCKS))
		return true;
	vec_for_each(known, &engine->threads) {
		struct thread *thread = known->thread;

		if (thread->code != code || !thread->bursting)
			continue;
		if (burst_outcome(thread_slot(thread)) == LEAVE_NOT_YET)
			thread_interrupt(thread);
		else
			thread_harvest(engine, thread);
	}
	if (code->bursting)
		return false;
	cache_flush(cache);
	return true;
}

void entry_start(struct thread *thread, const struct block *block, struct registers *registers)
{
	burst_enter(thread->code->cache, thread->slot, block, &thread->plan, registers);
	registers->syscall = -1;
	tracer_set(thread->tid, registers);
	thread->bursting = true;
	thread->code->bursting++;
}

const struct block *entry_supply_code(struct thread *thread, enum leave_reason reason,
				      const struct block *(*discover)(struct cache *, u64))
{
	struct cache *cache = thread->code->cache;
	const struct slot *slot = thread_slot(thread);
	const struct block *block;
	u64 pc = slot->pc;

	if (!(ASKS_FOR_CODE & BIT(reason)))
		return NULL;
	if (reason == LEAVE_STALE)
		cache_retire(cache, slot->site >> SITE_REASON_BITS);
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
	our_fault = burst_rewind(cache, thread->slot, registers);
	if (finishing)
		registers->syscall = call;
	tracer_set(thread->tid, registers);
	return our_fault;
}
