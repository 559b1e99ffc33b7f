// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/diff-json.h"

#include <math.h>

#include "ui/diff-answer.h"
#include "ui/format.h"
#include "util/base/json.h"

#define FRACTION_DECIMALS 9

static const char *const side_names[] = { "old", "new" };

/* These follow another member. */
static void print_string(struct out *out, const char *key, const char *text)
{
	out_printf(out, ", \"%s\": ", key);
	out_json_string(out, text);
}

static void print_number(struct out *out, const char *key, double value, int decimals)
{
	out_printf(out, ", \"%s\": ", key);
	out_json_number(out, value, decimals);
}

static double known(double value)
{
	return value > 0 ? value : NAN;
}

static void print_amounts(struct out *out, const struct diff *diff, double change,
			  const double *amounts)
{
	out_str(out, "\"change\": ");
	out_json_number(out, change, FRACTION_DECIMALS);
	for (int side = 0; side < NR_SIDES; side++)
		print_number(out, side_names[side], amounts[side],
			     diff->shares ? FRACTION_DECIMALS : 0);
}

static void print_change(struct out *out, const struct diff *diff, const struct change *change)
{
	print_amounts(out, diff, change->change, change->amounts);
	print_number(out, "low", change->low, FRACTION_DECIMALS);
	print_number(out, "high", change->high, FRACTION_DECIMALS);
}

static void print_total(struct out *out, const struct diff *diff, const char *key,
			enum metric metric)
{
	static const char *const units[] = { "ns", "cycles", "taken branches" };
	const struct change *total = &diff->totals[metric];

	out_printf(out, ",\n \"%s\": ", key);
	if (total->amounts[OLD] <= 0) {
		out_str(out, "null");
		return;
	}
	out_char(out, '{');
	print_change(out, diff, total);
	print_string(out, "unit", metric == METRIC_TIME ? units[diff->unit] : metric_names[metric]);
	print_string(out, "interval",
		     total->low == total->high				? "exact" :
		     metric == METRIC_TIME && diff_assumes_spread(diff) ? "assumed" :
									  "measured");
	out_printf(out, ", \"beyond_noise\": %s}", change_is_real(total) ? "true" : "false");
}

static void print_strings(struct out *out, const string_vec *strings)
{
	out_char(out, '[');
	vec_for_each(string, strings) {
		out_str(out, string == strings->v ? "" : ", ");
		out_json_string(out, *string);
	}
	out_char(out, ']');
}

static void print_side(struct out *out, const struct comparison *comparison, enum side index)
{
	const struct diff_side *side = &comparison->diff.sides[index];

	out_printf(out, ",\n \"%s\": {\"files\": ", side_names[index]);
	print_strings(out, &comparison->options->inputs[index]);
	print_number(out, "runs", (double)side->runs.list.nr, 0);
	print_number(out, "spread", known(side->spread), FRACTION_DECIMALS);
	print_number(out, "wall_ns", known(side->wall_ns), 0);
	print_number(out, "samples", side->samples, 0);
	out_char(out, '}');
}

static void print_block(struct out *out, const struct diff *diff, const struct block_pair *pair)
{
	struct out text = { 0 };

	out_char(out, '{');
	print_amounts(out, diff, pair->change, pair->amounts);
	print_string(out, "verdict", verdict_name(pair->verdict));
	format_short_range(&text, latest_block(pair)->key);
	print_string(out, "location", out_string(&text));
	out_free(&text);
	for (int side = 0; side < NR_SIDES; side++) {
		out_printf(out, ", \"%s_block\": ", side_names[side]);
		if (!pair->blocks[side]) {
			out_str(out, "null");
			continue;
		}
		out_printf(out, "{\"end\": \"0x%" PRIx64 "\"", pair->blocks[side]->key.end);
		print_number(out, "executions", known(pair->executions[side]), 0);
		print_number(out, "per_pass", known(pair->per_pass[side]), 2);
		out_char(out, '}');
	}
	out_char(out, '}');
}

static void print_function(struct out *out, const struct comparison *comparison,
			   const struct diff_function *function)
{
	static const char *const moves[] = { NULL,	 "renamed",  "inlined",
					     "outlined", "absorbed", "shed" };
	const char *separator = "\n    ";

	out_str(out, "{\"name\": ");
	out_json_string(out, function->name);
	print_string(out, "binary", *function->binary ? function->binary : NULL);
	out_str(out, ", ");
	print_change(out, &comparison->diff, &function->change);
	print_string(out, "verdict", verdict_name(function->verdict));
	print_string(out, "moved", moves[function->move]);
	print_string(out, "moved_with", function->other);
	out_str(out, ", \"blocks\": [");
	vec_for_each(pair, &function->pairs) {
		if (100 * fabs((*pair)->change) < comparison->options->percent_limit)
			continue;
		out_str(out, separator);
		print_block(out, &comparison->diff, *pair);
		separator = ",\n    ";
	}
	out_str(out, "]}");
}

static void print_gate(struct out *out, const struct comparison *comparison)
{
	out_str(out, ",\n \"gate\": ");
	if (comparison->options->fail_above < 0) {
		out_str(out, "null");
		return;
	}
	out_printf(out, "{\"failed\": %s", comparison_fails_gate(comparison) ? "true" : "false");
	print_number(out, "above", comparison->options->fail_above / 100, FRACTION_DECIMALS);
	out_char(out, '}');
}

void print_diff_json(const struct comparison *comparison, struct out *out)
{
	const struct diff *diff = &comparison->diff;
	struct diff_answer answer = { 0 };
	const char *separator = "\n  ";

	out_printf(out, "{\"metric\": \"%s\", \"shares\": %s", metric_names[diff->config.metric],
		   diff->shares ? "true" : "false");
	print_number(out, "confidence", diff->config.confidence, 6);
	print_total(out, diff, "total", diff->config.metric);
	for (int metric = 0; metric < NR_METRICS; metric++)
		print_total(out, diff, metric_names[metric], metric);
	print_gate(out, comparison);
	for (int side = 0; side < NR_SIDES; side++)
		print_side(out, comparison, side);
	diff_answer_build(&answer, comparison);
	out_str(out, ",\n \"remarks\": ");
	print_strings(out, &answer.remarks);
	diff_answer_free(&answer);
	out_str(out, ",\n \"functions\": [");
	vec_for_each(function, &diff->functions) {
		if ((*function)->change.amounts[OLD] <= 0 && (*function)->change.amounts[NEW] <= 0)
			continue;
		out_str(out, separator);
		print_function(out, comparison, *function);
		separator = ",\n  ";
	}
	out_str(out, "\n ]}\n");
}
