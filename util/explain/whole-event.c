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

/* The ranges that end in one function. Without symbols, a binary is one function. */
struct function_ranges {
	const struct range *sampled, *sampled_end, *unsampled, *unsampled_end;
};

static const struct range *end_of_function(const struct range *range, const struct range *end,
					   struct binary *binary, const struct symbol *symbol)
{
	while (range < end && range->key.binary == binary &&
	       (symbol ? range->key.end < symbol->end : !place_symbol(range_end(&range->key))))
		range++;
	return range;
}

/* @function is zeroed at first. */
static bool next_function(const struct profile_event *event, struct function_ranges *function)
{
	const struct range *sampled = function->sampled_end ?: event->ranges.v;
	const struct range *unsampled = function->unsampled_end ?: event->unsampled.v;
	size_t nr_sampled = event->ranges.nr - (sampled - event->ranges.v);
	size_t nr_unsampled = event->unsampled.nr - (unsampled - event->unsampled.v);
	const struct symbol *symbol;
	const struct range *first;

	if (!nr_sampled && !nr_unsampled)
		return false;
	first = !nr_unsampled || (nr_sampled && range_order(&sampled->key, &unsampled->key) < 0) ?
			sampled :
			unsampled;
	symbol = place_symbol(range_end(&first->key));
	*function = (struct function_ranges){ sampled, sampled, unsampled, unsampled };
	if (nr_sampled)
		function->sampled_end = end_of_function(sampled + (first == sampled),
							sampled + nr_sampled, first->key.binary,
							symbol);
	if (nr_unsampled)
		function->unsampled_end = end_of_function(unsampled + (first == unsampled),
							  unsampled + nr_unsampled,
							  first->key.binary, symbol);
	return true;
}

static void add_function(struct profile_event *wide, struct function_ranges function)
{
	for (; function.unsampled != function.unsampled_end; function.unsampled++) {
		if (!is_counted(wide, function.unsampled))
			continue;
		while (function.sampled != function.sampled_end &&
		       range_order(&function.sampled->key, &function.unsampled->key) < 0)
			vec_push(&wide->ranges, *function.sampled++);
		vec_push(&wide->ranges, *function.unsampled);
	}
	while (function.sampled != function.sampled_end)
		vec_push(&wide->ranges, *function.sampled++);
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

	for (; function.sampled != function.sampled_end; function.sampled++)
		add_heat(&heat, event, function.sampled);
	for (; function.unsampled != function.unsampled_end; function.unsampled++) {
		if (is_counted(event, function.unsampled))
			add_heat(&heat, event, function.unsampled);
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
		add_function(wide, function);
	}
	if (event->exact && !least_share)
		add_tails(wide, profile);
	return least_share && total > 0 ? kept / total : 1;
}
