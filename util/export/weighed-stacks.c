// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/weighed-stacks.h"

#include <math.h>

void weighed_stacks_configure(struct profile_config *config)
{
	config->ranges = config->hits = config->stack_tallies = true;
	config->costs = config->executions = config->merge_pmus = true;
	config->tally_fields |= TALLY_COMM;
}

static int rank_of(const struct profile_event *event)
{
	return 2 * event_has_stacks(event) + (event->time_source != TIME_UNKNOWN);
}

const struct profile_event *main_event(const struct profile *profile)
{
	const struct profile_event *best = profile->events.nr ? profile->events.v[0] :
								profile->timer;

	vec_for_each(event, &profile->events) {
		if (rank_of(*event) > rank_of(best))
			best = *event;
	}
	return best;
}

static void note_other_events(struct profile *profile, const struct profile_event *used)
{
	vec_for_each(event, &profile->events) {
		const struct event *leader = (*event)->event->leader;

		if ((*event)->samples && strcmp(leader->name, used->event->leader->name) != 0 &&
		    leader != main_event(profile)->event->leader)
			notes_add(&profile->notes,
				  "event '%s' is left out; 'brperf report' shows it",
				  (*event)->event->name);
	}
}

bool weighed_stacks_want(const struct weighed_stacks *stacks, u32 stack)
{
	struct place top = stack_top(&stacks->profile->call_stacks, stack)->place;
	size_t nr;
	const struct hit *hit = profile_hits_in(stacks->event, top.binary, top.address,
						top.address + 1, &nr);

	return !nr || !hit->filtered_out;
}

static void take_samples(struct weighed_stacks *stacks, const struct profile_event *event)
{
	stacks->event = event;
	stacks->unit = event_is_clock(event->event)	      ? UNIT_NANOSECONDS :
		       event == profile_time(stacks->profile) ? "cycles" :
								event->event->name;
	stacks->origin =
		arena_printf(&stacks->arena, "%" PRIu64 " samples of %s%s", event->samples,
			     event == stacks->profile->timer ? "the timer" : event->event->name,
			     stacks->profile->call_stacks.has_callers ? "" : ", without callers");
	vec_for_each(tally, &event->stack_tallies) {
		if (weighed_stacks_want(stacks, tally->key.stack))
			vec_push(&stacks->list, *tally);
	}
}

static void take_costs(struct weighed_stacks *stacks, const struct profile_event *event)
{
	struct call_stacks *all = &stacks->profile->call_stacks;
	bool in_time = false;
	double exact = 0;
	u64 rounded = 0;

	vec_for_each(tally, &event->costs)
		in_time |= tally->cost.ns > 0;
	stacks->unit = in_time ? UNIT_NANOSECONDS : "cycles";
	stacks->origin = "estimated from the branch stacks, without callers";
	vec_for_each(tally, &event->costs) {
		const struct stack_frame_key frame = { .place = range_end(&tally->key.code) };
		u64 period;

		if (tally->filtered_out)
			continue;
		exact += in_time ? tally->cost.ns : tally->cost.cycles;
		period = (u64)round(exact) - rounded;
		rounded += period;
		if (period)
			vec_push(&stacks->list,
				 { { tally->key.comm, tally->key.thread, tally->key.cpu,
				     call_stacks_push(all, STACK_ROOT,
						      call_stacks_frame(all, frame)) },
				   (u64)ceil(tally->cost.samples),
				   period });
	}
}

void weighed_stacks_build(struct weighed_stacks *stacks, struct profile *profile)
{
	const struct profile_event *time = profile_time(profile), *other = main_event(profile);

	*stacks = (struct weighed_stacks){ .profile = profile };
	if (time)
		take_samples(stacks, time);
	else if (other->time_source != TIME_UNKNOWN)
		take_costs(stacks, other);
	else
		take_samples(stacks, other);
	note_other_events(profile, time ?: other);
}

void weighed_stacks_free(struct weighed_stacks *stacks)
{
	vec_free(&stacks->list);
	arena_free(&stacks->arena);
}
