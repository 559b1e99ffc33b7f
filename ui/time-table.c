// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/time-table.h"

#include <math.h>

#include "ui/cells.h"
#include "ui/format.h"
#include "util/profile/cost-groups.h"
#include "util/profile/inlined-chain.h"

struct time_data {
	struct cost_groups groups;
	struct sort_order order;
	bool inlined;
};

static const struct cost *cost_in(const struct cell *cell)
{
	return &((const struct cost_group *)cell->row->item)->cost;
}

static double duration(const struct cell *cell)
{
	return cost_in(cell)->ns;
}

static double cycles(const struct cell *cell)
{
	return cost_in(cell)->cycles;
}

static double instructions(const struct cell *cell)
{
	return cost_in(cell)->instructions;
}

static double executions(const struct cell *cell)
{
	return ((const struct cost_group *)cell->row->item)->executions;
}

static double misses(const struct cell *cell)
{
	return cost_in(cell)->misses;
}

static double samples(const struct cell *cell)
{
	return cost_in(cell)->samples;
}

static double period(const struct cell *cell)
{
	return duration(cell) > 0 ? duration(cell) : cycles(cell);
}

static double ipc(const struct cell *cell)
{
	return cost_ipc(cost_in(cell));
}

static void print_duration(const struct cell *cell, struct out *out)
{
	format_duration(out, duration(cell));
}

static void print_scaled(const struct cell *cell, struct out *out)
{
	format_scaled(out, cell->column->value(cell));
}

static void print_misses(const struct cell *cell, struct out *out)
{
	if (cost_knows_misses(cost_in(cell)))
		format_scaled(out, misses(cell));
	else
		out_char(out, '-');
}

static void print_whole(const struct cell *cell, struct out *out)
{
	format_fixed(out, cell->column->value(cell), 0);
}

static void print_ipc(const struct cell *cell, struct out *out)
{
	format_cost_ipc(out, cell->table->event, cost_in(cell));
}

static void print_key(const struct cell *cell, struct out *out)
{
	const struct time_data *data = cell->table->data;
	const struct cost_group *group = cell->row->item;
	const struct sort_key *key = data->order.keys[cell->column->arg];
	bool verbose = cell->table->verbose;
	struct tally_key tally = {
		.to = group->place, .comm = group->comm, .thread = group->thread, .cpu = group->cpu
	};

	if (key->subject == KEY_LINE &&
	    ((data->inlined && print_inlined_chain(out, group->place, verbose)) ||
	     format_own_line(out, group->place)))
		return;
	if (key->subject >= KEY_SYMBOL && !group->place.binary && !group->place.address &&
	    cell->table->event->time_source == TIME_FROM_ESTIMATES) {
		out_str(out, "[code that no burst saw]");
		return;
	}
	/* What has no line or no symbol is one row for its function or stretch. */
	tally.to.address = group->start;
	tally.from = tally.to;
	if (key->subject == KEY_LINE && group->symbol)
		format_name(out, symbol_name(group->place.binary, group->symbol), verbose);
	else
		sort_key_print(key, &tally, group->symbol, verbose ? NAMES_VERBOSE : NAMES_SHORT,
			       out);
}

enum need {
	WITH_NS = 1 << 0,
	WITH_CYCLES = 1 << 1,
	WITH_STACKS = 1 << 2,
	WHEN_COUNTING = 1 << 3,
	WHEN_PERIOD = 1 << 4,
	OF_THE_RUN = 1 << 5,
	OF_THE_STACKS = 1 << 6,
	BY_LINES = 1 << 7,
};

/* A column is shown when all that its @arg names holds. */
static const struct column columns[] = {
	{ "Time%", "Time%", PRIORITY_ESSENTIAL, .coloured = true, .stdio_width = 8,
	  .arg = OF_THE_RUN, .print = cell_print_percent, .value = cell_percent,
	  .field = "overhead" },
	{ "Sampled Cycles%", "Cycles%", PRIORITY_ESSENTIAL, .coloured = true, .arg = OF_THE_STACKS,
	  .print = cell_print_percent, .value = cell_percent, .field = "overhead" },
	{ "Samples", "Samples", PRIORITY_LOW, .arg = WHEN_COUNTING, .print = print_whole,
	  .value = samples, .field = "sample" },
	{ "Period", "Period", PRIORITY_LOW, .arg = WHEN_PERIOD, .print = print_whole,
	  .value = period, .field = "period" },
	{ "Time", "Time", PRIORITY_LOW, .arg = WITH_NS, .print = print_duration,
	  .value = duration },
	{ "Cycles", "Cycles", PRIORITY_HIGH, .arg = WITH_CYCLES, .print = print_scaled,
	  .value = cycles },
	{ "Executions", "Runs", PRIORITY_MEDIUM, .arg = WITH_STACKS | BY_LINES,
	  .print = cell_print_count, .value = executions },
	{ "Instructions", "Insns", PRIORITY_HIGH, .arg = WITH_STACKS, .print = cell_print_count,
	  .value = instructions },
	{ "IPC", "IPC", PRIORITY_ESSENTIAL, .arg = WITH_STACKS | WITH_CYCLES, .print = print_ipc,
	  .value = ipc },
	{ "Misses", "Misses", PRIORITY_HIGH, .arg = WITH_STACKS, .print = print_misses,
	  .value = misses },
};

static bool is_of_the_stacks(const struct profile_event *event)
{
	return event->time_source == TIME_FROM_STACKS && !event->has_executions;
}

