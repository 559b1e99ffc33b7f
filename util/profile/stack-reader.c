// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/stack-reader.h"

#include "util/profile/recordings.h"

#define MOST_KNOWN_FRAMES (1 << 18) /* each process has its own */

static u32 frame_of(struct stack_reader *reader, struct profile *profile, const struct space *space,
		    struct chain_frame frame)
{
	u64 address = frame.address - frame.after_call;
	struct known_frame *known;
	const struct map *map;

	if (reader->known.nr >= MOST_KNOWN_FRAMES)
		hash_clear(&reader->known);
	known = hash_get(&reader->known, { space, address, frame.cpumode, frame.after_call });
	if (known->frame)
		return known->frame - 1;
	map = space_find_in_mode(space, frame.cpumode, address);
	known->frame =
		1 + call_stacks_frame(&profile->call_stacks,
				      (struct stack_frame_key){
					      recordings_place(profile->recordings, map, address),
					      frame.after_call, map ? 0 : frame.cpumode });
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
static void begin_at_sample(chain_frame_vec *chain, const struct session_item *item)
{
	const struct chain_frame own = { item->sample->ip, item->sample->cpumode, false };

	if (!chain->nr || (chain->v->address != own.address &&
			   symbol_of(item->space, *chain->v) != symbol_of(item->space, own)))
		vec_insert(chain, 0);
	chain->v[0] = own;
}

static bool is_same_frame(struct chain_frame a, struct chain_frame b)
{
	return a.address == b.address && a.cpumode == b.cpumode && a.after_call == b.after_call;
}

u32 stack_reader_read(struct stack_reader *reader, struct profile *profile,
		      const struct header *header, const struct session_item *item)
{
	struct remembered_chain *last = &reader->remembered[item->sample->tid % REMEMBERED_CHAINS];
	chain_frame_vec *chain = &reader->chain.frames;
	size_t depth = 0;
	u32 stack;

	call_chain_read(&reader->chain, header, item->sample, item->space,
			profile->config.max_stack ?: UINT32_MAX);
	stack = reader->chain.cut ? STACK_CUT_ROOT : STACK_ROOT;
	profile->call_stacks.has_callers |= chain->nr > 0;
	begin_at_sample(chain, item);
	if (last->space == item->space && last->root == stack) {
		while (depth < MIN(last->frames.nr, chain->nr) &&
		       is_same_frame(last->frames.v[depth].frame, chain->v[chain->nr - 1 - depth]))
			depth++;
	}
	last->space = item->space;
	last->root = stack;
	last->frames.nr = depth;
	if (depth)
		stack = vec_last(&last->frames)->stack;
	for (; depth < chain->nr; depth++) {
		struct chain_frame frame = chain->v[chain->nr - 1 - depth];

		stack = call_stacks_push(&profile->call_stacks, stack,
					 frame_of(reader, profile, item->space, frame));
		vec_push(&last->frames, { frame, stack });
	}
	return stack;
}

void stack_reader_free(struct stack_reader *reader)
{
	call_chain_free(&reader->chain);
	hash_free(&reader->known);
	for (size_t i = 0; i < REMEMBERED_CHAINS; i++)
		vec_free(&reader->remembered[i].frames);
}
