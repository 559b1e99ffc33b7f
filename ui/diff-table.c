// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/diff-table.h"

#include <math.h>

#include "ui/cells.h"
#include "ui/diff-answer.h"
#include "ui/format.h"

static const struct block_pair *pair_in(const struct cell *cell)
{
	return cell->row->item;
}

static double share_of(const struct diff *diff, const struct block_pair *pair, enum side side)
{
	double total = diff->shares ? 1 : diff->sides[side].amounts[diff->config.metric];

	return percent_of(pair->amounts[side], total);
}

static void print_impact(const struct cell *cell, struct out *out)
{
	format_change(out, pair_in(cell)->change, 2);
}

static void print_verdict(const struct cell *cell, struct out *out)
{
	out_str(out, verdict_name(pair_in(cell)->verdict));
}

static void print_share(const struct cell *cell, struct out *out)
{
	if (pair_in(cell)->blocks[cell->column->arg])
		format_percent(out, share_of(cell->table->data, pair_in(cell), cell->column->arg));
	else
		out_char(out, '-');
}

static void print_share_change(const struct cell *cell, struct out *out)
{
	const struct diff *diff = cell->table->data;

	format_change(
		out,
		(share_of(diff, pair_in(cell), NEW) - share_of(diff, pair_in(cell), OLD)) / 100, 2);
}

static void print_cycles(const struct cell *cell, struct out *out)
{
	const struct block *block = pair_in(cell)->blocks[cell->column->arg];

	format_block_cycles(out, block ?: &(const struct block){ 0 });
}

static void print_cycles_change(const struct cell *cell, struct out *out)
{
	const struct block *old = pair_in(cell)->blocks[OLD], *new = pair_in(cell)->blocks[NEW];

	if (!old || !new || old->stats.cycles <= 0 || new->stats.cycles <= 0) {
		out_char(out, '-');
		return;
	}
	format_change(out,
		      pass_stats_avg_cycles(&new->stats) / pass_stats_avg_cycles(&old->stats) - 1,
		      0);
	out_str(out, old->unsure || new->unsure ? "?" : "");
}

static void print_count_change(const struct cell *cell, struct out *out)
{
	if (pair_in(cell)->count_ratio > 0)
		format_change(out, pair_in(cell)->count_ratio - 1, 0);
	else
		out_char(out, '-');
}

/* Where the old recording has the counter that the new one has at @index; or -1. */
static int old_counter(const struct diff *diff, u32 index)
{
	const struct profile_event *old = diff->sides[OLD].event;

	for (u32 i = 0; i < old->nr_counters; i++) {
		if (branch_counter_is_same(&old->counters[i],
					   &diff->sides[NEW].event->counters[index]))
			return (int)i;
	}
	return -1;
}

static void format_averages(struct out *out, const struct block_pair *pair, const int *counters)
{
	for (int side = 0; side < NR_SIDES; side++) {
		const struct block *block = pair->blocks[side];

		out_str(out, side == NEW ? "->" : "");
		if (!block || !block->stats.count)
			out_str(out, "none");
		else if (counters)
			format_average(out, pass_stats_avg_counter(&block->stats, counters[side]));
		else
			format_average(out, block->stats.mispredicts / (double)block->stats.count);
	}
}

static void print_counter(const struct cell *cell, struct out *out)
{
	u32 index = cell->column->arg;

	format_averages(out, pair_in(cell),
			(int[]){ old_counter(cell->table->data, index), (int)index });
}

static void print_mispredicts(const struct cell *cell, struct out *out)
{
	format_averages(out, pair_in(cell), NULL);
}

static void print_match(const struct cell *cell, struct out *out)
{
	static const char *const names[] = { "-", "address", "code", "line", "symbol" };

	out_str(out, names[pair_in(cell)->match]);
}

static void print_range(const struct cell *cell, struct out *out)
{
	format_range(out, latest_block(pair_in(cell))->key);
}

static void print_end(const struct cell *cell, struct out *out)
{
	const struct block *block = pair_in(cell)->blocks[cell->column->arg];

	if (block)
		out_hex(out, block->key.end, 0, ' ');
	else
		out_char(out, '-');
}