static void add_columns(struct table *table, const struct report_options *options)
{
	const struct time_data *data = table->data;
	const struct sort_order *order = &data->order;
	u32 holds = is_of_the_stacks(table->event) ? OF_THE_STACKS : OF_THE_RUN;

	holds |= data->groups.total.ns > 0 ? WITH_NS : 0;
	holds |= data->groups.total.cycles > 0 ? WITH_CYCLES : 0;
	holds |= table->event->time_source != TIME_FROM_SAMPLES ? WITH_STACKS : 0;
	holds |= order->show_samples || options->show_samples || table->verbose ? WHEN_COUNTING : 0;
	holds |= order->show_period || options->show_period ? WHEN_PERIOD : 0;
	for (size_t i = 0; i < order->nr; i++)
		holds |= order->keys[i]->subject == KEY_LINE ? BY_LINES : 0;
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (!(columns[i].arg & ~holds))
			vec_push(&table->columns, columns[i]);
	}
	for (size_t i = 0; i < order->nr; i++) {
		struct column column = sort_key_column(order, i);

		column.print = print_key;
		vec_push(&table->columns, column);
	}
}

static unsigned int axes_of(const struct sort_order *order, bool inlined)
{
	static const unsigned int axes[KEY_CYCLES + 1] = {
		[KEY_COMM] = COST_BY_COMM,	 [KEY_THREAD] = COST_BY_THREAD,
		[KEY_CPU] = COST_BY_CPU,	 [KEY_BINARY] = COST_BY_BINARY,
		[KEY_SYMBOL] = COST_BY_FUNCTION, [KEY_LINE] = COST_BY_LINE,
	};
	unsigned int all = 0;

	for (size_t i = 0; i < order->nr; i++)
		all |= axes[order->keys[i]->subject];
	return all & COST_BY_LINE && inlined ? all | COST_BY_INLINED_CHAIN : all;
}

static void add_rows(struct table *table, unsigned int axes)
{
	const struct time_data *data = table->data;

	vec_for_each(group, &data->groups.list) {
		struct row row = { .item = group,
				   .percent = cost_share(&group->cost, &data->groups.total),
				   .thread = group->thread,
				   .start = NO_START };

		if (axes & (COST_BY_BINARY | COST_BY_FUNCTION | COST_BY_LINE))
			row.binary = group->place.binary;
		if (axes & (COST_BY_FUNCTION | COST_BY_LINE)) {
			row.symbol = group->symbol;
			row.address = group->place.address;
		}
		table_add_row(table, row);
	}
}

static void add_remarks(struct table *table, unsigned int axes)
{
	const struct profile_event *event = table->event;
	struct profile_event shown = *event;
	string_vec *remarks = &table->remarks;
	bool unsure = false;

	if (event->time_source == TIME_FROM_SAMPLES)
		return;
	shown.nr_counters = 0;
	shown.cycles_source = shown.cycles_source ?: CYCLES_ESTIMATED;
	shown.modelled_mispredicts = false;
	describe_origins(remarks, &table->arena, &shown);
	if (event->modelled_mispredicts)
		vec_push(remarks, "Misses: of branches; modelled, not measured");
	if (is_of_the_stacks(event))
		vec_push(remarks, "Figures are sums over the stacks, not over the whole run");
	else if (!event->exact)
		vec_push(remarks, "Instructions and misses: estimated for the whole run");
	if (axes & COST_BY_LINE && !(axes & COST_BY_INLINED_CHAIN))
		vec_push(remarks,
			 "Inlined code counts for the line that calls it; --inline splits it");
	if (axes & COST_BY_LINE && event->time_source != TIME_FROM_TIMER)
		vec_push(remarks, "A range's cycles are shared evenly among its instructions");
	if (axes & COST_BY_LINE && event->time_source == TIME_FROM_TIMER)
		vec_push(remarks, REMARK_SKID);
	vec_for_each(row, &table->rows) {
		const struct cost *cost = &((const struct cost_group *)row->item)->cost;

		unsure |= cost_ipc(cost) > 0 && cost_is_unsure(event, cost);
	}
	if (unsure)
		vec_push(remarks, REMARK_UNSURE);
}

static void free_data(void *data)
{
	cost_groups_free(&((struct time_data *)data)->groups);
}

struct table *time_table_new(const struct profile *profile, const struct profile_event *event,
			     const struct sort_order *order, const struct report_options *options)
{
	struct table *table = table_new(profile, event);
	struct time_data *data = arena_alloc(&table->arena, sizeof(*data));
	const struct cost_grouping grouping = { .axes = axes_of(order, options->inlined),
						.relative = options->relative,
						.hide_unresolved = options->hide_unresolved };

	data->order = *order;
	data->inlined = options->inlined;
	table->data = data;
	table->free_data = free_data;
	table->verbose = options->view.verbose;
	table->of_functions = grouping.axes & COST_BY_FUNCTION && !(grouping.axes & COST_BY_LINE);
	cost_groups_build(&data->groups, profile, event, &grouping);

	if (event->event->nr_members > 1 && options->grouping != GROUP_NONE)
		table_name_group(table, event->event);
	table_add_heading(table, event->samples, event->period);
	/* A count of branches would be taken for the whole of which the rows are parts. */
	if (event->time_source != TIME_FROM_SAMPLES)
		vec_remove(&table->heading, 1);
	add_columns(table, options);
	add_rows(table, grouping.axes);
	table_limit(table, options->percent_limit);
	add_remarks(table, grouping.axes);
	return table;
}
