// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/diff-rows.h"

#include <math.h>

#include "ui/diff-answer.h"
#include "ui/format.h"
#include "util/base/columns.h"
#include "util/base/text.h"

#define MOST_FUNCTIONS 15
#define MOST_BLOCKS 5
#define LEAST_REST 0.00005
/* What is only noise is shown from this many times the limit. */
#define NOISE_FACTOR 10

const char *const diff_column_titles[NR_DIFF_COLUMNS] = {
	"Change", "+-", "Verdict", "Old", "New", "Executed", "Each", "Function, and its blocks",
};

/* Negative for text, which is on the left. */
static const int widths[DIFF_PLACE] = { 8, 6, -10, 7, 7, 8, 6 };

struct builder {
	const struct diff *diff;
	struct diff_rows *rows;
	double limit;
	bool all, verbose;
	struct out cell;
};

static const char *take_cell(struct builder *builder)
{
	const char *text = arena_strdup(&builder->rows->arena, out_string(&builder->cell));

	builder->cell.len = 0;
	return text;
}

static struct diff_row *add_row(struct builder *builder, const struct diff_function *function,
				bool is_part)
{
	struct diff_row *row = vec_add(&builder->rows->list);

	*row = (struct diff_row){ .function = function, .is_part = is_part, .binary = "" };
	for (int i = 0; i < NR_DIFF_COLUMNS; i++)
		row->cells[i] = "";
	return row;
}

static unsigned int decimals_of(const struct diff *diff)
{
	return diff->config.metric == METRIC_TIME ? 1 : 2;
}

static void set_amounts(struct builder *builder, struct diff_row *row, const double *amounts,
			double change)
{
	const struct diff *diff = builder->diff;

	row->change = change;
	format_change(&builder->cell, change, decimals_of(diff));
	row->cells[DIFF_CHANGE] = take_cell(builder);
	for (int side = 0; side < NR_SIDES; side++) {
		if (amounts[side] > 0)
			format_amount(&builder->cell, diff, diff->config.metric, amounts[side]);
		else
			out_char(&builder->cell, '-');
		row->cells[DIFF_OLD + side] = take_cell(builder);
	}
}

static void set_verdict(struct diff_row *row, enum verdict verdict)
{
	row->verdict = verdict;
	row->cells[DIFF_VERDICT] = verdict_name(verdict);
}

static const char *ratio_cell(struct builder *builder, double ratio)
{
	if (ratio >= 10) {
		format_scaled(&builder->cell, round(ratio));
		out_char(&builder->cell, 'x');
	} else {
		format_change(&builder->cell, ratio - 1, 0);
	}
	return take_cell(builder);
}

/* The amount's ratio is the product of how much was executed, and of what each cost. */
static void set_factors(struct builder *builder, struct diff_row *row, const double *amounts,
			double executed)
{
	/* Two estimates that cancel out are likelier to be errors than findings. */
	if (executed <= 0 || !(builder->diff->counted || verdict_is_change(row->verdict)))
		return;
	row->cells[DIFF_EXECUTED] = ratio_cell(builder, executed);
	if (amounts[OLD] > 0 && amounts[NEW] > 0 && !builder->diff->shares)
		row->cells[DIFF_EACH] = ratio_cell(builder, amounts[NEW] / amounts[OLD] / executed);
}

static bool is_shown(const struct builder *builder, enum verdict verdict, double change,
		     const double *amounts)
{
	const struct diff *diff = builder->diff;
	double base = diff->shares ? 1 : diff->totals[diff->config.metric].amounts[OLD];

	if (builder->all || verdict == VERDICT_MOVED || builder->limit <= 0)
		return fmax(amounts[OLD], amounts[NEW]) >= builder->limit * base;
	return fabs(change) >= builder->limit * (verdict_is_change(verdict) ? 1 : NOISE_FACTOR);
}

static void add_blocks(struct builder *builder, const struct diff_function *function)
{
	double rest = function->change.change;
	struct diff_row *row;
	size_t shown = 0;

	vec_for_each(each, &function->pairs) {
		const struct block_pair *pair = *each;

		if ((shown == MOST_BLOCKS && !builder->all) ||
		    !is_shown(builder, pair->verdict, pair->change, pair->amounts))
			continue;
		row = add_row(builder, function, true);
		row->pair = pair;
		set_amounts(builder, row, pair->amounts, pair->change);
		set_verdict(row, pair->verdict);
		set_factors(builder, row, pair->amounts, pair->count_ratio);
		format_short_range(&builder->cell, latest_block(pair)->key);
		out_str(&builder->cell, pair->blocks[NEW] ? "" : " (old)");
		row->cells[DIFF_PLACE] = take_cell(builder);
		rest -= pair->change;
		shown++;
	}
	if (!shown || fabs(rest) < fmax(builder->limit, LEAST_REST))
		return;
	row = add_row(builder, function, true);
	format_change(&builder->cell, rest, decimals_of(builder->diff));
	row->cells[DIFF_CHANGE] = take_cell(builder);
	row->cells[DIFF_PLACE] = "the rest of it";
}

