// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/source-table.h"

#include "ui/cells.h"
#include "ui/format.h"
#include "util/base/text.h"
#include "util/profile/cost-groups.h"
#include "util/profile/inlined-chain.h"
#include "util/sym/source.h"

#define CONTEXT_LINES 2
#define LONGEST_IDLE_RUN 40 /* of more lines that cost nothing, only the context is shown */
#define TAB_WIDTH 4

struct source_row {
	struct source_line source; /* zeroes for the code that has no line */
	const char *text; /* may be NULL */
	const struct cost_group *group; /* NULL if the line cost nothing */
	bool starts_file;
};

typedef VEC(struct source_row) source_row_vec;

struct source_data {
	struct cost_groups groups;
	source_row_vec rows;
};

static const struct source_row *row_in(const struct cell *cell)
{
	return cell->row->item;
}

static const struct cost *cost_in(const struct cell *cell)
{
	static const struct cost nothing;

	return row_in(cell)->group ? &row_in(cell)->group->cost : &nothing;
}

static double cycles(const struct cell *cell)
{
	return cost_in(cell)->cycles;
}

static double executions(const struct cell *cell)
{
	return row_in(cell)->group ? row_in(cell)->group->executions : 0;
}

static double instructions(const struct cell *cell)
{
	return cost_in(cell)->instructions;
}

static double misses(const struct cell *cell)
{
	return cost_in(cell)->misses;
}

static double position(const struct cell *cell)
{
	return -(double)cell->row->rank;
}

static void print_share(const struct cell *cell, struct out *out)
{
	if (row_in(cell)->group)
		cell_print_percent(cell, out);
}

static void print_count(const struct cell *cell, struct out *out)
{
	if (row_in(cell)->group)
		cell_print_count(cell, out);
}

static void print_misses(const struct cell *cell, struct out *out)
{
	if (cost_knows_misses(cost_in(cell)))
		format_scaled(out, misses(cell));
	else
		print_count(cell, out);
}

static void print_line(const struct cell *cell, struct out *out)
{
	const struct source_row *row = row_in(cell);

	if (row->starts_file)
		print_source_line(out, &row->source);
	else if (row->source.line)
		out_dec(out, row->source.line, 0, ' ');
}

static void print_text(const struct cell *cell, struct out *out)
{
	const struct source_row *row = row_in(cell);
	struct out text = { 0 };

	for (const char *at = row->text ?: ""; *at && *at != '\r'; at++) {
		if (*at == '\t')
			out_repeat(&text, ' ', TAB_WIDTH - (long)(text.len % TAB_WIDTH));
		else
			out_char(&text, *at);
	}
	out_text(out, row->source.line ? out_string(&text) : "(code without a line)");
	out_free(&text);
}

static void add_columns(struct table *table, const struct cost *total, bool global)
{
	const struct profile_event *event = table->event;

	if (total->cycles > 0 || total->ns > 0)
		vec_push(&table->columns,
			 { global ? "Global Time%" : "Local Time%", global ? "Global%" : "Local%",
			   PRIORITY_ESSENTIAL, .coloured = true, .print = print_share,
			   .value = cell_percent });
	if (total->cycles > 0)
		vec_push(&table->columns, { "Cycles", "Cycles", PRIORITY_ESSENTIAL,
					    .print = print_count, .value = cycles });
	if (event->time_source != TIME_FROM_SAMPLES) {
		vec_push(&table->columns,
			 { event->has_executions ? "Executions" : "Count",
			   event->has_executions ? "Runs" : "Count", PRIORITY_ESSENTIAL,
			   .print = print_count, .value = executions });
		if (table->verbose)
			vec_push(&table->columns, { "Instructions", "Insns", PRIORITY_LOW,
						    .print = print_count, .value = instructions });
		vec_push(&table->columns, { "Misses", "Misses", PRIORITY_ESSENTIAL,
					    .print = print_misses, .value = misses });
	}
	vec_push(&table->columns,
		 { "Line", "Line", PRIORITY_ESSENTIAL, .print = print_line, .value = position });
	vec_push(&table->columns, { "Source", "Source", PRIORITY_ESSENTIAL, .left_aligned = true,
				    .elastic = true, .stdio_width = 6, .print = print_text });
}

/* The function's own file first, and the code without a line last. */
static int compare_rows(const void *left, const void *right, void *own_file)
{
	const struct source_line *a = left, *b = right;

	if (a->file == b->file)
		return COMPARE(a->line, b->line);
	if (!a->file || !b->file)
		return a->file ? -1 : 1;
	return COMPARE(b->file == own_file, a->file == own_file) ?: strcmp(a->file, b->file);
}

struct filler {
	const struct annotator *annotator;
	struct binary *binary;
	source_row_vec *rows;
};

static const char *text_of(const struct filler *filler, const char *file, u64 line)
{
	return file ? sources_line(filler->annotator->sources, filler->binary, file, line) : NULL;
}

static void add_idle_lines(struct filler *filler, const char *file, u64 first, u64 end)
{
	for (u64 line = first; line < end && line <= UINT32_MAX; line++) {
		const char *text = text_of(filler, file, line);

		if (text)
			vec_push(filler->rows, { { .file = file, .line = line }, .text = text });
	}
}

