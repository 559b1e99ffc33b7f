// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/call-table.h"

#include "ui/call-graph.h"
#include "ui/call-rows.h"
#include "ui/format.h"
#include "util/base/text.h"

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define HISTORY_ORDER "srcline,symbol,dso"

struct call_data {
	struct call_options options;
	struct sort_order order;
	struct call_paths paths;
	struct call_rows rows;
	u64 total;
	bool has_graphs; /* they are gathered when the first is printed */
};

static bool has_call_chains(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
}

bool wants_call_tables(const struct header *header, const struct report_options *options)
{
	bool chains = false, perf_shows_branches = false;

	if (call_options_refuse(&options->calls) || options->hierarchy)
		return false;
	if (call_options_ask(&options->calls))
		return true;
	vec_for_each(event, &header->events) {
		if ((*event)->is_timer)
			return true;
		chains |= has_call_chains(*event);
		perf_shows_branches |= (*event)->has_branches;
	}
	return chains && (!perf_shows_branches || options->kind == REPORT_OVERHEAD);
}

enum call_figure { CALL_CHILDREN, CALL_SELF, CALL_SAMPLES, CALL_PERIOD };

static double figure_value(const struct cell *cell)
{
	const struct call_row *row = cell->row->item;

	return (double)(cell->column->arg == CALL_CHILDREN ? row->children :
			cell->column->arg == CALL_SAMPLES  ? row->self_samples :
							     row->self);
}

static void print_figure(const struct cell *cell, struct out *out)
{
	const struct call_data *data = cell->table->data;
	const struct call_row *row = cell->row->item;

	if (cell->column->arg <= CALL_SELF)
		format_percent(out, percent_of(figure_value(cell), (double)data->total));
	else
		out_dec(out, cell->column->arg == CALL_SAMPLES ? row->self_samples : row->self, 0,
			' ');
}

static void print_key(const struct cell *cell, struct out *out)
{
	const struct call_data *data = cell->table->data;
	const struct call_row *row = cell->row->item;

	call_rows_print_key(&data->rows, data->order.keys[cell->column->arg], row->tally, row->step,
			    out);
}

static void print_graph(const struct table *table, const struct row *shown, struct out *out)
{
	struct call_data *data = table->data;
	const struct call_row *row = shown->item;
	const struct graph_printer printer = { &data->paths, &data->options, data->total,
					       table->verbose, out };
	bool leads_with_name = data->order.keys[0]->subject == KEY_SYMBOL &&
			       !data->options.branch_history;

	if (!data->has_graphs)
		call_rows_gather(&data->rows, call_graph_least(&data->options, data->total),
				 data->options.branch_history);
	data->has_graphs = true;
	call_graph_print(&printer, &row->graph,
			 leads_with_name ? data->paths.functions.steps.v[row->step].function :
					   UINT32_MAX);
}

static void add_figure_column(struct table *table, const char *title, enum call_figure figure)
{
	static const char *const fields[] = { "overhead_children", "overhead", "sample", "period" };
	bool is_share = figure <= CALL_SELF;

	vec_push(&table->columns, { .title = title,
				    .short_title = title,
				    .priority = is_share ? PRIORITY_ESSENTIAL : PRIORITY_MEDIUM,
				    .coloured = !table->columns.nr,
				    .stdio_width = is_share ? PERCENT_WIDTH : NUMBER_WIDTH,
				    .arg = figure,
				    .print = print_figure,
				    .value = figure_value,
				    .field = fields[figure] });
}

static void add_columns(struct table *table, const struct report_options *options)
{
	const struct call_data *data = table->data;

	if (data->rows.children)
		add_figure_column(table, "Children", CALL_CHILDREN);
	add_figure_column(table, data->rows.children ? "Self" : "Overhead", CALL_SELF);
	if (data->order.show_samples || options->show_samples)
		add_figure_column(table, "Samples", CALL_SAMPLES);
	if (data->order.show_period || options->show_period)
		add_figure_column(table, "Period", CALL_PERIOD);
	for (size_t i = 0; i < data->order.nr; i++) {
		vec_push(&table->columns, sort_key_column(&data->order, i));
		vec_last(&table->columns)->print = print_key;
	}
}

/* Among equals a caller comes before what it calls. */
static int compare_rows(const void *left, const void *right)
{
	const struct call_row *a = ((const struct row *)left)->item;
	const struct call_row *b = ((const struct row *)right)->item;

	return COMPARE(b->children, a->children) ?: COMPARE(a->depth, b->depth) ?: COMPARE(a, b);
}

static bool has_key(const struct sort_order *order, enum key_subject subject)
{
	for (size_t i = 0; i < order->nr; i++) {
		if (order->keys[i]->subject == subject)
			return true;
	}
	return false;
}

