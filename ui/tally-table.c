// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tally-table.h"

#include "ui/format.h"
#include "ui/run-heading.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/profile/place-sort.h"

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12

struct tally_data {
	struct sort_order order;
	size_t nr_events;
	bool short_names;
	u64 *totals; /* of the periods, for each event */
};

static enum name_style names_of(const struct table *table)
{
	if (table->verbose)
		return NAMES_VERBOSE;
	return ((const struct tally_data *)table->data)->short_names ? NAMES_SHORT : NAMES_PLAIN;
}

static void print_axis(void *context, size_t axis, const struct tally_key *tally, struct out *out)
{
	const struct table *table = context;
	const struct tally_data *data = table->data;

	sort_key_print(data->order.keys[axis], tally, NULL, names_of(table), out);
}

static void add_rows(struct table *table, const struct tally_request *request)
{
	struct tally_grouping grouping = { .profile = request->profile,
					   .events = request->events,
					   .nr_events = request->nr_events,
					   .branches = request->branches,
					   .relative = request->options->relative,
					   .hide_unresolved = request->options->hide_unresolved,
					   .nr_axes = request->order->nr,
					   .print_axis = print_axis,
					   .context = table };
	struct tally_data *data = table->data;
	tally_group_vec groups = { 0 };

	for (size_t i = 0; i < grouping.nr_axes; i++)
		grouping.axes[i] = (struct tally_axis){ request->order->keys[i]->subject,
							request->order->keys[i]->at_source };
	group_tallies(&grouping, &table->arena, &groups, data->totals);
	vec_for_each(group, &groups)
		vec_push(&table->rows, { .item = *group });
	vec_free(&groups);
}

/* The second event's period settles most ties, where there is room for it. */
static u64 key_of_row(const void *row, void *context)
{
	const struct tally_group *group = ((const struct row *)row)->item;
	const struct tally_data *data = context;
	u64 first = group->sums[0].period;

	if (data->nr_events == 1)
		return ~first;
	return first >= UINT32_MAX ? 0 : ~(first << 32 | MIN(group->sums[1].period, UINT32_MAX));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *first = left, *second = right;
	const struct tally_group *a = first->item, *b = second->item;
	const struct tally_data *data = context;

	for (size_t i = 0; i < data->nr_events; i++) {
		if (a->sums[i].period != b->sums[i].period)
			return COMPARE(b->sums[i].period, a->sums[i].period);
	}
	return COMPARE(first->rank, second->rank);
}

/* A row leads to the code that its first key of symbols or lines names, or else to a binary. */
static void locate_row(struct row *row, const struct sort_order *order)
{
	const struct tally_group *group = row->item;
	const struct tally_key *tally = &group->hottest;

	row->thread = tally->thread;
	row->start = NO_START;
	for (size_t i = 0; i < order->nr; i++) {
		const struct sort_key *key = order->keys[i];
		struct place place = sort_key_place(key, tally);

		if (key->subject == KEY_BINARY && !row->binary)
			row->binary = place.binary;
		if (key->subject == KEY_SYMBOL || key->subject == KEY_LINE) {
			row->binary = place.binary;
			row->symbol = group->symbols[key->at_source] ?: place_symbol(place);
			row->address = place.address;
			return;
		}
	}
}

static double overhead_of(const struct tally_data *data, const struct row *row, size_t event)
{
	const struct tally_group *group = row->item;

	return percent_of((double)group->sums[event].period, (double)data->totals[event]);
}

static struct place source_of_row(const void *row)
{
	return ((const struct tally_group *)((const struct row *)row)->item)->hottest.from;
}

static int compare_tallies_of_rows(const void *left, const void *right)
{
	const struct tally_group *a = ((const struct row *)left)->item;
	const struct tally_group *b = ((const struct row *)right)->item;

	return tally_order(&a->hottest, &b->hottest);
}

static void rank_rows(struct table *table)
{
	vec_for_each(row, &table->rows)
		row->rank = row - table->rows.v;
}

