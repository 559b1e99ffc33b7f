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
	if (config->inlined || config->identity != BY_FUNCTION)
		prefetch_lines(stacks);
}

static void add_function(struct stack_functions *functions, const struct stack_frame_key *frame,
			 const struct source_frame *source)
{
	struct stack_function_key key = { .binary = frame->place.binary,
					  .symbol = place_symbol(frame->place) };
	enum frame_identity identity = functions->config.identity;
	size_t nr_before = functions->all.nr;
	struct stack_function *function;

	if (source->function)
		key.inlined = strings_intern(&functions->names, source->function);
	if (identity == BY_SOURCE_LINE && source->source.line) {
		key.file = source->source.file;
		key.address = source->source.line;
	} else if (identity != BY_FUNCTION || !key.symbol) {
		key.address = frame->place.address + frame->after_call;
	}
	function = hash_get(&functions->all, key);
	if (functions->all.nr > nr_before) {
		function->frame = *frame;
		function->source = source->source;
	}
	vec_push(&functions->lists, function - functions->all.v);
}

static void name_frame(struct stack_functions *functions, const struct stack_frame_key *frame)
{
	struct source_frame sources[MAX_SOURCE_FRAMES];
	struct place place = frame->place;
	size_t nr = 0;

	if (functions->config.inlined && place_symbol(place))
		nr = binary_source_frames(place.binary, place.address, sources);
	if (!nr) {
		sources[nr++] = (struct source_frame){ 0 };
		if (functions->config.identity != BY_FUNCTION)
			place_line(place, &sources->source);
	}
	for (size_t i = 0; i < nr; i++)
		add_function(functions, frame, &sources[i]);
}

const u32 *stack_functions_of_frame(struct stack_functions *functions, u32 frame, size_t *nr)
{
	struct frame_functions *known = &functions->by_frame.v[frame];

	if (unlikely(!known->nr)) {
		known->first = functions->lists.nr;
		name_frame(functions, &functions->stacks->frames.v[frame].key);
		known->nr = functions->lists.nr - known->first;
	}
	*nr = known->nr;
	return functions->lists.v + known->first;
}

u32 stack_functions_of_stack(struct stack_functions *functions, u32 stack, u32_vec *list)
{
	const struct call_stacks *stacks = functions->stacks;

	list->nr = 0;
	for (; !stack_is_root(stack); stack = stack_callers(stacks, stack)) {
		size_t nr;
		const u32 *own = stack_functions_of_frame(functions,
							  stacks->nodes.v[stack].key.frame, &nr);

		for (size_t i = 0; i < nr; i++)
			vec_push(list, own[i]);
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
	vec_free(&functions->lists);
	strings_free(&functions->names);
}
