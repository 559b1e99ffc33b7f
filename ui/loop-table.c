// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/loop-table.h"

#include <math.h>

#include "ui/cells.h"
#include "ui/format.h"
#include "util/profile/inlined-chain.h"
#include "util/profile/loops.h"

static const struct loop *loop_in(const struct cell *cell)
{
	return cell->row->item;
}

/* Code that seldom starts over, such as a generator's, would put all its passes on a few
 * iterations. */
static double per_iteration(const struct cell *cell, double sum)
{
	double passes = fmax(loop_in(cell)->iterations, loop_in(cell)->entries);

	return passes > 0 ? sum / passes : 0;
}

static double cycles(const struct cell *cell)
{
	return per_iteration(cell, loop_in(cell)->cycles);
}

static double instructions(const struct cell *cell)
{
	return per_iteration(cell, loop_in(cell)->instructions);
}

static double ipc(const struct cell *cell)
{
	return cycles(cell) > 0 && !loop_in(cell)->unsure ? instructions(cell) / cycles(cell) : 0;
}

static double mispredicts(const struct cell *cell)
{
	return per_iteration(cell, misses_of(cell->table->event, &loop_in(cell)->stats));
}

static double iterations(const struct cell *cell)
{
	return loop_in(cell)->iterations;
}

static double trips(const struct cell *cell)
{
	return loop_trips(cell->table->data, loop_in(cell)).count;
}

static double estimated_trips(const struct cell *cell)
{
	return loop_trips(cell->table->data, loop_in(cell)).estimate;
}

static double depth(const struct cell *cell)
{
	return loop_in(cell)->depth;
}

static double with_calls(const struct cell *cell)
{
	return fmin(cell->row->percent + loop_in(cell)->share_of_calls, 100);
}

static void print_with_calls(const struct cell *cell, struct out *out)
{
	format_percent(out, with_calls(cell));
}

static void print_whole(const struct cell *cell, struct out *out)
{
	format_fixed(out, cell->column->value(cell), 0);
}

static void print_figure(const struct cell *cell, struct out *out)
{
	if (cell->column->value(cell) > 0)
		format_cycles(out, cell->column->value(cell));
	else
		out_char(out, '-');
}

static void print_cycles(const struct cell *cell, struct out *out)
{
	const struct block one = {
		.stats = { .timed = loop_in(cell)->stats.timed > 0, .cycles = cycles(cell) },
		.unsure = loop_in(cell)->unsure,
	};

	format_block_cycles(out, &one);
}

static void print_ipc(const struct cell *cell, struct out *out)
{
	if (ipc(cell) > 0)
		format_fixed(out, ipc(cell), 2);
	else
		out_char(out, '-');
}

static void print_mispredicts(const struct cell *cell, struct out *out)
{
	format_average(out, mispredicts(cell));
}

static void print_trips(const struct cell *cell, struct out *out)
{
	struct trips trips = loop_trips(cell->table->data, loop_in(cell));
	double tenths = round(10 * trips.count);

	if (trips.lower_bound) {
		out_str(out, ">=");
		format_fixed(out, tenths < 10 ? tenths / 10 : floor(tenths / 10), tenths < 10);
	} else if (trips.count < 0.05) {
		format_average(out, trips.count);
	} else {
		format_fixed(out, trips.count, trips.count < 100 && fmod(tenths, 10) != 0);
	}
}

static void print_estimated_trips(const struct cell *cell, struct out *out)
{
	out_char(out, estimated_trips(cell) > 0 ? '~' : '-');
	if (estimated_trips(cell) > 0)
		format_fixed(out, fmax(estimated_trips(cell), trips(cell)),
			     estimated_trips(cell) < 9.95);
}

static void print_whole_runs(const struct cell *cell, struct out *out)
{
	const struct loop_runs *runs = &loop_in(cell)->runs;

	if (runs->whole)
		out_printf(out, "%" PRIu64 "-%" PRIu64, runs->fewest, runs->most);
	else
		out_char(out, '-');
}

static struct place header_of(const struct row *row)
{
	return (struct place){ row->binary, row->start };
}

static void print_place(const struct cell *cell, struct out *out)
{
	const struct row *row = cell->row;

	for (u32 i = 1; i < loop_in(cell)->depth; i++)
		out_str(out, i + 1 < loop_in(cell)->depth ? "  " : "`-");
	if (!format_own_line(out, (struct place){ row->binary, row->address }) &&
	    !format_own_line(out, header_of(row)))
		format_symbol_offset(out, header_of(row));
	if (loop_in(cell)->calls)
		out_str(out, " +calls");
}