/* By place is the tallies' order too, unless they differ in command, thread or CPU. */
static void sort_rows_by_tally(struct table *table)
{
	vec_sort_by_place(&table->rows, source_of_row, compare_tallies_of_rows);
	for (size_t i = 1; i < table->rows.nr; i++) {
		if (compare_tallies_of_rows(&table->rows.v[i - 1], &table->rows.v[i]) > 0) {
			vec_sort(&table->rows, compare_tallies_of_rows);
			return;
		}
	}
}

static void order_rows(struct table *table)
{
	struct tally_data *data = table->data;

	vec_for_each(row, &table->rows) {
		row->percent = overhead_of(data, row, 0);
		locate_row(row, &data->order);
	}
	/* Ties are settled first, while the rows still lie near their data. */
	sort_rows_by_tally(table);
	rank_rows(table);
	vec_sort_by_key(&table->rows, key_of_row, compare_rows, data);
	rank_rows(table);
}

enum figure_kind { FIGURE_OVERHEAD, FIGURE_SAMPLES, FIGURE_PERIOD };

static double figure_value(const struct cell *cell)
{
	const struct tally_sum *first = ((const struct tally_group *)cell->row->item)->sums;

	return (double)(cell->column->arg == FIGURE_SAMPLES ? first->samples : first->period);
}

/* The figures of a group's events stand side by side in one cell. */
static void print_figures(const struct cell *cell, struct out *out)
{
	const struct tally_data *data = cell->table->data;
	const struct tally_group *group = cell->row->item;

	for (size_t i = 0; i < data->nr_events; i++) {
		const struct tally_sum *figure = &group->sums[i];
		double overhead = overhead_of(data, cell->row, i);

		if (i)
			out_char(out, ' ');
		if (cell->column->arg == FIGURE_OVERHEAD) {
			out_repeat(out, ' ', i ? (overhead < 9.995) + (overhead < 99.995) : 0);
			format_percent(out, overhead);
		} else {
			out_dec(out,
				cell->column->arg == FIGURE_SAMPLES ? figure->samples :
								      figure->period,
				i ? NUMBER_WIDTH - 1 : 0, ' ');
		}
	}
}

static void print_key(const struct cell *cell, struct out *out)
{
	const struct tally_data *data = cell->table->data;
	const struct tally_group *group = cell->row->item;
	const struct sort_key *key = data->order.keys[cell->column->arg];

	sort_key_print(key, &group->hottest, group->symbols[key->at_source], names_of(cell->table),
		       out);
}

static double cycles_value(const struct cell *cell)
{
	return ((const struct tally_group *)cell->row->item)->hottest.cycles;
}

static void add_figure_column(struct table *table, const char *title, enum figure_kind kind)
{
	static const char *const fields[] = { "overhead", "sample", "period" };
	const struct tally_data *data = table->data;
	bool overhead = kind == FIGURE_OVERHEAD;
	size_t width = data->nr_events * (overhead ? PERCENT_WIDTH : NUMBER_WIDTH);

	vec_push(&table->columns, { .title = title,
				    .short_title = title,
				    .priority = overhead ? PRIORITY_ESSENTIAL : PRIORITY_MEDIUM,
				    .coloured = overhead,
				    .stdio_width = MIN(width, UINT16_MAX),
				    .arg = kind,
				    .print = print_figures,
				    .value = figure_value,
				    .field = fields[kind] });
}

/* As in perf, a column that a filter leaves one value in moves to the heading. */
static bool elide(struct table *table, const struct tally_request *request,
		  const struct sort_key *key)
{
	const struct filter_options *filter = &request->options->view.filter;
	const char *list = NULL;

	if (key->subject == KEY_COMM)
		list = filter->comms;
	else if (key->subject == KEY_BINARY && !request->branches)
		list = filter->dsos;
	if (!list || strchr(list, ',') || starts_with(list, "file://"))
		return false;
	table_add_line(table, &table->remarks, "%s: %s", key->name, list);
	return true;
}

static bool counts_branches(const struct tally_request *request)
{
	return request->branches || event_counts_branches(request->events[0]->event);
}

