// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/callers.h"
#include "util/profile/recordings.h"

#define MUCH 30 /* percent of the time */

static void add_waits(struct caller_table *callers, struct call_stacks *stacks,
		      const struct profile *profile, const struct facts *facts)
{
	struct binary **binaries = xcalloc(facts->objects.nr + 1, sizeof(struct binary *));
	u32_vec stack_of = { 0 };

	vec_for_each(link, &profile->recordings->links) {
		if (link->facts == facts)
			binaries[link->object] = link->binary;
	}
	vec_push(&stack_of, STACK_ROOT);
	vec_for_each(wait, &facts->waits) {
		struct binary *binary = binaries[wait->object];
		struct place place = { binary, binary ? binary_address(binary, wait->offset) : 0 };
		u32 frame = call_stacks_frame(stacks, (struct stack_frame_key){ .place = place });

		vec_push(&stack_of, call_stacks_push(stacks, stack_of.v[wait->caller], frame));
		if (wait->ns)
			callers_add(callers, *vec_last(&stack_of), (double)wait->ns);
	}
	callers->weight = MAX(callers->weight, (double)facts->asleep_ns);
	vec_free(&stack_of);
	free(binaries);
}

void find_waiting(struct inquiry *inquiry)
{
	const struct profile *profile = inquiry->code.profile;
	const struct explanation *explanation = inquiry->explanation;
	double asleep = explanation->asleep_share;
	struct call_stacks stacks = { 0 };
	struct caller_table callers = { .stacks = &stacks };
	struct finding *finding;

	if (asleep < MUCH)
		return;
	call_stacks_init(&stacks);
	if (profile->events.v[0]->header->facts)
		add_waits(&callers, &stacks, profile, profile->events.v[0]->header->facts);
	finding = finding_add(inquiry, callers_first(&callers), asleep, BASIS_MEASURED);
	if (finding) {
		finding->summary = "The program is asleep for much of the time";
		callers_list(inquiry, &callers,
			     add_evidence(inquiry, finding, BASIS_MEASURED,
					  "no thread ran, or was ready to, for %.2f s%s",
					  explanation->seconds * asleep / 100,
					  callers.sites.nr ? "; it slept in these calls:" : ""));
		advise(finding,
		       "Wait for the event itself, and not for a fixed time; or batch the requests",
		       "Overlap the waits with work or with each other, by threads or asynchronous I/O");
	}
	callers_free(&callers);
	call_stacks_free(&stacks);
}
