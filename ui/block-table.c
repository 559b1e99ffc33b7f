// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/block-table.h"

#include "ui/cells.h"
#include "ui/format.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"
#include "util/profile/inlined-chain.h"

static const struct block *block_in(const struct cell *cell)
{
	return cell->row->item;
}

static double cycles(const struct cell *cell)
{
	return blocks_weight(cell->table->data, &block_in(cell)->stats);
}

static double count(const struct cell *cell)
{
	return (double)block_in(cell)->stats.count;
}

static double executions(const struct cell *cell)
{
	return block_in(cell)->stats.executions;
}

static double avg_cycles(const struct cell *cell)
{
	return pass_stats_avg_cycles(&block_in(cell)->stats);
}

static double avg_share(const struct cell *cell)
{
	const struct blocks *blocks = cell->table->data;

	return percent_of(avg_cycles(cell), blocks->total_avg_cycles);
}

static double uncertainty(const struct cell *cell)
{
	return block_in(cell)->error;
}

static double misses(const struct cell *cell)
{
	return count(cell) > 0 ?
		       misses_of(cell->table->event, &block_in(cell)->stats) / count(cell) :
		       0;
}

static double mispredict_rate(const struct cell *cell)
{
	return percent_of(block_in(cell)->stats.mispredicts, count(cell));
}

/* By the misses if they are counted, as they tell most; else by the first counter. */
static double telling_counter(const struct cell *cell)
{
	const struct profile_event *event = cell->table->event;
	u32 counter = event->nr_counters - 1;

	while (counter && event->counters[counter].kind != COUNTER_MISSES)
		counter--;
	return pass_stats_avg_counter(&block_in(cell)->stats, counter);
}

static void print_scaled(const struct cell *cell, struct out *out)
{
	format_scaled(out, cell->column->value(cell));
}

static void print_count(const struct cell *cell, struct out *out)
{
	out_dec(out, block_in(cell)->stats.count, 0, ' ');
}

static void print_avg_cycles(const struct cell *cell, struct out *out)
{
	format_block_cycles(out, block_in(cell));
}

static void print_uncertainty(const struct cell *cell, struct out *out)
{
	format_block_error(out, block_in(cell));
}

static void print_counters(const struct cell *cell, struct out *out)
{
	cell_print_counters(cell, &block_in(cell)->stats, out);
}

static void print_range(const struct cell *cell, struct out *out)
{
	if (event_is_ours(cell->table->event->header, cell->table->event->event))
		format_range(out, block_body(block_in(cell)));
	else
		format_range_as_perf(out, block_in(cell)->key);
}

static void print_short_range(const struct cell *cell, struct out *out)
{
	format_short_range(out, block_body(block_in(cell)));
}

static void print_addresses(const struct cell *cell, struct out *out)
{
	if (cell->row->start == NO_START)
		out_char(out, '?');
	else
		out_hex(out, cell->row->start, 0, ' ');
	out_char(out, '-');
	out_hex(out, cell->row->address, 0, ' ');
}

static void print_misses(const struct cell *cell, struct out *out)
{
	format_misses(out, cell->table->event, &block_in(cell)->stats);
}

static void print_inlined(const struct cell *cell, struct out *out)
{
	const struct table *table = cell->table;
	const struct code_reader code = code_reader_of(table->profile, table->event,
						       cell->row->binary);

	if (!print_inlined_chain(out, inlined_place_of(&code, block_body(block_in(cell))),
				 table->verbose))
		out_char(out, '-');
}

enum need {
	WITH_CYCLES = 1 << 0,
	WITHOUT_CYCLES = 1 << 1,
	WITH_COUNTERS = 1 << 2,
	WHEN_VERBOSE = 1 << 3,
	WHEN_COUNTING = 1 << 4,
	WHEN_ROOMY = 1 << 5,
	WHEN_DOUBTFUL = 1 << 6,
	WHEN_INLINED = 1 << 7,
	WITH_EXECUTIONS = 1 << 8,
	WHEN_BROWSING = 1 << 9,
};