static void print_inlined(const struct cell *cell, struct out *out)
{
	if (!print_inlined_chain(out, (struct place){ cell->row->binary, cell->row->address },
				 cell->table->verbose))
		out_char(out, '-');
}

static void print_header(const struct cell *cell, struct out *out)
{
	out_hex(out, cell->row->start, 0, ' ');
}

enum need {
	WITH_CYCLES = 1 << 0,
	WITHOUT_CYCLES = 1 << 1,
	WHEN_SAMPLED = 1 << 2,
	WHEN_VERBOSE = 1 << 3,
	WHEN_INLINED = 1 << 4,
	WITH_CALL_STACKS = 1 << 5,
};

/* A column is shown when all that its @arg names holds. */
static const struct column columns[] = {
	{ "Cycles%", "Cycles%", PRIORITY_ESSENTIAL, .coloured = true, .arg = WITH_CYCLES,
	  .print = cell_print_percent, .value = cell_percent },
	{ "Count%", "Count%", PRIORITY_ESSENTIAL, .coloured = true, .arg = WITHOUT_CYCLES,
	  .print = cell_print_percent, .value = cell_percent },
	{ "With Calls%", "+Calls%", PRIORITY_HIGH, .arg = WITH_CYCLES | WITH_CALL_STACKS,
	  .print = print_with_calls, .value = with_calls },
	{ "Cycles/Iter", "Cyc/It", PRIORITY_ESSENTIAL, .arg = WITH_CYCLES, .print = print_cycles,
	  .value = cycles },
	{ "Insns/Iter", "Ins/It", PRIORITY_HIGH, .print = print_figure, .value = instructions },
	{ "IPC", "IPC", PRIORITY_LOW, .arg = WITH_CYCLES, .print = print_ipc, .value = ipc },
	{ "Mispredicts/Iter", "Miss/It", PRIORITY_HIGH, .print = print_mispredicts,
	  .value = mispredicts },
	{ "Trips", "Trips", PRIORITY_ESSENTIAL, .print = print_trips, .value = trips },
	{ "Est. Trips", "Est.", PRIORITY_MEDIUM, .arg = WHEN_SAMPLED,
	  .print = print_estimated_trips, .value = estimated_trips },
	{ "Whole Runs", "Runs", PRIORITY_LOW, .arg = WHEN_VERBOSE, .print = print_whole_runs },
	{ "Iterations", "Iters", PRIORITY_LOW, .arg = WHEN_VERBOSE, .print = print_whole,
	  .value = iterations },
	{ "Header", "Header", PRIORITY_LOW, .arg = WHEN_VERBOSE, .print = print_header },
	{ "Depth", "Depth", PRIORITY_LOW, .print = print_whole, .value = depth },
	{ "Loop", "Loop", PRIORITY_ESSENTIAL, .left_aligned = true, .elastic = true,
	  .print = print_place },
	{ "Shared Object", "Object", PRIORITY_MEDIUM, .left_aligned = true, .elastic = true,
	  .print = cell_print_binary },
	{ "Symbol", "Symbol", PRIORITY_HIGH, .left_aligned = true, .elastic = true,
	  .print = cell_print_symbol },
	{ "Inlined Calls", "Inlined", PRIORITY_ESSENTIAL, .left_aligned = true, .elastic = true,
	  .arg = WHEN_INLINED, .print = print_inlined },
};

static void add_columns(struct table *table, const struct report_options *options, bool times_calls)
{
	u32 holds = table->event->cycles_source == CYCLES_NONE ? WITHOUT_CYCLES : WITH_CYCLES;

	holds |= times_calls ? WITH_CALL_STACKS : 0;
	holds |= (table->event->exact ? 0 : WHEN_SAMPLED) | (table->verbose ? WHEN_VERBOSE : 0);
	holds |= options->inlined ? WHEN_INLINED : 0;
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (!(columns[i].arg & ~holds))
			vec_push(&table->columns, columns[i]);
	}
}

/* By parent, with the outermost loops last; and then the costliest first. */
static int compare_siblings(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	const struct loop *a_loop = a->item, *b_loop = b->item;

	if (a_loop->parent != b_loop->parent)
		return COMPARE(a_loop->parent, b_loop->parent);
	return COMPARE(b->percent, a->percent) ?: COMPARE(a_loop->header, b_loop->header);
}

