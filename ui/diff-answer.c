// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/diff-answer.h"

#include <math.h>

#include "ui/format.h"

#define FEW_SAMPLES 100
#define WIDE_SPREAD 0.05
#define NOTABLE_CLOCK_CHANGE 0.03

void format_change(struct out *out, double fraction, unsigned int decimals)
{
	if (fabs(100 * fraction) * pow(10, decimals) >= 0.5)
		out_char(out, fraction < 0 ? '-' : '+');
	format_fixed(out, fabs(100 * fraction), decimals);
	out_char(out, '%');
}

void format_amount(struct out *out, const struct diff *diff, enum metric metric, double amount)
{
	if (diff->shares)
		format_percent(out, 100 * amount);
	else if (metric == METRIC_TIME && diff->unit == UNIT_NS)
		format_duration(out, amount);
	else
		format_scaled(out, amount);
}

static void add_line(struct diff_answer *answer, string_vec *lines, struct out *text)
{
	vec_push(lines, arena_strdup(&answer->arena, out_string(text)));
	out_free(text);
}

#define add_remark(answer, ...) \
	vec_push(&(answer)->remarks, arena_printf(&(answer)->arena, __VA_ARGS__))

static const char *title_of(const struct diff *diff, enum metric metric)
{
	if (metric != METRIC_TIME)
		return metric == METRIC_INSTRUCTIONS ? "Instructions" : "Branches";
	return diff->unit == UNIT_NS	 ? "CPU time" :
	       diff->unit == UNIT_CYCLES ? "Cycles" :
					   "Taken branches";
}

static const char *conclusion_of(const struct change *total, enum metric metric)
{
	if (!change_is_real(total))
		return total->low < total->high ? "within the noise" : "the same";
	if (metric == METRIC_TIME)
		return total->change > 0 ? "slower" : "faster";
	return total->change > 0 ? "more" : "fewer";
}

static void add_total(struct diff_answer *answer, const struct diff *diff, enum metric metric)
{
	const struct change *total = &diff->totals[metric];
	unsigned int decimals = metric == METRIC_TIME ? 1 : 2;
	struct out text = { 0 };

	out_printf(&text, "%s: ", title_of(diff, metric));
	if (total->amounts[OLD] > 0) {
		format_change(&text, total->change, decimals);
		out_printf(&text, ", %s (", conclusion_of(total, metric));
		if (total->low < total->high) {
			format_change(&text, total->low, decimals);
			out_str(&text, " to ");
			format_change(&text, total->high, decimals);
			if (metric == METRIC_TIME && diff_assumes_spread(diff))
				out_str(&text, " by an assumed spread");
			else
				out_printf(&text, " at %g%% confidence",
					   100 * diff->config.confidence);
		} else {
			out_str(&text, "exact");
		}
		out_str(&text, "); ");
	}
	for (int side = 0; side < NR_SIDES; side++) {
		out_str(&text, side == NEW ? " -> " : "");
		if (metric == METRIC_TIME)
			format_amount(&text, diff, metric, total->amounts[side]);
		else
			out_printf(&text, "%.0f", total->amounts[side]);
	}
	add_line(answer, &answer->totals, &text);
}

static void add_gate(struct diff_answer *answer, const struct comparison *comparison)
{
	const struct diff *diff = &comparison->diff;
	const struct change *total = &diff->totals[diff->config.metric];
	double percent = comparison->options->fail_above;
	struct out text = { 0 };

	out_printf(&text, "Gate of %g%% on %s: ", percent, metric_names[diff->config.metric]);
	if (comparison_fails_gate(comparison))
		out_str(&text, "FAILED");
	else if (total->low < total->high && total->high > percent / 100)
		out_str(&text, "passed, but the noise could hide such a regression");
	else
		out_str(&text, "passed");
	add_line(answer, &answer->totals, &text);
}

static void add_side(struct diff_answer *answer, const struct comparison *comparison,
		     enum side index)
{
	const struct diff_side *side = &comparison->diff.sides[index];
	size_t runs = side->runs.list.nr;
	struct out text = { 0 };

