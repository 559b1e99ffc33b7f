// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/call-chain.h"

#define PREFETCHED_STACK_BYTES 4096
#define MOST_UNWOUND_CALLERS 8192 /* all that a copy can hold, so only a loop gets there */

static u8 mode_of_context(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

/* In LBR call-stack mode the entries are the open calls, and stand for the user's part. */
static void add_open_calls(const struct sample *sample, u32 room, chain_frame_vec *frames)
{
	vec_push(frames, { sample->branches[0].to, PERF_RECORD_MISC_USER, false });
	for (u32 i = 0; i < sample->nr_branches && i + 1 < room; i++)
		vec_push(frames, { sample->branches[i].from, PERF_RECORD_MISC_USER, false });
}

/* A walk without frame pointers can take junk for a marker. perf then shows nothing. */
static bool has_false_marker(const struct sample *sample, u32 room)
{
	for (u32 i = 0; i < sample->nr_callchain && room; i++) {
		u64 address = sample->callchain[i];

		if (address < PERF_CONTEXT_MAX)
			room--;
		else if (address == PERF_CONTEXT_USER_DEFERRED)
			break;
		else if (mode_of_context(address) == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
			return true;
	}
	return false;
}

static void add_recorded(const struct sample *sample, u32 max_depth, chain_frame_vec *frames)
{
	u32 room = max_depth;
	u8 cpumode = PERF_RECORD_MISC_USER;
	bool after_call = false;

	if (!sample->event->has_call_stack && has_false_marker(sample, room))
		return;
	for (u32 i = 0; i < sample->nr_callchain && room; i++) {
		u64 address = sample->callchain[i];

		if (address == PERF_CONTEXT_USER_DEFERRED)
			return;
		if (address == PERF_CONTEXT_USER && sample->event->has_call_stack &&
		    sample->nr_branches) {
			add_open_calls(sample, room, frames);
			return;
		}
		if (address >= PERF_CONTEXT_MAX) {
			cpumode = mode_of_context(address);
			after_call = false;
		} else {
			vec_push(frames, { address, cpumode, after_call });
			after_call = true;
			room--;
		}
	}
}

static bool is_marked_as_cut(const struct sample *sample)
{
	u32 nr = sample->nr_callchain;

	return sample->event->origin != ORIGIN_HARDWARE && nr > 1 &&
	       sample->callchain[nr - 1] == CALL_CHAIN_CUT;
}

struct rule_search {
	struct call_chain *chain;
	const struct space *space;
};

static const struct frame_rule *rule_at(void *context, u64 address)
{
	const struct rule_search *search = context;
	const struct map *map = space_find_in_mode(search->space, PERF_RECORD_MISC_USER, address);
	struct binary_frames *known;

	if (!map)
		return NULL;
	if (map->kind == MAP_KIND_ANONYMOUS)
		return map->executable ? &no_frame_rule : NULL;
	known = hash_get(&search->chain->tables, map->binary);
	if (!known->sought)
		known->table = frame_table_of_binary(map->binary);
	known->sought = true;
	return known->table ? frame_table_rule(known->table, map_offset(map, address)) :
			      &no_frame_rule;
}

/* As in perf, a caller's address is then the last byte of its call. */
static void add_unwound(struct call_chain *chain, const char *arch, const struct sample *sample,
			const struct space *space, u32 room)
{
	struct rule_search search = { chain, space };
	const struct unwind_program program = { .version = (uintptr_t)space,
						.rule_at = rule_at,
						.context = &search };
	struct unwind_registers registers;

	if (!unwind_registers_of_sample(&registers, arch, sample->user_regs.abi,
					sample->event->attr.sample_regs_user,
					sample->user_regs.values))
		return;
	/* The walk would wait for one cache line after another. */
	for (u64 at = 0; at < MIN(sample->stack_used, PREFETCHED_STACK_BYTES); at += CACHE_LINE)
		__builtin_prefetch(sample->stack + at);
	chain->cut = !unwind(&chain->unwinder, &program, &registers,
			     (struct stack_copy){ sample->stack, sample->stack_used },
			     MIN(room - 1, MOST_UNWOUND_CALLERS));
	vec_push(&chain->frames, { registers.pc, PERF_RECORD_MISC_USER, false });
	vec_for_each(caller, &chain->unwinder.callers)
		vec_push(&chain->frames,
			 { caller->return_address - 1, PERF_RECORD_MISC_USER, false });
}

static bool has_user_frames(const chain_frame_vec *frames)
{
	return frames->nr && vec_last(frames)->cpumode == PERF_RECORD_MISC_USER;
}

void thread_take_context(struct thread *thread, const struct sample *sample)
{
	u64_vec *callers = &thread->context.callers;

	thread->context.known = true;
	thread->context.cut = is_marked_as_cut(sample);
	callers->nr = MIN(callers->nr, sample->ip);
	for (u32 i = sample->nr_callchain; i-- && callers->nr < MOST_UNWOUND_CALLERS;) {
		if (sample->callchain[i] < PERF_CONTEXT_MAX)
			vec_push(callers, sample->callchain[i]);
	}
}

static void add_context(struct call_chain *chain, const struct session_item *item, u32 room)
{
	const u64_vec *callers = &item->thread->context.callers;

	chain->cut = item->thread->context.cut;
	vec_push(&chain->frames, { item->sample->ip, PERF_RECORD_MISC_USER, false });
	for (size_t i = callers->nr; i-- && chain->frames.nr < room;)
		vec_push(&chain->frames, { callers->v[i], PERF_RECORD_MISC_USER, true });
}

void call_chain_read(struct call_chain *chain, const struct header *header,
		     const struct session_item *item, u32 max_depth)
{
	const struct sample *sample = item->sample;

	chain->frames.nr = 0;
	chain->cut = is_marked_as_cut(sample);
	add_recorded(sample, max_depth, &chain->frames);
	if (!sample->nr_callchain && sample->event->has_branches && item->thread->context.known)
		add_context(chain, item, max_depth);
	/* Only a file that lost its features does not name the machine. */
	if (sample->stack_size && chain->frames.nr < max_depth && !has_user_frames(&chain->frames))
		add_unwound(chain, header->arch ?: "x86_64", sample, item->space,
			    max_depth - chain->frames.nr);
}

void call_chain_free(struct call_chain *chain)
{
	vec_for_each(known, &chain->tables)
		frame_table_free(known->table);
	hash_free(&chain->tables);
	unwinder_free(&chain->unwinder);
	vec_free(&chain->frames);
}
