// SPDX-License-Identifier: GPL-2.0-or-later
/* The time in the functions that each loop calls, from the samples' call stacks. */
#include "util/profile/loops.h"

/* A caller's place is the last byte of its call, but a block ends at the first. */
static u32 loop_at(const struct loops *loops, struct place place)
{
	u32 node = NO_NODE;

	for (int back = 0; back < INSN_MAX_LENGTH && node == NO_NODE; back++, place.address--)
		node = flow_node_at(&loops->flow, place);

	return node == NO_NODE ? NO_LOOP : loops->innermost[node];
}

/* @counted has, for each loop, the last tally that it has had: recursion counts once. */
static void charge_nest(struct loops *loops, u32 loop, const struct stack_tally **counted,
			const struct stack_tally *tally, double share)
{
	for (; loop != NO_LOOP && counted[loop] != tally; loop = loops->list.v[loop].parent) {
		counted[loop] = tally;
		loops->list.v[loop].share_of_calls += share;
	}
}

bool loops_time_calls(struct loops *loops)
{
	const struct profile *profile = loops->flow.profile;
	const struct call_stacks *stacks = &profile->call_stacks;
	const struct profile_event *time = profile_time(profile);
	const struct stack_tally **counted;
	u32 *by_frame;

	if (!time || !time->period || !stacks->has_callers || !loops->list.nr)
		return false;
	counted = xcalloc(loops->list.nr, sizeof(void *));
	by_frame = xcalloc(stacks->frames.nr + 1, sizeof(*by_frame));
	for (size_t i = 0; i < stacks->frames.nr; i++)
		by_frame[i] = loop_at(loops, stacks->frames.v[i].key.place);
	vec_for_each(tally, &time->stack_tallies) {
		/* The sample's own address is in its loops' figures already. */
		double share = 0;

		for (u32 stack = tally->key.stack; !stack_is_root(stack);
		     stack = stack_callers(stacks, stack)) {
			charge_nest(loops, by_frame[stacks->nodes.v[stack].key.frame], counted,
				    tally, share);
			share = percent_of((double)tally->period, (double)time->period);
		}
	}
	free((void *)counted);
	free(by_frame);
	return true;
}
