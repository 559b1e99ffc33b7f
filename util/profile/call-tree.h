/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call stacks merged into a tree of functions: for call graphs and flame graphs. */
#ifndef BRPERF_PROFILE_CALL_TREE_H
#define BRPERF_PROFILE_CALL_TREE_H

#include "util/profile/functions.h"

/* An index into call_tree.nodes. It has no function, so as a child or sibling it means none. */
#define CALL_TREE_ROOT 0

struct call_node {
	struct call_node_key {
		u32 parent; /* it has a lower index */
		u32 function; /* an index into stack_functions.all */
	} key;
	u32 first_child, next_sibling; /* the largest first */
	u64 self, self_samples; /* of the paths that end here */
	u64 total, samples; /* with all that is below */
};

/*
 * Zeroed is empty. Add paths or stacks, call call_tree_finish(), and then only look. A tree for a
 * span of time is made of the timeline's samples, and one for the whole run of the stack tallies.
 */
struct call_tree {
	HASH(struct call_node) nodes;
	u32_vec path;
};

/* The child of @parent for @function, which is added if it is new. */
u32 call_tree_child(struct call_tree *tree, u32 parent, u32 function);
/* Counts a path that ends at @node. */
void call_tree_count(struct call_tree *tree, u32 node, u64 samples, u64 period);
/*
 * Adds a stack from the thread's start down, or if @inverted from its top up. The outermost
 * function of a cut one is FUNCTION_CUT. Gives the node at which it ends.
 */
u32 call_tree_add_stack(struct call_tree *tree, struct stack_functions *functions, u32 stack,
			bool inverted, u64 samples, u64 period);
void call_tree_finish(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

#endif
