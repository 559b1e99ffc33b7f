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

static bool is_counted(const struct profile_event *event, const struct range *unsampled)
{
	return event_counts_whole_run(event) && unsampled->stats.executions > 0;
}

/* The ranges that end in one function, by their numbers. Without symbols, a binary is one. */
struct function_ranges {
	size_t sampled, sampled_end, unsampled, unsampled_end;
};

static size_t end_of_function(const struct range *ranges, size_t nr, size_t at, struct place first)
{
	const struct symbol *symbol = place_symbol(first);

	while (at < nr && ranges[at].key.binary == first.binary &&
	       (ranges[at].key.end == first.address ||
		(symbol ? ranges[at].key.end < symbol->end :
			  !place_symbol(range_end(&ranges[at].key)))))
		at++;
	return at;
}

/* @function is zeroed at first. */
static bool next_function(const struct profile_event *event, struct function_ranges *function)
{
	size_t sampled = function->sampled_end, unsampled = function->unsampled_end;
	bool has_sampled = sampled < event->ranges.nr,
	     has_unsampled = unsampled < event->unsampled.nr;
	struct place first = { 0 };

	if (has_sampled)
		first = range_end(&event->ranges.v[sampled].key);
	if (has_unsampled &&
	    (!has_sampled || place_order(range_end(&event->unsampled.v[unsampled].key), first) < 0))
		first = range_end(&event->unsampled.v[unsampled].key);
	*function = (struct function_ranges){
		sampled, end_of_function(event->ranges.v, event->ranges.nr, sampled, first),
		unsampled,
		end_of_function(event->unsampled.v, event->unsampled.nr, unsampled, first)
	};
	return has_sampled || has_unsampled;
}

static void add_function(struct profile_event *wide, const struct profile_event *event,
			 struct function_ranges function)
{
	for (size_t i = function.unsampled; i < function.unsampled_end; i++) {
		const struct range *range = &event->unsampled.v[i];

		if (!is_counted(event, range))
			continue;
		while (function.sampled < function.sampled_end &&
		       range_order(&event->ranges.v[function.sampled].key, &range->key) < 0)
			vec_push(&wide->ranges, event->ranges.v[function.sampled++]);
		vec_push(&wide->ranges, *range);
	}
	while (function.sampled < function.sampled_end)
		vec_push(&wide->ranges, event->ranges.v[function.sampled++]);
}

static double weight_of(const struct profile_event *event, const struct pass_stats *stats)
{
	if (event_counts_whole_run(event))
		return stats->run_cycles;
	return event->cycles_source == CYCLES_NONE ? (double)stats->count : stats->cycles;
}

struct heat {
	double weight, listed_weight, passes;
};

static void add_heat(struct heat *heat, const struct profile_event *event,
		     const struct range *range)
{
	heat->weight += weight_of(event, &range->stats);
	heat->listed_weight += range->filtered_out ? 0 : weight_of(event, &range->stats);
	heat->passes += (double)range->stats.count;
}

static struct heat heat_of(const struct profile_event *event, struct function_ranges function)
{
	struct heat heat = { 0 };

	for (size_t i = function.sampled; i < function.sampled_end; i++)
		add_heat(&heat, event, &event->ranges.v[i]);
	for (size_t i = function.unsampled; i < function.unsampled_end; i++) {
		if (is_counted(event, &event->unsampled.v[i]))
			add_heat(&heat, event, &event->unsampled.v[i]);
	}
	return heat;
}

double event_widen(struct profile_event *wide, const struct profile *profile,
		   const struct profile_event *event, double least_share)
{
	double total = 0, kept = 0;

	*wide = *event;
	memset(&wide->ranges, 0, sizeof(wide->ranges));
	for (struct function_ranges function = { 0 }; next_function(event, &function);) {
		struct heat heat = heat_of(event, function);

		total += heat.weight;
		if (heat.listed_weight < least_share * weight_of(event, &event->total) &&
		    heat.passes < least_share * (double)event->total.count)
			continue;
		kept += heat.listed_weight;
		add_function(wide, event, function);
	}
	/* A tail runs once, so it is never hot. */
	if (event->exact && !least_share)
		add_tails(wide, profile);
	return least_share && total > 0 ? kept / total : 1;
}