static void add_column(struct table *table, const char *title,
		       void (*print)(const struct cell *, struct out *), u32 arg)
{
	vec_push(&table->columns, { title, title, .arg = arg, .print = print });
}

static void add_name_column(struct table *table, const char *title,
			    void (*print)(const struct cell *, struct out *))
{
	vec_push(&table->columns,
		 { title, title, .left_aligned = true, .elastic = true, .print = print });
}

static void add_counter_columns(struct table *table, const struct diff *diff)
{
	const struct profile_event *event = diff->sides[NEW].event;
	bool has_misses = false;

	for (u32 i = 0; i < event->nr_counters; i++) {
		if (old_counter(diff, i) < 0)
			continue;
		add_column(table, event->counters[i].name, print_counter, i);
		has_misses |= event->counters[i].kind == COUNTER_MISSES;
	}
	if (!has_misses)
		add_column(table, "Mispredicts", print_mispredicts, 0);
}

static void add_columns(struct table *table, const struct diff *diff)
{
	add_column(table, "Impact", print_impact, 0);
	add_name_column(table, "Verdict", print_verdict);
	add_column(table, "Old Share", print_share, OLD);
	add_column(table, "New Share", print_share, NEW);
	add_column(table, "Delta", print_share_change, 0);
	if (diff->by_cycles) {
		add_column(table, "Old Avg", print_cycles, OLD);
		add_column(table, "New Avg", print_cycles, NEW);
		add_column(table, "Avg Change", print_cycles_change, 0);
	}
	add_column(table, "Count Change", print_count_change, 0);
	add_counter_columns(table, diff);
	if (table->verbose) {
		add_column(table, "Match", print_match, 0);
		add_column(table, "Old End", print_end, OLD);
		add_column(table, "New End", print_end, NEW);
	}
	add_name_column(table, "[Program Block Range]", print_range);
	add_name_column(table, "Shared Object", cell_print_binary);
	add_name_column(table, "Symbol", cell_print_symbol);
}

static int compare_rows(const void *left, const void *right)
{
	const struct block_pair *a = ((const struct row *)left)->item;
	const struct block_pair *b = ((const struct row *)right)->item;

	return COMPARE(verdict_is_change(b->verdict), verdict_is_change(a->verdict)) ?:
		       COMPARE(fabs(b->change), fabs(a->change))		     ?:
										       COMPARE(a, b);
}

static void add_rows(struct table *table, const struct diff *diff)
{
	vec_for_each(pair, &diff->pairs) {
		const struct block *block = latest_block(pair);

		table_add_row(table, (struct row){
					     .item = pair,
					     .percent = fmax(share_of(diff, pair, OLD),
							     share_of(diff, pair, NEW)),
					     .binary = block->key.binary,
					     .symbol = block->symbol,
				     });
	}
	vec_sort(&table->rows, compare_rows);
}

static void add_heading(struct table *table, const struct comparison *comparison)
{
	const struct diff *diff = &comparison->diff;
	struct diff_answer answer = { 0 };
	size_t matched = 0;

	diff_answer_build(&answer, comparison);
	vec_for_each(line, &answer.totals)
		table_add_line(table, &table->heading, "%s", *line);
	vec_for_each(line, &answer.sides)
		table_add_line(table, &table->heading, "%s", *line);
	vec_for_each(line, &answer.remarks)
		table_add_line(table, &table->remarks, "%s", *line);
	diff_answer_free(&answer);
	describe_origins(&table->remarks, &table->arena, diff->sides[NEW].event);
	vec_for_each(pair, &diff->pairs)
		matched += pair->match != MATCH_NONE;
	table_add_line(table, &table->heading, "Blocks: %zu in both, %zu only old, %zu only new",
		       matched, diff->sides[OLD].blocks.list.nr - matched,
		       diff->sides[NEW].blocks.list.nr - matched);
}

struct table *diff_table_new(const struct comparison *comparison)
{
	const struct diff *diff = &comparison->diff;
	struct table *table = table_new(diff->sides[NEW].profile, diff->sides[NEW].event);

	table->data = (void *)diff;
	table->verbose = comparison->options->view.verbose;
	add_heading(table, comparison);
	add_columns(table, diff);
	add_rows(table, diff);
	table_limit(table, comparison->options->percent_limit);
	return table;
}
