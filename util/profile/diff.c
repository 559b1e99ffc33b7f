// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/diff.h"

#include "util/profile/diff-names.h"
#include "util/profile/diff-steps.h"

/* Where the kernel puts the stack changes the path through the C library's string functions. */
#define LAYOUT_JITTER 500
#define MOST_JITTER_PART 0.001

const char *const metric_names[] = { "time", "instructions", "branches", NULL };

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_NOISE] = "noise",
		[VERDICT_SAME] = "same",
		[VERDICT_SLOWER] = "slower",
		[VERDICT_FASTER] = "faster",
		[VERDICT_MORE] = "more",
		[VERDICT_FEWER] = "less",
		[VERDICT_MORE_OFTEN] = "more-often",
		[VERDICT_LESS_OFTEN] = "less-often",
		[VERDICT_NEW] = "new",
		[VERDICT_VANISHED] = "vanished",
		[VERDICT_MOVED] = "moved",
	};

	return names[verdict];
}

struct profile_config diff_profile_config(struct diff_side *side)
{
	return (struct profile_config){
		.ranges = true,
		.executions = true,
		.costs = true,
		.merge_events = true,
		.runs = &side->runs,
		.visit_stack = scatters_add,
		.visit_context = &side->scatters,
	};
}

/* What all of a side's runs tell. */
struct knowledge {
	bool ns, cycles, counts;
};

static struct knowledge knowledge_of(const struct diff_side *side)
{
	struct knowledge known = { true, true, true };

	vec_for_each(run, &side->runs.list) {
		known.ns &= run->user_ns + run->kernel_ns > 0;
		known.cycles &= run->cycles > 0;
		known.counts &= run->instructions > 0;
	}
	return known;
}

/* Stacks without cycles cannot divide a time, even one that is known. */
static bool is_timeless(const struct diff_side *side)
{
	return side->event->time_source == TIME_UNKNOWN && !side->event->exact &&
	       side->event->stacks;
}

static void choose_unit(struct diff *diff)
{
	struct knowledge old = knowledge_of(&diff->sides[OLD]);
	struct knowledge new = knowledge_of(&diff->sides[NEW]);

	diff->counted = old.counts && new.counts;
	if (is_timeless(&diff->sides[OLD]) || is_timeless(&diff->sides[NEW]))
		diff->unit = UNIT_PASSES;
	else
		diff->unit = old.ns && new.ns ? UNIT_NS : UNIT_CYCLES;
	diff->shares = diff->config.shares || diff->unit == UNIT_PASSES ||
		       (diff->unit == UNIT_CYCLES && !(old.cycles && new.cycles) &&
			diff->config.metric == METRIC_TIME);
}

static void sum_side(const struct diff *diff, struct diff_side *side)
{
	const struct profile_event *event = side->event;

	vec_for_each(run, &side->runs.list) {
		side->amounts[METRIC_TIME] += diff->unit == UNIT_NS ?
						      run->user_ns + run->kernel_ns :
						      run->cycles;
		side->amounts[METRIC_INSTRUCTIONS] += run->instructions;
		side->amounts[METRIC_BRANCHES] += run->branches;
		side->wall_ns += run->wall_ns / (double)side->runs.list.nr;
	}
	for (int metric = 0; metric < NR_METRICS; metric++)
		side->amounts[metric] /= (double)side->runs.list.nr;
	if (diff->shares && (diff->unit == UNIT_PASSES || side->amounts[METRIC_TIME] <= 0))
		side->amounts[METRIC_TIME] = 1;
	side->samples = (double)(event->run.is_known ? event->run.timer_samples :
				 event->stacks	     ? event->stacks :
						       event->samples);
}

/* The one with the stacks, or else with the time. */
static const struct profile_event *event_to_compare(const struct profile *profile)
{
	vec_for_each(event, &profile->events) {
		if (event_has_stacks(*event) || (*event)->time_source != TIME_UNKNOWN)
			return *event;
	}
	return NULL;
}

static int open_side(struct diff_side *side, enum side index, struct error *err)
{
	side->event = event_to_compare(side->profile);
	if (!side->event) {
		error_format(err, "the %s recording has neither branch stacks nor samples of time",
			     index == OLD ? "old" : "new");
		return error_add_remedy(err, "record a longer run with 'brperf record -- COMMAND'");
	}
	blocks_build(&side->blocks, side->profile, side->event, BLOCKS_BRANCH);
	blocks_add_unsampled(&side->blocks, side->profile);
	return 0;
}

int diff_compare(struct diff *diff, const struct diff_config *config, struct error *err)
{
	diff->config = *config;
	diff->by_cycles = true;
	for (int side = 0; side < NR_SIDES; side++) {
		if (open_side(&diff->sides[side], side, err) < 0)
			return -1;
		diff->by_cycles &= diff->sides[side].event->cycles_source != CYCLES_NONE;
	}
	choose_unit(diff);
	if (config->metric != METRIC_TIME && !diff->counted) {
		error_format(err, "--metric %s needs true counts of whole runs on both sides",
			     metric_names[config->metric]);
		return error_add_remedy(
			err, "record with --exact, and filter by nothing but --dsos and --symbols");
	}
	for (int side = 0; side < NR_SIDES; side++)
		sum_side(diff, &diff->sides[side]);
	diff->namer = namer_new(diff);
	diff_sum_functions(diff);
	diff_match_blocks(diff);
	diff_judge_functions(diff);
	diff_judge_blocks(diff);
	return 0;
}

bool diff_regressed(const struct diff *diff, double fraction)
{
	const struct change *total = &diff->totals[diff->config.metric];

	if (diff->config.metric != METRIC_TIME)
		fraction = MAX(fraction,
			       MIN(LAYOUT_JITTER / total->amounts[OLD], MOST_JITTER_PART));
	return total->change > fraction && total->low > 0;
}

void diff_free(struct diff *diff)
{
	for (int i = 0; i < NR_SIDES; i++) {
		blocks_free(&diff->sides[i].blocks);
		runs_free(&diff->sides[i].runs);
		scatters_free(&diff->sides[i].scatters);
	}
	vec_for_each(function, &diff->functions)
		vec_free(&(*function)->pairs);
	vec_free(&diff->functions);
	vec_free(&diff->pairs);
	namer_free(diff->namer);
	arena_free(&diff->arena);
}