static void add_move(struct builder *builder, const struct diff_function *function)
{
	static const char *const phrases[] = {
		[MOVE_RENAMED] = "renamed from",     [MOVE_INLINED] = "now inlined in",
		[MOVE_OUTLINED] = "was inlined in",  [MOVE_ABSORBED] = "seems to inline",
		[MOVE_SHED] = "with its new callee",
	};
	struct diff_row *row = add_row(builder, function, true);

	set_verdict(row, VERDICT_MOVED);
	out_printf(&builder->cell, "%s ", phrases[function->move]);
	format_name(&builder->cell, function->other, builder->verbose);
	row->cells[DIFF_PLACE] = take_cell(builder);
}

static void add_function(struct builder *builder, const struct diff_function *function)
{
	const double *instructions = function->amounts[METRIC_INSTRUCTIONS];
	const struct change *change = &function->change;
	const struct diff *diff = builder->diff;
	struct diff_row *row = add_row(builder, function, false);

	set_amounts(builder, row, change->amounts, change->change);
	set_verdict(row, function->verdict);
	if (change->low < change->high) {
		format_fixed(&builder->cell, 50 * (change->high - change->low), decimals_of(diff));
		out_char(&builder->cell, '%');
		row->cells[DIFF_MARGIN] = take_cell(builder);
	}
	if (diff->config.metric == METRIC_TIME && !diff->shares && instructions[OLD] > 0)
		set_factors(builder, row, change->amounts, instructions[NEW] / instructions[OLD]);
	format_name(&builder->cell, function->name, builder->verbose);
	row->cells[DIFF_PLACE] = take_cell(builder);
	out_text(&builder->cell, function->binary);
	row->binary = take_cell(builder);
	if (function->move)
		add_move(builder, function);
	if (builder->all || builder->limit <= 0 || verdict_is_change(function->verdict) ||
	    function == diff->functions.v[0])
		add_blocks(builder, function);
}

void diff_rows_build(struct diff_rows *rows, const struct comparison *comparison, bool all)
{
	const struct diff_options *options = comparison->options;
	struct builder builder = { .diff = &comparison->diff,
				   .rows = rows,
				   .limit = options->percent_limit / 100,
				   .all = all,
				   .verbose = options->view.verbose };
	struct change rest = { 0 };
	size_t shown = 0, others = 0;

	vec_for_each(each, &comparison->diff.functions) {
		const struct diff_function *function = *each;
		const struct change *change = &function->change;

		if (change->amounts[OLD] <= 0 && change->amounts[NEW] <= 0)
			continue;
		/* However small the largest change is, someone wants to know where. */
		if (!shown ||
		    ((all || builder.limit <= 0 || shown < MOST_FUNCTIONS) &&
		     is_shown(&builder, function->verdict, change->change, change->amounts))) {
			add_function(&builder, function);
			shown++;
			continue;
		}
		rest.change += change->change;
		for (int side = 0; side < NR_SIDES; side++)
			rest.amounts[side] += change->amounts[side];
		others++;
	}
	if (others) {
		struct diff_row *row = add_row(&builder, NULL, false);

		set_amounts(&builder, row, rest.amounts, rest.change);
		row->cells[DIFF_PLACE] = arena_printf(&rows->arena, "%zu %sfunction%s", others,
						      shown ? "other " : "",
						      others == 1 ? "" : "s");
	}
	out_free(&builder.cell);
}

void diff_rows_free(struct diff_rows *rows)
{
	vec_free(&rows->list);
	arena_free(&rows->arena);
}

enum style style_of_verdict(enum verdict verdict, double change)
{
	return !verdict_is_change(verdict) ? STYLE_NORMAL : change > 0 ? STYLE_HOT : STYLE_WARM;
}

static void add_figures(const char *const *cells, enum style style, struct styled *line)
{
	for (int i = 0; i < DIFF_PLACE; i++) {
		styled_cell(line, i <= DIFF_VERDICT ? style : STYLE_NORMAL, cells[i], widths[i]);
		styled_add(line, STYLE_NORMAL, i == DIFF_MARGIN || i == DIFF_EACH ? "  " : " ");
	}
}

void diff_rows_titles(struct styled *line)
{
	add_figures(diff_column_titles, STYLE_NORMAL, line);
	styled_add(line, STYLE_NORMAL, diff_column_titles[DIFF_PLACE]);
}

/* The end of a long name says more than its namespace, and that of a range has its lines. */
static void add_cut(struct styled *line, enum style style, const char *text, size_t room)
{
	size_t len = strlen(text);

	if (text_columns(text, len) > room) {
		styled_add(line, style, "...");
		for (; len && (text_columns(text, len) + 3 > room || (*text & 0xc0) == 0x80); len--)
			text++;
	}
	styled_add(line, style, text);
}

void diff_row_line(const struct diff_row *row, size_t width, struct styled *line)
{
	size_t end = width ?: SIZE_MAX;

	add_figures(row->cells, style_of_verdict(row->verdict, row->change), line);
	styled_add(line, STYLE_NORMAL, row->is_part ? "  " : "");
	add_cut(line, row->is_part || !row->function ? STYLE_NORMAL : STYLE_STRONG,
		row->cells[DIFF_PLACE], end - MIN(styled_columns(line), end));
	if (*row->binary && styled_columns(line) + strlen(row->binary) + strlen(" ()") <= end)
		out_printf(styled_as(line, STYLE_FAINT), " (%s)", row->binary);
}
