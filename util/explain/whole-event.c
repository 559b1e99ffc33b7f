// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/whole-event.h"

#include "util/profile/code-reader.h"

#define LEAST_HOT 0.001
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

static double weight_of(const struct profile_event *event, const struct pass_stats *stats)
{
	if (event_counts_whole_run(event))
		return stats->run_cycles;
	return event->cycles_source == CYCLES_NONE ? (double)stats->count : stats->cycles;
}

/* Without symbols, a binary is one function. */
static bool is_in_function(const struct range *range, struct binary *binary,
			   const struct symbol *symbol)
{
	return range->key.binary == binary &&
	       (symbol ? range->key.end < symbol->end : !place_symbol(range_end(&range->key)));
}

double event_drop_cold_functions(struct profile_event *wide)
{
	struct range *ranges = wide->ranges.v;
	double total = 0, kept = 0;
	size_t nr = wide->ranges.nr;

	vec_for_each(range, &wide->ranges)
		total += weight_of(wide, &range->stats);
	wide->ranges.nr = 0;
	for (size_t first = 0, end; first < nr; first = end) {
		const struct symbol *symbol = place_symbol(range_end(&ranges[first].key));
		double weight = 0, passes = 0;

		for (end = first;
		     end == first ||
		     (end < nr && is_in_function(&ranges[end], ranges[first].key.binary, symbol));
		     end++) {
			weight += ranges[end].filtered_out ? 0 :
							     weight_of(wide, &ranges[end].stats);
			passes += (double)ranges[end].stats.count;
		}
		if (weight < LEAST_HOT * total && passes < LEAST_HOT * (double)wide->total.count)
			continue;
		memmove(ranges + wide->ranges.nr, ranges + first, (end - first) * sizeof(*ranges));
		wide->ranges.nr += end - first;
		kept += weight;
	}
	return total > 0 ? kept / total : 1;
}
