// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/stack-reader.h"

#include "util/profile/recordings.h"

#define MOST_KNOWN_FRAMES (1 << 18) /* each process has its own */

static u32 resolve_frame(const struct resolver *resolver, const struct map *map, u64 address,
			 struct stack_frame_key key)
{
	struct profile *profile = resolver->profile;
	u32 frame;

	key.place = recordings_place(profile->recordings, map, address);
	key.cpumode = map ? 0 : key.cpumode;
	frame = call_stacks_frame(&profile->call_stacks, key);
	profile->call_stacks.frames.v[frame].filtered_out = resolver_filters_out(resolver, map,
										 address);
	return frame;
}

static u32 frame_of(struct stack_reader *reader, const struct resolver *resolver,
		    const struct space *space, struct chain_frame frame)
{
	const struct stack_frame_key key = { .after_call = frame.after_call,
					     .cpumode = frame.cpumode };
	u64 address = frame.address - frame.after_call;
	struct known_frame *known;

	if (reader->known.nr >= MOST_KNOWN_FRAMES)
		hash_clear(&reader->known);
	known = hash_get(&reader->known, { space, address, frame.cpumode, frame.after_call });
	if (!known->frame)
		known->frame = 1 + resolve_frame(resolver,
						 space_find_in_mode(space, frame.cpumode, address),
						 address, key);
	return known->frame - 1;
}

static const struct symbol *symbol_of(const struct space *space, struct chain_frame frame)
{
	struct location location;

	map_resolve(space_find_in_mode(space, frame.cpumode, frame.address), frame.address,
		    &location);
	return location.symbol;
}

/* A precise sample lies a little before its chain's start, and LBR has the function's entry. */
static bool stands_for_sample(struct chain_frame frame, struct chain_frame own,
			      const struct space *space)
{
	return frame.address == own.address || symbol_of(space, frame) == symbol_of(space, own);
}

static bool is_same_frame(struct chain_frame a, struct chain_frame b)
{
	return a.address == b.address && a.cpumode == b.cpumode && a.after_call == b.after_call;
}

/* @callers are innermost first. */
static u32 stack_of_callers(struct stack_reader *reader, const struct resolver *resolver,
			    const struct session_item *item, const struct chain_frame *callers,
			    size_t nr)
{
	struct remembered_chain *last = &reader->remembered[item->sample->tid % REMEMBERED_CHAINS];
	u32 stack = reader->chain.cut ? STACK_CUT_ROOT : STACK_ROOT;
	size_t depth = 0;

	if (last->space == item->space && last->root == stack) {
		while (depth < MIN(last->frames.nr, nr) &&
		       is_same_frame(last->frames.v[depth].frame, callers[nr - 1 - depth]))
			depth++;
	}
	last->space = item->space;
	last->root = stack;
	last->frames.nr = depth;
	if (depth)
		stack = vec_last(&last->frames)->stack;
	for (; depth < nr; depth++) {
		struct chain_frame frame = callers[nr - 1 - depth];

		stack = call_stacks_push(&resolver->profile->call_stacks, stack,
					 frame_of(reader, resolver, item->space, frame));
		vec_push(&last->frames, { frame, stack });
	}
	return stack;
}

static u32 push_history(struct stack_reader *reader, const struct resolver *resolver,
			const struct session_item *item, u32 stack)
{
	branch_history_of(item->sample, &reader->history);
	for (size_t i = reader->history.nr; i--;) {
		const struct history_step *step = &reader->history.v[i];
		u32 frame = resolve_frame(resolver, space_find(item->space, step->address),
					  step->address,
					  (struct stack_frame_key){ .history = step->frame });

		stack = call_stacks_push(&resolver->profile->call_stacks, stack, frame);
	}
	return stack;
}

u32 stack_reader_read(struct stack_reader *reader, const struct resolver *resolver,
		      const struct session_item *item)
{
	const struct chain_frame own = { item->sample->ip, item->sample->cpumode, false };
	const chain_frame_vec *chain = &reader->chain.frames;
	struct profile *profile = resolver->profile;
	size_t first;
	u32 stack;

	call_chain_read(&reader->chain, resolver->session->header, item,
			profile->config.max_stack ?: UINT32_MAX);
	profile->call_stacks.has_callers |= chain->nr > 0;
	first = chain->nr && stands_for_sample(chain->v[0], own, item->space);
	stack = stack_of_callers(reader, resolver, item, chain->nr ? chain->v + first : NULL,
				 chain->nr - first);
	if (profile->config.branch_history)
		stack = push_history(reader, resolver, item, stack);
	return call_stacks_push(&profile->call_stacks, stack,
				frame_of(reader, resolver, item->space, own));
}

void stack_reader_free(struct stack_reader *reader)
{
	call_chain_free(&reader->chain);
	hash_free(&reader->known);
	vec_free(&reader->history);
	for (size_t i = 0; i < REMEMBERED_CHAINS; i++)
		vec_free(&reader->remembered[i].frames);
}