/* A column is shown when all that its @arg names holds. Those that perf has come first. */
static const struct column columns[] = {
	{ "Sampled Cycles%", "Cycles%", PRIORITY_ESSENTIAL, .coloured = true, .arg = WITH_CYCLES,
	  .print = cell_print_percent, .value = cell_percent },
	{ "Sampled Cycles", "Cycles", PRIORITY_LOW, .arg = WITH_CYCLES, .print = print_scaled,
	  .value = cycles },
	{ "Avg Cycles%", "Avg%", PRIORITY_LOW, .arg = WITH_CYCLES, .print = cell_print_percent,
	  .value = avg_share },
	{ "Avg Cycles", "Avg", PRIORITY_ESSENTIAL, .arg = WITH_CYCLES, .print = print_avg_cycles,
	  .value = avg_cycles },
	{ "Count%", "Count%", PRIORITY_ESSENTIAL, .coloured = true, .stdio_width = 15,
	  .arg = WITHOUT_CYCLES, .print = cell_print_percent, .value = cell_percent },
	{ "Count", "Count", PRIORITY_HIGH, .stdio_width = 14, .arg = WITHOUT_CYCLES,
	  .print = print_count, .value = count },
	{ "Branch Counter", "Counters", PRIORITY_HIGH, .stdio_width = 30, .arg = WITH_COUNTERS,
	  .print = print_counters, .value = telling_counter },
	{ "[Program Block Range]", "Block", PRIORITY_ESSENTIAL, .elastic = true, .stdio_width = 70,
	  .print = print_range },
	{ "Shared Object", "Object", PRIORITY_MEDIUM, .elastic = true, .stdio_width = 20,
	  .print = cell_print_binary },
	{ "Count", "Count", PRIORITY_LOW, .arg = WHEN_COUNTING | WITH_CYCLES, .print = print_count,
	  .value = count },
	{ "Uncertainty", "+-", PRIORITY_MEDIUM, .arg = WHEN_DOUBTFUL | WITH_CYCLES,
	  .print = print_uncertainty, .value = uncertainty },
	{ "Misses/Pass", "Misses", PRIORITY_MEDIUM, .arg = WHEN_BROWSING, .print = print_misses,
	  .value = misses },
	{ "Mispredict%", "Miss%", PRIORITY_LOW, .arg = WHEN_VERBOSE, .print = cell_print_percent,
	  .value = mispredict_rate },
	{ "Addresses", "Addresses", PRIORITY_LOW, .arg = WHEN_VERBOSE, .print = print_addresses },
	{ "Symbol", "Symbol", PRIORITY_HIGH, .left_aligned = true, .elastic = true,
	  .arg = WHEN_ROOMY, .print = cell_print_symbol },
	{ "Executions", "Runs", PRIORITY_LOW, .arg = WHEN_ROOMY | WITH_EXECUTIONS,
	  .print = cell_print_count, .value = executions },
	{ "Inlined Calls", "Inlined", PRIORITY_ESSENTIAL, .left_aligned = true, .elastic = true,
	  .arg = WHEN_INLINED, .print = print_inlined },
};

static void add_columns(struct table *table, const struct report_options *options)
{
	enum cycles_source source = table->event->cycles_source;
	u32 holds = source == CYCLES_NONE ? WITHOUT_CYCLES : WITH_CYCLES;

	if (table->event->nr_counters)
		holds |= WITH_COUNTERS;
	if (table->verbose)
		holds |= WHEN_VERBOSE | WHEN_COUNTING | WHEN_ROOMY | WHEN_DOUBTFUL;
	if (options->inlined)
		holds |= WHEN_INLINED;
	if (table->event->has_executions && !table->event->exact)
		holds |= WITH_EXECUTIONS;
	if (options->show_samples)
		holds |= WHEN_COUNTING;
	if (options->all_columns)
		holds |= WHEN_BROWSING | WHEN_ROOMY |
			 (source == CYCLES_ESTIMATED ? WHEN_DOUBTFUL : 0);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		struct column column = columns[i];

		if (options->all_columns && column.print == print_range)
			column.print = print_short_range;
		if (options->all_columns && column.print == print_counters)
			column.left_aligned = true;
		if (!(column.arg & ~holds))
			vec_push(&table->columns, column);
	}
}

static u64 key_of_row(const void *row, void *context)
{
	return descending_key(((const struct row *)row)->percent);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *a = left, *b = right;
	const struct block *a_block = a->item, *b_block = b->item;

	return COMPARE(b_block->stats.count, a_block->stats.count) ?: COMPARE(a->rank, b->rank);
}

static void keep_resolved(struct blocks *blocks)
{
	size_t kept = 0;

	vec_for_each(block, &blocks->list) {
		if (block->symbol)
			blocks->list.v[kept++] = *block;
	}
	blocks->list.nr = kept;
}