typedef VEC(struct row) row_vec;

static u32 parent_of(const struct row *row)
{
	return ((const struct loop *)row->item)->parent;
}

static void add_children(struct table *table, const row_vec *rows, u32 parent)
{
	const struct loops *loops = table->data;

	for (size_t i = vec_bisect(rows, row, parent_of(row) < parent);
	     i < rows->nr && parent_of(&rows->v[i]) == parent; i++) {
		table_add_row(table, rows->v[i]);
		add_children(table, rows, (const struct loop *)rows->v[i].item - loops->list.v);
	}
}

static void add_rows(struct table *table, const struct report_options *options)
{
	const struct loops *loops = table->data;
	row_vec rows = { 0 };

	vec_for_each(loop, &loops->list) {
		const struct block *header = flow_block(&loops->flow, loop->header);

		if (options->hide_unresolved && !header->symbol)
			continue;
		vec_push(&rows, { .item = loop,
				  .percent = blocks_share(&loops->flow.blocks, &loop->stats),
				  .binary = header->key.binary,
				  .symbol = header->symbol,
				  .start = header->key.start,
				  .address = flow_block(&loops->flow, loop->test)->key.end });
	}
	vec_sort(&rows, compare_siblings);
	add_children(table, &rows, NO_LOOP);
	vec_free(&rows);
}

static void add_remarks(struct table *table, const struct report_options *options)
{
	const struct loops *loops = table->data;
	string_vec *remarks = &table->remarks;
	bool bounded = false, unsure = false;

	describe_origins(remarks, &table->arena, table->event);
	vec_for_each(row, &table->rows) {
		bounded |= loop_trips(loops, row->item).lower_bound;
		unsure |= ((const struct loop *)row->item)->unsure;
	}
	if (table->rows.nr)
		vec_push(
			remarks,
			"A loop's figures include its inner loops, but not the functions that it calls ('+calls')");
	else if (!loops->list.nr && !options->view.filter.dsos && !options->view.filter.symbols)
		vec_push(remarks, "No loop was seen");
	if (bounded)
		vec_push(
			remarks,
			"'>=' A lower bound: the loop outlasts the stack. '~' Estimated from how often it ends");
	if (unsure)
		vec_push(remarks, table->event->mismatch ? REMARK_UNMATCHED : REMARK_UNSURE);
	if (loops->flow.incomplete)
		vec_push(
			remarks,
			"Where the code is missing only simple loops are found; supply it with --binary or --symfs");
}

static void free_loops(void *loops)
{
	loops_free(loops);
}

struct table *loop_table_new(const struct profile *profile, const struct profile_event *event,
			     const struct stack_log *log, const struct report_options *options)
{
	struct table *table = table_new(profile, event);
	struct loops *loops = arena_alloc(&table->arena, sizeof(*loops));

	loops_find(loops, profile, event);
	loops_follow_stacks(loops, log);
	if (options->relative)
		blocks_total_listed(&loops->flow.blocks);
	table->data = loops;
	table->free_data = free_loops;
	table->verbose = options->view.verbose;
	table_add_stack_heading(table);
	add_columns(table, options, !options->relative && loops_time_calls(loops));
	add_rows(table, options);
	table_limit(table, options->percent_limit);
	add_remarks(table, options);
	return table;
}

static int add_tables(struct report *report, const struct report_options *options,
		      const struct stack_log *log, struct error *err)
{
	const struct profile *profile = report->view.profile;

	vec_for_each(event, &profile->events) {
		if (event_has_stacks(*event) && event_need_ranges(*event, err) == 0)
			vec_push(&report->tables, loop_table_new(profile, *event, log, options));
	}
	return report->tables.nr ? 0 : -1;
}

static bool may_have_call_stacks(const struct header *header)
{
	vec_for_each(event, &header->events) {
		if ((*event)->origin != ORIGIN_HARDWARE ||
		    (*event)->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			return true;
	}
	return false;
}

int load_loop_tables(struct report *report, const struct report_options *options,
		     struct profile_config *config, struct error *err)
{
	struct stack_log log = { 0 };
	int ret = -1;

	config->ranges = true;
	config->stack_tallies = may_have_call_stacks(report->view.sessions.v[0]->header);
	config->visit_stack = stack_log_add;
	config->visit_context = &log;
	if (view_read(&report->view, config, err) == 0 && view_need_stacks(&report->view, err) == 0)
		ret = add_tables(report, options, &log, err);
	stack_log_free(&log);
	return ret;
}
