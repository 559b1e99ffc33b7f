// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/decode/contexts.h"

static u32 enter(struct path_contexts *contexts, u32 outer, u64 return_address)
{
	const struct open_call *call = hash_get(&contexts->calls, { outer, return_address });

	return call - contexts->calls.v;
}

/* After a longjmp or an exception it closes several calls. A switch of stacks finds none. */
static u32 return_to(const struct path_contexts *contexts, u32 context, u64 address)
{
	while (context >= NR_CONTEXT_ROOTS) {
		const struct open_call *call = &contexts->calls.v[context];

		context = call->key.outer;
		if (call->key.return_address == address)
			return context;
	}
	return CONTEXT_CUT_ROOT;
}

static u32 follow_branch(struct path_contexts *contexts, u32 context, const struct path_step *step)
{
	if (!step->edge)
		return CONTEXT_CUT_ROOT;
	if (step->edge->type == PERF_BR_CALL || step->edge->type == PERF_BR_IND_CALL)
		return enter(contexts, context, step->from + step->edge->branch_size);
	return step->edge->type == PERF_BR_RET ? return_to(contexts, context, step->to) : context;
}

void path_contexts_follow(struct path_contexts *contexts, const struct path *path,
			  struct callers at_start)
{
	u32 context = at_start.cut ? CONTEXT_CUT_ROOT : CONTEXT_ROOT;

	hash_clear(&contexts->calls);
	contexts->after.nr = 0;
	if (!at_start.addresses || !path->branches.nr)
		return;
	for (u32 root = 0; root < NR_CONTEXT_ROOTS; root++)
		enter(contexts, UINT32_MAX, root);
	for (u32 i = at_start.nr; i--;)
		context = enter(contexts, context, at_start.addresses[i]);
	if (path->opening.return_address)
		context = enter(contexts, context, path->opening.return_address);
	else if (path->opening.returns)
		context = return_to(contexts, context, path_step_of(path, path->branches.v)->start);
	vec_reserve(&contexts->after, path->branches.nr);
	vec_for_each(branch, &path->branches) {
		context = follow_branch(contexts, context, path_step_of(path, branch));
		contexts->after.v[contexts->after.nr++] = context;
	}
}

void path_contexts_free(struct path_contexts *contexts)
{
	hash_free(&contexts->calls);
	vec_free(&contexts->after);
}

struct callers context_callers(const struct open_call *calls, u32 context, u64_vec *room)
{
	vec_reserve(room, MAX_CALLERS);
	for (room->nr = 0; context >= NR_CONTEXT_ROOTS && room->nr < MAX_CALLERS;
	     context = calls[context].key.outer)
		room->v[room->nr++] = calls[context].key.return_address;
	return (struct callers){ room->v, room->nr, context != CONTEXT_ROOT };
}