static void add_rows(struct table *table, const struct blocks *blocks)
{
	vec_for_each(block, &blocks->list) {
		if (!block->stats.count && block->stats.run_cycles <= 0)
			continue;
		table_add_row(table, (struct row){
					     .item = block,
					     .percent = blocks_share(blocks, &block->stats),
					     .binary = block->key.binary,
					     .symbol = block->symbol,
					     .start = block->key.start,
					     .address = block->key.end,
				     });
	}
	vec_sort_by_key(&table->rows, key_of_row, compare_rows, NULL);
	for (size_t i = 0; i < table->rows.nr; i++)
		table->rows.v[i].rank = i;
}

static void add_remarks(struct table *table)
{
	const struct profile_event *event = table->event;
	bool unsure = false, apportioned = false, uncounted = false;
	string_vec *remarks = &table->remarks;

	describe_origins(remarks, &table->arena, event);
	if (event->cycles_source == CYCLES_NONE)
		vec_push(remarks, "Blocks are ranked by count");
	if (!event->event->has_ranges && !event->exact)
		vec_push(
			remarks,
			"Only some branches were recorded: blocks have no start, and their cycles run from the previous such branch");
	if (event->implausible)
		table_add_line(table, remarks,
			       "Implausible ranges dropped: %" PRIu64
			       " (the branches that end them still count)",
			       event->implausible);
	vec_for_each(row, &table->rows) {
		unsure |= ((const struct block *)row->item)->unsure;
		apportioned |= ((const struct block *)row->item)->apportioned;
		uncounted |= !((const struct block *)row->item)->stats.count;
	}
	if (uncounted)
		vec_push(
			remarks,
			"A block that is in no stack has no counters; one that only the timer saw has no average either");
	if (unsure)
		vec_push(remarks, event->mismatch ? REMARK_UNMATCHED : REMARK_UNSURE);
	if (apportioned)
		vec_push(
			remarks,
			"'~' Estimated: the block's share, by instructions, of the ranges that hold it");
}

static void prefetch_lines(const struct table *table, size_t nr)
{
	VEC(struct place) places = { 0 };

	for (const struct row *row = table->rows.v; nr--; row++)
		vec_push(&places, { row->binary, row->address });
	places_prefetch_own_lines(places.v, places.nr);
	vec_free(&places);
}

static void free_blocks(void *blocks)
{
	blocks_free(blocks);
}

struct filling {
	struct table *table;
	struct blocks *blocks;
	const struct profile *profile;
	const struct report_options *options;
};

static void fill_rows(void *context)
{
	const struct filling *filling = context;
	struct blocks *blocks = filling->blocks;

	blocks_build(blocks, filling->profile, filling->table->event, filling->options->blocks);
	blocks_add_unsampled(blocks, filling->profile);
	if (filling->options->hide_unresolved)
		keep_resolved(blocks);
	if (filling->options->relative)
		blocks_total_listed(blocks);
	add_rows(filling->table, blocks);
}

/* The first line of a binary takes as long as the rows do, if its DWARF is compressed. */
static void open_lines(void *context)
{
	const struct filling *filling = context;
	const struct binary *last = NULL;
	struct source_line line;

	if (filling->options->all_columns || filling->options->percent_limit)
		return;
	vec_for_each(range, &filling->table->event->ranges) {
		if (range->key.binary == last || range->filtered_out)
			continue;
		last = range->key.binary;
		place_own_line(range_end(&range->key), &line);
	}
}

struct table *block_table_new(const struct profile *profile, const struct profile_event *event,
			      const struct report_options *options)
{
	struct table *table = table_new(profile, event);
	struct blocks *blocks = arena_alloc(&table->arena, sizeof(*blocks));
	const struct event *leader = event->event->leader;

	parallel_pair(fill_rows, open_lines, &(struct filling){ table, blocks, profile, options });
	table->data = blocks;
	table->free_data = free_blocks;
	table->prefetch = prefetch_lines;
	table->verbose = options->view.verbose;
	table->graded = options->all_columns;

	if (leader == event->event && leader->nr_members > 1 && options->grouping != GROUP_NONE)
		table_name_group(table, leader);
	table_add_stack_heading(table);
	describe_counters(&table->legend, &table->arena, event);
	add_columns(table, options);
	table_limit(table, options->percent_limit);
	add_remarks(table);
	return table;
}