	out_printf(&text, "%s: %s; %zu run%s", index == OLD ? "Old" : "New",
		   comparison->names[index], runs, runs == 1 ? "" : "s");
	if (side->spread >= 0)
		out_printf(&text, " with a spread of %.1f%%", 100 * side->spread);
	if (side->wall_ns > 0) {
		out_str(&text, ", ");
		format_duration(&text, side->wall_ns);
		out_str(&text, runs == 1 ? " wall" : " wall each");
	}
	out_printf(&text, ", %.0f samples", side->samples);
	add_line(answer, &answer->sides, &text);
	if (side->samples < FEW_SAMPLES && comparison->diff.config.metric == METRIC_TIME)
		add_remark(answer,
			   "%s has too few samples to tell much of functions; record a longer run.",
			   comparison->names[index]);
	if (side->runs.has_odd_run)
		add_remark(answer,
			   "A run in %s was interrupted, or ended unlike the first; record again.",
			   comparison->names[index]);
	if (side->event->mismatch)
		add_remark(answer,
			   "The two runs of --exact in %s did different work; record again.",
			   comparison->names[index]);
}

static void describe_spread(struct diff_answer *answer, const struct diff *diff)
{
	const struct diff_side *sides = diff->sides;
	double clocks = sides[NEW].runs.cycles_per_ns / sides[OLD].runs.cycles_per_ns - 1;

	if (diff_assumes_spread(diff))
		add_remark(
			answer,
			"One run on each side cannot tell how much runs vary, so %.0f%% is assumed. 'brperf record --repeat 5' measures it.",
			100 * ASSUMED_SPREAD);
	else if (sides[OLD].spread < 0 || sides[NEW].spread < 0)
		add_remark(answer, "The side with one run is taken to vary as much as the other.");
	else if (fmax(sides[OLD].spread, sides[NEW].spread) > WIDE_SPREAD &&
		 !change_is_real(&diff->totals[METRIC_TIME]))
		add_remark(
			answer,
			"The runs vary widely. Repeat them more often, or compare instructions with 'record --exact'.");
	if (sides[NEW].runs.cycles_per_ns > 0 && isfinite(clocks) &&
	    fabs(clocks) > NOTABLE_CLOCK_CHANGE)
		add_remark(
			answer,
			"The CPU ran at %.2f GHz for the old side and %.2f GHz for the new, which changes times too.",
			sides[OLD].runs.cycles_per_ns, sides[NEW].runs.cycles_per_ns);
}

static void describe_origins_of(struct diff_answer *answer, const struct diff *diff)
{
	const struct diff_side *new = &diff->sides[NEW];
	bool measured = new->wall_ns > 0 && diff->sides[OLD].wall_ns > 0 && !new->filtered;

	if (diff->config.metric != METRIC_TIME)
		add_remark(answer, "Counts are true ones, of user space.");
	else if (diff->unit != UNIT_PASSES)
		add_remark(answer, "%s. 'Executed' is %s.",
			   measured && !diff->shares ?
				   "The CPU time is measured, and divided by samples" :
				   "Times are estimated from samples",
			   diff->counted ? "exact" : "estimated");
	if (new->filtered || diff->sides[OLD].filtered)
		add_remark(answer, "Only the code that --dsos and --symbols select is compared.");
}

void diff_answer_build(struct diff_answer *answer, const struct comparison *comparison)
{
	const struct diff *diff = &comparison->diff;
	enum metric metric = diff->config.metric;

	if (diff->shares) {
		vec_push(&answer->totals,
			 arena_printf(&answer->arena, "%s: compared by shares, in points; %s",
				      title_of(diff, metric),
				      diff->config.shares ?
					      "the totals are left aside" :
					      "the recordings do not tell the totals"));
	} else {
		add_total(answer, diff, metric);
		for (enum metric other = 0; other < NR_METRICS && diff->counted; other++) {
			if (other != metric && diff->totals[other].amounts[OLD] > 0)
				add_total(answer, diff, other);
		}
	}
	if (comparison->options->fail_above >= 0)
		add_gate(answer, comparison);
	for (int side = 0; side < NR_SIDES; side++)
		add_side(answer, comparison, side);
	if (metric == METRIC_TIME && !diff->shares)
		describe_spread(answer, diff);
	describe_origins_of(answer, diff);
}

void diff_answer_free(struct diff_answer *answer)
{
	vec_free(&answer->totals);
	vec_free(&answer->sides);
	vec_free(&answer->remarks);
	arena_free(&answer->arena);
}
