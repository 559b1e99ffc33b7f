// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/call-tree.h"

#include "util/base/sort.h"

static struct call_node *root_of(struct call_tree *tree)
{
	return likely(tree->nodes.nr) ? tree->nodes.v :
					hash_get(&tree->nodes, { CALL_TREE_ROOT, UINT32_MAX });
}

u32 call_tree_child(struct call_tree *tree, u32 parent, u32 function)
{
	const struct call_node *child;

	root_of(tree);
	child = hash_get(&tree->nodes, { parent, function });
	return child - tree->nodes.v;
}

void call_tree_count(struct call_tree *tree, u32 node, u64 samples, u64 period)
{
	struct call_node *end = root_of(tree) + node;

	end->self_samples += samples;
	end->self += period;
}

u32 call_tree_add_stack(struct call_tree *tree, struct stack_functions *functions, u32 stack,
			bool inverted, u64 samples, u64 period)
{
	u32_vec *path = &tree->path;
	u32 node = CALL_TREE_ROOT;

	if (stack_functions_of_stack(functions, stack, path) == STACK_CUT_ROOT)
		vec_push(path, FUNCTION_CUT);
	for (size_t i = 0; i < path->nr; i++)
		node = call_tree_child(tree, node, path->v[inverted ? i : path->nr - 1 - i]);
	call_tree_count(tree, node, samples, period);
	return node;
}

static u64 total_of(const void *index, void *nodes)
{
	return ((const struct call_node *)nodes)[*(const u32 *)index].total;
}

void call_tree_finish(struct call_tree *tree)
{
	struct call_node *nodes = root_of(tree);
	u32_vec order = { 0 };

	for (u32 i = tree->nodes.nr; i--;) {
		nodes[i].total += nodes[i].self;
		nodes[i].samples += nodes[i].self_samples;
		if (i == CALL_TREE_ROOT)
			break;
		nodes[nodes[i].key.parent].total += nodes[i].total;
		nodes[nodes[i].key.parent].samples += nodes[i].samples;
		vec_push(&order, i);
	}
	/* Each goes in front of the smaller ones, and among equals the older in front. */
	vec_sort_by_key(&order, .key = total_of, .context = nodes);
	vec_for_each(index, &order) {
		struct call_node *parent = &nodes[nodes[*index].key.parent];

		nodes[*index].next_sibling = parent->first_child;
		parent->first_child = *index;
	}
	vec_free(&order);
	vec_free(&tree->path);
}

void call_tree_free(struct call_tree *tree)
{
	hash_free(&tree->nodes);
	vec_free(&tree->path);
}