/* Adds the lines that have a cost, with those between and around them. */
static void fill_in(struct filler *filler, const source_row_vec *costly)
{
	vec_for_each(row, costly) {
		const char *file = row->source.file;
		u64 line = row->source.line,
		    before = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
		bool follows = row > costly->v && row[-1].source.file == file;
		bool is_followed = row < vec_last(costly) && row[1].source.file == file &&
				   row[1].source.line - line <= LONGEST_IDLE_RUN;
		size_t first = filler->rows->nr;

		if (follows && line - row[-1].source.line <= LONGEST_IDLE_RUN)
			before = (u64)row[-1].source.line + 1;
		add_idle_lines(filler, file, before, line);
		vec_push(filler->rows,
			 { row->source, text_of(filler, file, line), row->group, false });
		if (!is_followed)
			add_idle_lines(filler, file, line + 1, line + 1 + CONTEXT_LINES);
		filler->rows->v[first].starts_file = file && !follows && row > costly->v;
	}
}

/* Gives the file of the function's first line, or NULL if no line has a cost. */
static const char *list_rows(struct source_data *data, const struct annotator *annotator,
			     const struct function *function)
{
	struct filler filler = { annotator, function->binary, &data->rows };
	source_row_vec costly = { 0 };
	struct source_line entry;
	const char *file;

	vec_for_each(group, &data->groups.list) {
		vec_push(&costly, { .group = group });
		place_own_line(group->place, &vec_last(&costly)->source);
	}
	if (!costly.nr)
		return NULL;
	place_own_line((struct place){ function->binary, function->start }, &entry);
	qsort_r(costly.v, costly.nr, sizeof(*costly.v), compare_rows, (void *)entry.file);
	file = costly.v->source.file;
	fill_in(&filler, &costly);
	vec_free(&costly);
	return file;
}

static void add_rows(struct table *table, const struct function *function, double scale)
{
	const struct source_data *data = table->data;

	vec_for_each(line, &data->rows) {
		const struct cost_group *group = line->group;

		table_add_row(table,
			      (struct row){
				      .item = line,
				      .percent = group ? scale * cost_share(&group->cost,
									    &data->groups.total) :
							 0,
				      .binary = function->binary,
				      .symbol = function->symbol,
				      .start = NO_START,
				      .address = group ? group->place.address : 0,
			      });
	}
}

static void add_heading(struct table *table, const struct function *function, const char *file,
			bool full_paths)
{
	struct profile_event shown = *table->event;
	struct out title = { 0 };

	if (function->symbol)
		format_name(&title, symbol_name(function->binary, function->symbol),
			    table->verbose);
	else
		function_print_name(function, &title);
	table_add_line(table, &table->heading, "%s  %.2f%% of all  %s", out_string(&title),
		       function->percent, full_paths ? file : path_basename(file));
	out_free(&title);
	table_add_heading(table, table->event->samples, table->event->period);
	vec_remove(&table->heading, 2);
	shown.nr_counters = 0;
	if (shown.time_source >= TIME_FROM_TIMER)
		shown.cycles_source = CYCLES_ESTIMATED;
	if (shown.time_source != TIME_FROM_SAMPLES)
		describe_origins(&table->remarks, &table->arena, &shown);
	vec_push(&table->remarks, "Inlined code counts for the line that calls it");
	if (shown.time_source == TIME_FROM_TIMER)
		vec_push(&table->remarks, REMARK_SKID);
	if (shown.time_source == TIME_FROM_STACKS || shown.time_source == TIME_FROM_ESTIMATES)
		vec_push(&table->remarks,
			 "A range's cycles are shared evenly among its instructions");
}

static void free_data(void *context)
{
	struct source_data *data = context;

	cost_groups_free(&data->groups);
	vec_free(&data->rows);
}

static const struct profile_event *event_with_costs(const struct annotator *annotator)
{
	if (annotator->stacks->costs.nr)
		return annotator->stacks;
	vec_for_each(event, &annotator->events) {
		if ((*event)->costs.nr)
			return *event;
	}
	return NULL;
}

struct table *source_table_new(const struct annotator *annotator, const struct function *function,
			       const struct listing_options *options, struct notes *notes,
			       struct error *err)
{
	const struct profile_event *event = event_with_costs(annotator);
	const struct cost_grouping grouping = { .axes = COST_BY_LINE,
						.binary = function->binary,
						.start = function->start,
						.end = function->end };
	struct source_data *data;
	struct table *table;
	const char *file;

	if (!event) {
		error_format(
			err,
			"the source view needs branch stacks, or samples of cycles or a clock; -l ranks the lines by any event");
		return NULL;
	}
	table = table_new(annotator->profile, event);
	table->data = data = arena_alloc(&table->arena, sizeof(*data));
	table->free_data = free_data;
	table->verbose = options->verbose;
	cost_groups_build(&data->groups, annotator->profile, event, &grouping);
	file = list_rows(data, annotator, function);
	if (!file) {
		if (data->groups.list.nr)
			error_format(
				err,
				"%s has code without source lines; build it with -g, or install its debug information",
				binary_label(function->binary));
		else
			error_format(err, "nothing was recorded in this function");
		table_free(table);
		return NULL;
	}
	if (!data->rows.v->text)
		notes_add(notes, NOTE_MISSING_SOURCES, binary_label(function->binary));
	add_heading(table, function, file, options->full_paths);
	add_columns(table, &data->groups.total, options->global);
	add_rows(table, function, options->global ? function->percent / 100 : 1);
	return table;
}

size_t source_table_row_at(const struct table *table, struct place place)
{
	const struct row *hottest = table->rows.v;
	struct source_line wanted;

	place_own_line(place, &wanted);
	vec_for_each(row, &table->rows) {
		const struct source_line *line = &((const struct source_row *)row->item)->source;

		if (wanted.line && line->file == wanted.file && line->line == wanted.line)
			return row - table->rows.v;
		if (row->percent > hottest->percent)
			hottest = row;
	}
	return hottest - table->rows.v;
}
