/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An event's call stacks laid flat, from which callers and callees unfold on demand. */
#ifndef BRPERF_PROFILE_CALL_PATHS_H
#define BRPERF_PROFILE_CALL_PATHS_H

#include "util/profile/functions.h"
#include "util/profile/profile.h"

/* What makes two steps one node of a graph. */
enum call_key { CALLS_BY_FUNCTION, CALLS_BY_ADDRESS, CALLS_BY_LINE };

struct call_paths_config {
	struct functions_config functions;
	enum call_key key;
	bool mark_cuts; /* a cut stack ends in the step of FUNCTION_CUT */
};

/* One stack tally's steps, innermost first. */
struct call_path {
	const u32 *steps; /* indexes into stack_functions.steps */
	u32 nr;
	const struct stack_tally *tally;
};

struct call_paths {
	struct stack_functions functions;
	VEC(struct call_path) list;
	u64 cut_period;
	u32_vec nodes; /* by step: equal for those that the key makes one */

	struct arena arena;
	u32_vec bundle_of_node;
};

enum call_direction { TO_CALLEES = -1, TO_CALLERS = 1 };

/* A step of a path. It may also stand just outside, at -1 or at path->nr. */
struct path_cursor {
	u32 path;
	s32 at;
};

typedef VEC(struct path_cursor) path_cursor_vec;

/* A node of a graph: the paths that lead to it. Zeroed is empty. */
struct call_bundle {
	u32 step; /* stands for them all */
	u64 samples, period;
	path_cursor_vec cursors;
};

typedef VEC(struct call_bundle) call_bundle_vec;

/* The profile needs config.stack_tallies. */
void call_paths_init(struct call_paths *paths, const struct profile *profile,
		     const struct profile_event *event, const struct call_paths_config *config);
void call_paths_free(struct call_paths *paths);

static inline const struct stack_step *call_paths_step(const struct call_paths *paths,
						       struct path_cursor cursor)
{
	return &paths->functions.steps.v[paths->list.v[cursor.path].steps[cursor.at]];
}

void call_bundle_add(struct call_bundle *bundle, const struct call_paths *paths,
		     struct path_cursor cursor);
/* Every path, from outside: its first split gives where the paths begin. */
struct call_bundle call_bundle_of_all(const struct call_paths *paths,
				      enum call_direction direction);
/* The paths through @function, each at the first step in it that a walk in @direction meets. */
struct call_bundle call_bundle_of_function(const struct call_paths *paths, u32 function,
					   enum call_direction direction);

/* What the paths of a bundle do next. */
struct call_split {
	call_bundle_vec next; /* the largest first */
	u64 ending_samples, ending_period; /* of those that go no further */
};

/* It leaves out the bundles whose period is below @least. */
struct call_split call_bundle_split(const struct call_bundle *bundle, struct call_paths *paths,
				    enum call_direction direction, u64 least);
void call_split_free(struct call_split *split);

#endif
