// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/entry.h"

#include "util/soft/jit/equip.h"
#include "util/soft/jit/threads.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/rseq.h"

#define RSEQ_CS_OFFSET 8
#define BLOCKS_FOR_A_BURST 8192
#define GROWTH 4

bool in_restartable_sequence(struct thread *thread, u64 pc)
{
	struct code_map *map = &thread->code->map;
	u64 section = 0;

	if (!thread->rseq_area)
		thread->rseq_area = tracer_rseq_area(thread->tid);
	if (thread->rseq_area)
		code_map_read(map, thread->rseq_area + RSEQ_CS_OFFSET, &section, sizeof(section));
	code_map_note_rseq(map, section);
	return spans_overlap(&map->restartable, pc, pc + 1);
}

/* The thread may be just about to announce one, which the agent would not see. */
static void look_for_sequences(struct code_map *map, const struct registers *registers)
{
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++) {
		u64 value = registers->gpr[reg];

		if (rseq_may_lie_at(value) && span_around(map->spans.v, map->spans.nr, value))
			code_map_note_rseq(map, value);
	}
}

/* A burst's last instructions still read its slot, and a thread can be preempted in them. */
static bool is_vacant(const struct workspace *workspace)
{
	const struct thread *holder = workspace->holder;

	return !holder || (!holder->bursting && holder->finishing == NO_CALL &&
			   (!holder->may_be_in_workspace || task_state(holder->tid) == 'S'));
}

/* The first ones are the large, and have the most code. */
static bool take_workspace(struct thread *thread)
{
	struct workspaces *all = &thread->code->workspaces;
	struct workspace *taken = NULL;

	thread->may_be_in_workspace = false;
	if (thread->workspace && thread->workspace->cache.shape.size == all->plan->large.size)
		return true;
	for (size_t i = 0; !taken && i < all->used.nr; i++) {
		if (all->used.v[i] == thread->workspace || is_vacant(all->used.v[i]))
			taken = all->used.v[i];
	}
	taken = taken ?: workspaces_add(all);
	if (!taken)
		return false;
	if (thread->workspace)
		thread->workspace->holder = NULL;
	if (taken->holder)
		taken->holder->workspace = NULL;
	taken->holder = thread;
	thread->workspace = taken;
	return true;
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
	if (!thread->was_vetted && task_has_shadow_stack(thread->tid))
		return SKIP_SHADOW_STACK;
	thread->was_vetted = true;

	code->map.reader = thread->tid;
	code_map_outline(&code->map);
	look_for_sequences(&code->map, registers);
	if (in_restartable_sequence(thread, registers->pc))
		return SKIP_RESTARTABLE;
	if (!code_is_equipped(code)) {
		skip = equip_process(engine, thread);
		code->refusal = skip == SKIP_THREAD_LEFT ? SKIP_NO_CACHE : skip;
		if (skip)
			return skip;
	}
	return take_workspace(thread) ? SKIP_NONE : SKIP_NO_SLOT;
}

bool entry_renew_cache(struct engine *engine, struct code *code)
{
	if (!code->map.translation_outdated)
		return true;
	vec_for_each(workspace, &code->workspaces.used) {
		struct thread *thread = (*workspace)->holder;

		if (!thread || !thread->bursting)
			continue;
		if (burst_outcome(thread_slot(thread)) == LEAVE_NOT_YET)
			thread_interrupt(thread);
		else
			thread_harvest(engine, thread);
	}
	if (code->bursting)
		return false;
	code->generation++;
	code->map.translation_outdated = false;
	return true;
}

bool entry_knows_code(struct code *code, u64 pc)
{
	struct code_map *map = &code->map;
	const struct readable_span *span;

	map->maps_outdated |= !code_map_region(map, pc);
	code_map_outline(map);
	span = span_around(map->spans.v, MIN(map->spans.nr, MAX_SPANS), pc);
	return span && span->kind != SPAN_DATA;
}

static bool index_is_crammed(const struct code_cache *cache)
{
	return cache_nr_blocks(cache) >
	       MAX(cache_capacity(cache), 2 * BLOCKS_FOR_A_BURST) - BLOCKS_FOR_A_BURST;
}

static bool is_full(const struct code_cache *cache)
{
	if (index_is_crammed(cache))
		return cache_capacity(cache) + 1 == cache->shape.max_blocks;
	return burst_outcome(cache->slot) == LEAVE_CACHE_FULL;
}

static bool needs_flush(const struct workspace *workspace, const struct code *code, u32 most_blocks)
{
	const struct code_cache *cache = &workspace->cache;
	bool is_new = !cache->index_mask, is_torn = cache->slot->state.is_changing;

	return is_new || is_torn || workspace->generation != code->generation ||
	       cache_nr_blocks(cache) > most_blocks || is_full(cache);
}

/* It starts small, as most processes are brief and each new page has its price. */
static u32 blocks_to_expect(const struct code_cache *cache, u32 most_blocks)
{
	u64 blocks = (u64)cache_nr_blocks(cache) * GROWTH;

	return MIN(blocks, most_blocks) + 2 * BLOCKS_FOR_A_BURST;
}

void entry_tidy_workspace(struct engine *engine, struct thread *thread, u32 most_blocks)
{
	struct workspace *workspace = thread->workspace;
	struct code *code = thread->code;
	u32 blocks = blocks_to_expect(&workspace->cache, most_blocks);

	if (needs_flush(workspace, code, most_blocks))
		workspace_flush(workspace, engine->evidence, blocks);
	else if (index_is_crammed(&workspace->cache))
		workspace_grow(workspace, blocks);
	workspace->generation = code->generation;
	workspace_show(workspace, &code->map);
}

void entry_start(struct thread *thread, struct registers *registers)
{
	struct workspace *workspace = thread->workspace;

	burst_enter(&workspace->cache, &thread->plan, thread->range_start, registers);
	registers->gs_base = workspace->slot_address;
	registers->syscall = -1;
	tracer_set(thread->tid, registers);
	thread->may_be_in_workspace = true;
	thread->bursting = true;
	thread->code->bursting++;
}

struct path_source thread_path_source(struct engine *engine, struct thread *thread)
{
	struct path_source source = { engine->evidence, &thread->code->map,
				      &thread->workspace->cache };

	path_keep_code(&source, &thread->workspace->blocks_seen);
	return source;
}

bool entry_undo(struct thread *thread, struct registers *registers)
{
	s64 call = thread->finishing;
	const struct code_cache *cache;
	bool finishing, our_fault;

	thread->finishing = NO_CALL;
	thread->may_be_in_workspace = false;
	if (!thread->workspace || !workspaces_hold(&thread->code->workspaces, registers->pc))
		return false;
	cache = &thread->workspace->cache;
	finishing = registers->pc - cache->code_address - cache->routines.finish_call <
		    ROUTINES_SIZE - cache->routines.finish_call;
	our_fault = burst_rewind(cache, registers);
	if (finishing)
		registers->syscall = call;
	tracer_set(thread->tid, registers);
	return our_fault;
}
