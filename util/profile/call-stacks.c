// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/call-stacks.h"

void call_stacks_init(struct call_stacks *stacks)
{
	*stacks = (struct call_stacks){ 0 };
	for (u32 root = 0; root < NR_STACK_ROOTS; root++)
		call_stacks_push(stacks, root, NO_FRAME);
}

u32 call_stacks_frame(struct call_stacks *stacks, struct stack_frame_key frame)
{
	const struct stack_frame *entry = hash_get(&stacks->frames, frame);

	return entry - stacks->frames.v;
}

u32 call_stacks_push(struct call_stacks *stacks, u32 callers, u32 frame)
{
	const struct stack_node *node = hash_get(&stacks->nodes, { callers, frame });

	return node - stacks->nodes.v;
}

bool stack_is_cut(const struct call_stacks *stacks, u32 stack)
{
	while (!stack_is_root(stack))
		stack = stack_callers(stacks, stack);
	return stack == STACK_CUT_ROOT;
}

void call_stacks_free(struct call_stacks *stacks)
{
	hash_free(&stacks->frames);
	hash_free(&stacks->nodes);
}
