// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/call-paths.h"

#define CUT_STEP 0

struct node_identity {
	struct {
		u64 function, position;
		const char *file;
	} key;
};

static void add_path(struct call_paths *paths, const struct stack_tally *tally, bool mark_cuts,
		     u32_vec *steps)
{
	const struct call_stacks *stacks = paths->functions.stacks;
	u32 stack = tally->key.stack;

	steps->nr = 0;
	for (; !stack_is_root(stack); stack = stack_callers(stacks, stack)) {
		struct frame_functions own = stack_functions_of_frame(
			&paths->functions, stacks->nodes.v[stack].key.frame);

		for (u32 step = own.first; step < own.first + own.nr; step++)
			vec_push(steps, step);
	}
	if (stack == STACK_CUT_ROOT) {
		paths->cut_period += tally->period;
		if (mark_cuts)
			vec_push(steps, CUT_STEP);
	}
	vec_push(&paths->list, { arena_memdup(&paths->arena, steps->v, steps->nr * sizeof(u32)),
				 steps->nr, tally });
}

static void number_nodes(struct call_paths *paths, enum call_key key)
{
	const struct stack_functions *functions = &paths->functions;
	HASH(struct node_identity) nodes = { 0 };

	vec_for_each(step, &functions->steps) {
		struct node_identity node = { .key.function = step->function }, *known;

		if (key == CALLS_BY_LINE && step->source.line) {
			node.key.file = step->source.file;
			node.key.position = step->source.line;
		} else if (key != CALLS_BY_FUNCTION && step->frame != NO_FRAME) {
			node.key.position =
				functions->stacks->frames.v[step->frame].key.place.address;
		}
		known = hash_get(&nodes, node.key);
		vec_push(&paths->nodes, known - nodes.v);
	}
	vec_extend(&paths->bundle_of_node, nodes.nr);
	hash_free(&nodes);
}

void call_paths_init(struct call_paths *paths, const struct profile *profile,
		     const struct profile_event *event, const struct call_paths_config *config)
{
	struct functions_config naming = config->functions;
	u32_vec steps = { 0 };

	*paths = (struct call_paths){ 0 };
	naming.lines |= config->key != CALLS_BY_FUNCTION;
	stack_functions_init(&paths->functions, &profile->call_stacks, &naming);
	vec_for_each(tally, &event->stack_tallies)
		add_path(paths, tally, config->mark_cuts, &steps);
	number_nodes(paths, config->key);
	vec_free(&steps);
}

void call_paths_free(struct call_paths *paths)
{
	stack_functions_free(&paths->functions);
	vec_free(&paths->list);
	vec_free(&paths->nodes);
	vec_free(&paths->bundle_of_node);
	arena_free(&paths->arena);
}

void call_bundle_add(struct call_bundle *bundle, const struct call_paths *paths,
		     struct path_cursor cursor)
{
	const struct stack_tally *tally = paths->list.v[cursor.path].tally;

	bundle->samples += tally->samples;
	bundle->period += tally->period;
	vec_push(&bundle->cursors, cursor);
}

static s32 before_start(const struct call_path *path, enum call_direction direction)
{
	return direction == TO_CALLERS ? -1 : (s32)path->nr;
}

struct call_bundle call_bundle_of_all(const struct call_paths *paths, enum call_direction direction)
{
	struct call_bundle bundle = { 0 };

	for (u32 i = 0; i < paths->list.nr; i++)
		call_bundle_add(&bundle, paths,
				(struct path_cursor){ i,
						      before_start(&paths->list.v[i], direction) });
	return bundle;
}

/* False if the cursor has left its path. */
static bool advance(struct path_cursor *cursor, const struct call_paths *paths,
		    enum call_direction direction)
{
	cursor->at += direction;
	return (u32)cursor->at < paths->list.v[cursor->path].nr;
}

static u32 step_at(const struct call_paths *paths, struct path_cursor cursor)
{
	return paths->list.v[cursor.path].steps[cursor.at];
}

struct call_bundle call_bundle_of_function(const struct call_paths *paths, u32 function,
					   enum call_direction direction)
{
	struct call_bundle bundle = { 0 };

	for (u32 i = 0; i < paths->list.nr; i++) {
		struct path_cursor cursor = { i, before_start(&paths->list.v[i], direction) };

		while (advance(&cursor, paths, direction)) {
			if (call_paths_step(paths, cursor)->function != function)
				continue;
			bundle.step = step_at(paths, cursor);
			call_bundle_add(&bundle, paths, cursor);
			break;
		}
	}
	return bundle;
}

static int larger_first(const void *left, const void *right)
{
	const struct call_bundle *a = left, *b = right;

	return COMPARE(b->period, a->period) ?: COMPARE(a->step, b->step);
}

static void keep_large(call_bundle_vec *bundles, u64 least)
{
	size_t nr = 0;

	vec_for_each(bundle, bundles) {
		if (bundle->period >= least)
			bundles->v[nr++] = *bundle;
		else
			vec_free(&bundle->cursors);
	}
	bundles->nr = nr;
	vec_sort(bundles, larger_first);
}

struct call_split call_bundle_split(const struct call_bundle *bundle, struct call_paths *paths,
				    enum call_direction direction, u64 least)
{
	struct call_split split = { .ending_samples = bundle->samples,
				    .ending_period = bundle->period };

	vec_for_each(from, &bundle->cursors) {
		struct path_cursor cursor = *from;
		u32 step, *known;

		if (!advance(&cursor, paths, direction))
			continue;
		step = step_at(paths, cursor);
		known = &paths->bundle_of_node.v[paths->nodes.v[step]];
		if (!*known || !split.next.v) {
			vec_push(&split.next, { .step = step });
			*known = split.next.nr;
		}
		call_bundle_add(&split.next.v[*known - 1], paths, cursor);
	}
	vec_for_each(next, &split.next) {
		paths->bundle_of_node.v[paths->nodes.v[next->step]] = 0;
		split.ending_samples -= next->samples;
		split.ending_period -= next->period;
	}
	keep_large(&split.next, least);
	return split;
}

void call_split_free(struct call_split *split)
{
	vec_for_each(bundle, &split->next)
		vec_free(&bundle->cursors);
	vec_free(&split->next);
}
