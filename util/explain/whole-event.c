// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/whole-event.h"

#include "util/profile/code-reader.h"

#define LONGEST_TAIL 256 /* instructions */

struct arrivals {
	struct place key;
	u64 count;
	bool wanted;
};

static bool runs_into_system_call(const struct code_reader *code, u64 *at)
{
	struct insn insn;

	for (int i = 0; i < LONGEST_TAIL && code_decode(code, *at, &insn); i++) {
		if (insn.kind == INSN_SYSCALL || !insn_falls_through(&insn))
			return insn.kind == INSN_SYSCALL;
		*at += insn.length;
	}
	return false;
}

static int compare_ranges(const void *left, const void *right)
{
	return range_order(left, right);
}

/* A thread's last instructions end in no branch, so true counts have their way in, but no range. */
static void add_tails(struct profile_event *wide, const struct profile *profile)
{
	HASH(struct arrivals) targets = { 0 };

	vec_for_each(edge, &wide->edges) {
		struct arrivals *target = hash_get(&targets, edge->key.to);

		target->count += edge->count;
		target->wanted |= !edge->filtered_out;
	}
	vec_for_each(range, &wide->ranges) {
		struct arrivals *target = hash_find(&targets,
						    { range->key.binary, range->key.start });

		if (!target)
			continue;
		target->count -= MIN(target->count, range->stats.count);
		target->wanted &= !range->filtered_out;
	}
	vec_for_each(target, &targets) {
		const struct code_reader code = code_reader_of(profile, wide, target->key.binary);
		u64 end = target->key.address;

		if (target->count && runs_into_system_call(&code, &end))
			vec_push(&wide->ranges,
				 { { code.binary, target->key.address, end },
				   { .count = target->count, .executions = (double)target->count },
				   !target->wanted });
	}
	vec_sort(&wide->ranges, compare_ranges);
	hash_free(&targets);
}

void event_widen(struct profile_event *wide, const struct profile *profile,
		 const struct profile_event *event)
{
	size_t next = 0;

	*wide = *event;
	memset(&wide->ranges, 0, sizeof(wide->ranges));
	vec_for_each(range, &event->unsampled) {
		if (!event_counts_whole_run(event) || range->stats.executions <= 0)
			continue;
		while (next < event->ranges.nr &&
		       range_order(&event->ranges.v[next].key, &range->key) < 0)
			vec_push(&wide->ranges, event->ranges.v[next++]);
		vec_push(&wide->ranges, *range);
	}
	while (next < event->ranges.nr)
		vec_push(&wide->ranges, event->ranges.v[next++]);
	if (event->exact)
		add_tails(wide, profile);
}
