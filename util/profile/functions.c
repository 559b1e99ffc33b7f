// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/functions.h"

#include "util/profile/profile.h"

static void prefetch_lines(const struct call_stacks *stacks)
{
	VEC(struct place) places = { 0 };

	vec_for_each(frame, &stacks->frames)
		vec_push(&places, frame->key.place);
	places_prefetch_lines(places.v, places.nr);
	vec_free(&places);
}

void stack_functions_init(struct stack_functions *functions, const struct call_stacks *stacks,
			  const struct functions_config *config)
{
	*functions = (struct stack_functions){ .stacks = stacks, .config = *config };
	vec_extend(&functions->by_frame, stacks->frames.nr);
	hash_get(&functions->all, { .inlined = "[cut]" })->frame.cpumode = PERF_RECORD_MISC_USER;
	vec_push(&functions->steps, { .function = FUNCTION_CUT, .frame = NO_FRAME });
	if (config->inlined || config->lines)
		prefetch_lines(stacks);
}

static void add_step(struct stack_functions *functions, u32 index,
		     const struct source_frame *source)
{
	const struct stack_frame_key *frame = &functions->stacks->frames.v[index].key;
	struct stack_function_key key = { .binary = frame->place.binary,
					  .symbol = place_symbol(frame->place) };
	size_t nr_before = functions->all.nr;
	struct stack_function *function;

	if (source->function)
		key.inlined = strings_intern(&functions->names, source->function);
	if (!key.symbol)
		key.address = frame->place.address + frame->after_call;
	function = hash_get(&functions->all, key);
	if (functions->all.nr > nr_before)
		function->frame = *frame;
	vec_push(&functions->steps, { function - functions->all.v, index, source->source });
}

static void add_steps(struct stack_functions *functions, u32 frame)
{
	struct place place = functions->stacks->frames.v[frame].key.place;
	struct source_frame sources[MAX_SOURCE_FRAMES];
	size_t nr = 0;

	if (functions->config.inlined && place_symbol(place))
		nr = binary_source_frames(place.binary, place.address, sources);
	if (!nr) {
		sources[nr++] = (struct source_frame){ 0 };
		if (functions->config.lines)
			place_line(place, &sources->source);
	}
	for (size_t i = 0; i < nr; i++)
		add_step(functions, frame, &sources[i]);
}

struct frame_functions stack_functions_of_frame(struct stack_functions *functions, u32 frame)
{
	struct frame_functions *known = &functions->by_frame.v[frame];

	if (unlikely(!known->nr)) {
		known->first = functions->steps.nr;
		add_steps(functions, frame);
		known->nr = functions->steps.nr - known->first;
	}
	return *known;
}

u32 stack_functions_of_stack(struct stack_functions *functions, u32 stack, u32_vec *list)
{
	const struct call_stacks *stacks = functions->stacks;

	list->nr = 0;
	for (; !stack_is_root(stack); stack = stack_callers(stacks, stack)) {
		struct frame_functions own =
			stack_functions_of_frame(functions, stacks->nodes.v[stack].key.frame);

		for (u32 step = own.first; step < own.first + own.nr; step++)
			vec_push(list, functions->steps.v[step].function);
	}
	return stack;
}

const char *stack_function_name(const struct stack_functions *functions, u32 function)
{
	const struct stack_function_key *key = &functions->all.v[function].key;

	return key->inlined ?: key->symbol ? symbol_name(key->binary, key->symbol) : NULL;
}

void stack_functions_free(struct stack_functions *functions)
{
	hash_free(&functions->all);
	vec_free(&functions->by_frame);
	vec_free(&functions->steps);
	strings_free(&functions->names);
}