static void add_columns(struct table *table, const struct tally_request *request)
{
	const struct sort_order *order = request->order;
	size_t nr_figures;

	add_figure_column(table, "Overhead", FIGURE_OVERHEAD);
	if (request->profile->config.tally_cycles) {
		table->columns.v->title = "Sampled Cycles%";
		table->columns.v->short_title = "Cycles%";
	} else if (counts_branches(request)) {
		table->columns.v->title = "Overhead (branches)";
		table->columns.v->short_title = "Branches%";
	}
	if (order->show_samples || request->options->show_samples)
		add_figure_column(table, "Samples", FIGURE_SAMPLES);
	if (order->show_period || request->options->show_period)
		add_figure_column(table, "Period", FIGURE_PERIOD);
	nr_figures = table->columns.nr;
	for (size_t i = 0; i < order->nr; i++) {
		const struct sort_key *key = order->keys[i];
		struct column column = sort_key_column(order, i);
		bool needed = request->options->hierarchy || request->options->fields ||
			      (i == order->nr - 1 && table->columns.nr == nr_figures);

		if (!needed && elide(table, request, key))
			continue;
		column.print = print_key;
		column.value = key->subject == KEY_CYCLES ? cycles_value : NULL;
		vec_push(&table->columns, column);
	}
}

static void name_table(struct table *table, const struct tally_request *request)
{
	const struct event *leader = request->events[0]->event->leader;
	struct out name = { 0 };

	if (request->options->grouping == GROUP_NONE)
		return;
	if (request->events[request->nr_events - 1]->event->leader == leader) {
		if (leader->nr_members > 1)
			table_name_group(table, leader);
		return;
	}
	for (size_t i = 0; i < request->nr_events; i++)
		out_printf(&name, "%s%s", i ? ", " : "", request->events[i]->event->name);
	table->name = arena_strdup(&table->arena, out_string(&name));
	out_free(&name);
}

static void add_heading(struct table *table, const struct tally_request *request)
{
	const struct tally_data *data = table->data;
	u64 samples = 0, count = 0;

	for (size_t i = 0; i < request->nr_events; i++) {
		const struct profile_event *event = request->events[i];
		bool others = !request->options->relative;

		if (!request->branches) {
			samples += event->samples + (others ? event->others.samples : 0);
			count += data->totals[i];
		} else if (event_has_stacks(event) || i == 0) {
			/* The members of a :S group share their leader's stacks. */
			samples += event->exact_tallies || request->profile->config.tally_cycles ?
					   event->entries :
					   data->totals[i];
			count += data->totals[i];
		}
	}
	table_add_heading(table, samples, count);
}

static const char *way_to_time(const struct event *event)
{
	if (event_is_clock(event) || event_counts_cycles(event))
		return "--no-branch-stack ranks by time";
	return event->has_ranges ? "--total-cycles --sort sym ranks by cycles" :
				   "record with -b to get cycles";
}

static void add_remarks(struct table *table, const struct tally_request *request)
{
	struct profile_event shown = *request->events[0];

	if (counts_branches(request) && !request->profile->config.tally_cycles)
		table_add_line(table, &table->remarks, "Shares are of branches, not of time; %s",
			       way_to_time(shown.event));
	if (!request->branches)
		return;
	shown.exact = shown.exact_tallies;
	shown.mismatch = shown.exact ? shown.mismatch : MISMATCH_NONE;
	shown.nr_counters = 0;
	shown.modelled_mispredicts &= !!(request->order->tally_fields & TALLY_MISPREDICT);
	if (shown.event->origin != ORIGIN_HARDWARE) {
		shown.cycles_source = CYCLES_ESTIMATED;
		describe_origins(&table->remarks, &table->arena, &shown);
	}
}

struct table *tally_table_new(const struct tally_request *request)
{
	struct table *table = table_new(request->profile, request->events[0]);
	struct tally_data *data = arena_alloc(&table->arena, sizeof(*data));

	data->order = *request->order;
	data->nr_events = request->nr_events;
	data->totals = arena_array(&table->arena, request->nr_events, sizeof(*data->totals));
	data->short_names = request->options->all_columns || profile_run(request->profile);
	table->data = data;
	table->verbose = request->options->view.verbose;

	add_rows(table, request);
	order_rows(table);
	table_limit(table, request->options->percent_limit);
	name_table(table, request);
	add_heading(table, request);
	add_remarks(table, request);
	add_columns(table, request);
	return table;
}
