// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/decode/in-function.h"

/* After a call that never returns, the return address is already another function's. */
static bool made_call(struct function_finder *function, const struct code_map *map,
		      u64 return_address)
{
	return function_holds(function, map, return_address - 1);
}

bool sample_is_in_function(struct function_finder *function, const struct code_map *map, u64 pc,
			   struct callers callers)
{
	bool is_inside = function_holds(function, map, pc);

	for (u32 i = 0; i < callers.nr && !is_inside; i++)
		is_inside = made_call(function, map, callers.addresses[i]);
	function->was_entered |= is_inside;
	function->nr_samples++;
	function->nr_undecided += !is_inside && (callers.cut || !callers.addresses);
	return is_inside;
}

void path_mark_outside(struct path *path, const struct path_contexts *contexts,
		       struct function_finder *function, const struct code_map *map, double weight)
{
	bool *is_below = xcalloc(contexts->calls.nr + NR_CONTEXT_ROOTS, sizeof(*is_below));

	/* A context is newer than the one that made its call. */
	for (size_t i = NR_CONTEXT_ROOTS; i < contexts->calls.nr; i++) {
		const struct open_call *call = &contexts->calls.v[i];

		is_below[i] = is_below[call->key.outer] ||
			      made_call(function, map, call->key.return_address);
	}
	for (size_t i = MAX(path->warm_up, 1); i < path->branches.nr; i++) {
		struct taken_branch *branch = &path->branches.v[i];
		const struct path_step *step = path_step_of(path, branch);
		u32 before = contexts->after.nr ? contexts->after.v[i - 1] : CONTEXT_CUT_ROOT;

		branch->is_outside = !is_below[before] &&
				     !function_holds(function, map, step->from);
		function->was_entered |= !branch->is_outside;
		if (step->edge) {
			step->edge->logged += (float)weight;
			step->edge->logged_outside += branch->is_outside ? (float)weight : 0;
		}
	}
	path->branches.v->is_outside = true;
	free(is_below);
}