static void add_row(struct table *table, const struct call_row *item, bool hide_unresolved)
{
	const struct call_data *data = table->data;
	struct place place = frame_of_step(&data->paths, item->step)->key.place;
	struct row row = { .item = item, .start = NO_START };

	if (table->profile->config.tally_fields & TALLY_THREAD)
		row.thread = item->tally->key.thread;
	if (hide_unresolved && !place_symbol(place))
		return;
	if (has_key(&data->order, KEY_SYMBOL) || has_key(&data->order, KEY_LINE)) {
		row.symbol = place_symbol(place);
		row.address = has_key(&data->order, KEY_LINE) || !row.symbol ? place.address : 0;
	}
	if (row.symbol || row.address || has_key(&data->order, KEY_BINARY))
		row.binary = place.binary;
	vec_push(&table->rows, row);
}

static void add_rows(struct table *table, const struct report_options *options)
{
	struct call_data *data = table->data;
	const struct profile_event *event = table->event;
	u64 shown = 0;

	vec_for_each(row, &data->rows.list) {
		add_row(table, row, options->hide_unresolved);
		shown += row->self;
	}
	/* Children takes in samples that --dsos and --symbols leave out. */
	data->total = !options->relative  ? event->period + event->others.period :
		      data->rows.children ? event->period :
					    shown;
	vec_sort(&table->rows, compare_rows);
	vec_for_each(row, &table->rows) {
		row->rank = row - table->rows.v;
		row->percent = percent_of((double)((const struct call_row *)row->item)->children,
					  (double)data->total);
	}
	table_limit(table, options->percent_limit);
}

static void add_remarks(struct table *table)
{
	const struct call_data *data = table->data;
	const struct event *event = table->event->event;
	double cut = percent_of((double)data->paths.cut_period, (double)table->event->period);

	if (event->is_timer)
		vec_push(&table->remarks,
			 "Shares are of the time in user space, measured by a timer");
	else if (event->origin != ORIGIN_HARDWARE)
		vec_push(
			&table->remarks,
			"Shares are of the branches, not of the time; cycles are estimated, and predictions modelled");
	if (cut >= 0.05 && !data->options.branch_history)
		table_add_line(
			table, &table->remarks,
			"%.1f%% is in stacks that do not reach the thread's start%s, so outer callers lack it",
			cut, event->is_timer ? " ([cut])" : "");
}

static void free_data(void *context)
{
	struct call_data *data = context;

	call_rows_free(&data->rows);
	call_paths_free(&data->paths);
}

static struct table *call_table_new(const struct profile *profile,
				    const struct profile_event *event,
				    const struct sort_order *order,
				    const struct report_options *options)
{
	struct table *table = table_new(profile, event);
	struct call_data *data = arena_alloc(&table->arena, sizeof(*data));
	const struct call_options calls = call_options_settle(&options->calls);
	const struct call_paths_config config = {
		.functions = { calls.inlined == CALLS_YES, has_key(order, KEY_LINE) },
		.key = calls.key,
		.mark_cuts = event->event->origin != ORIGIN_HARDWARE,
	};

	data->options = calls;
	data->order = *order;
	table->data = data;
	table->free_data = free_data;
	table->verbose = options->view.verbose;
	table->print_below = calls.style == GRAPH_NONE ? NULL : print_graph;
	call_paths_init(&data->paths, profile, event, &config);
	data->rows = (struct call_rows){ &data->paths, &data->order,
					 calls.order == ORDER_CALLER ? TO_CALLEES : TO_CALLERS,
					 calls.children == CALLS_YES, .verbose = table->verbose };
	call_rows_count(&data->rows);
	add_rows(table, options);
	table_add_heading(table, event->samples + (options->relative ? 0 : event->others.samples),
			  data->total);
	add_remarks(table);
	add_columns(table, options);
	return table;
}

int load_call_tables(struct report *report, const struct report_options *options,
		     struct profile_config *config, struct error *err)
{
	bool history = options->calls.branch_history;
	const struct profile *profile;
	struct sort_order order;

	if (sort_order_parse(&order,
			     options->sort   ?:
				     history ? HISTORY_ORDER :
					       NULL,
			     false, err) < 0)
		return -1;
	if (order.branch_key)
		return error_set(err,
				 "sort key '%s' is for the branch table, which has no call graphs",
				 order.branch_key->name);
	config->stack_tallies = true;
	config->branch_history = history;
	config->max_stack = options->calls.max_stack;
	config->tally_fields |= order.tally_fields;
	if (view_read(&report->view, config, err) < 0 ||
	    (history ? view_need_stacks : view_need_samples)(&report->view, err) < 0 ||
	    (!history && call_options_ask(&options->calls) &&
	     view_need_call_stacks(&report->view, err) < 0))
		return -1;
	profile = report->view.profile;
	if (profile->timer && profile->timer->stack_tallies.nr)
		vec_push(&report->tables, call_table_new(profile, profile->timer, &order, options));
	vec_for_each(event, &profile->events) {
		/* The members of a :S group share their leader's branches. */
		if ((*event)->stack_tallies.nr && (!history || (*event)->stacks))
			vec_push(&report->tables, call_table_new(profile, *event, &order, options));
	}
	return 0;
}
