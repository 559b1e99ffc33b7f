// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/mix-table.h"

#include "ui/cells.h"
#include "ui/format.h"
#include "ui/sort-keys.h"
#include "util/explain/mix.h"
#include "util/profile/flow.h"

struct class_row {
	const char *aspect, *name;
	double instructions;
};

struct footprint_row {
	double lines, pages, line_use, page_use;
};

/* A column's @arg is where its figure or its text lies in the row's item. */
#define FIELD(type, cell) (*(type const *)((const char *)(cell)->row->item + (cell)->column->arg))

static double figure(const struct cell *cell)
{
	return FIELD(double, cell);
}

static void print_whole(const struct cell *cell, struct out *out)
{
	format_fixed(out, figure(cell), 0);
}

static void print_name(const struct cell *cell, struct out *out)
{
	out_str(out, FIELD(const char *, cell));
}

static void print_function(const struct cell *cell, struct out *out)
{
	if (cell->row->symbol)
		cell_print_symbol(cell, out);
	else
		out_str(out, "[unknown]");
}

static const struct column class_columns[] = {
	{ "Share", .print = cell_print_percent, .value = cell_percent },
	{ "Instructions", .arg = offsetof(struct class_row, instructions), .print = print_whole },
	{ "By", .left_aligned = true, .arg = offsetof(struct class_row, aspect),
	  .print = print_name },
	{ "Class", .left_aligned = true, .arg = offsetof(struct class_row, name),
	  .print = print_name },
	{ 0 },
};

static const struct column footprint_columns[] = {
	{ "Fetches", .print = cell_print_percent, .value = cell_percent },
	{ "Cache Lines", .arg = offsetof(struct footprint_row, lines), .print = print_whole },
	{ "Line Use", .arg = offsetof(struct footprint_row, line_use), .print = cell_print_percent,
	  .value = figure },
	{ "Pages", .arg = offsetof(struct footprint_row, pages), .print = print_whole },
	{ "Page Use", .arg = offsetof(struct footprint_row, page_use), .print = cell_print_percent,
	  .value = figure },
	{ 0 },
};

static struct table *table_of(const struct profile *profile, const struct profile_event *event,
			      const struct column *columns, enum mix_scope scope)
{
	struct table *table = table_new(profile, event);

	for (; columns->title; columns++)
		vec_push(&table->columns, *columns);
	if (scope != MIX_OF_PROGRAM)
		vec_push(&table->columns,
			 { "Shared Object", .left_aligned = true, .print = cell_print_binary });
	if (scope == MIX_BY_FUNCTION)
		vec_push(&table->columns,
			 { "Symbol", .left_aligned = true, .print = print_function });
	return table;
}

static void add_row(struct table *table, const struct mix *mix, double percent, const void *item,
		    size_t size)
{
	table_add_row(table, (struct row){ .item = arena_memdup(&table->arena, item, size),
					   .percent = percent,
					   .binary = mix->key.binary,
					   .symbol = mix->key.symbol,
					   .start = NO_START });
}

static void add_classes(struct table *table, const struct mix *mix, double share)
{
	static const char *const aspects[] = { "category", "extension", "width", "memory" };
	struct class_row row = { "total", "all", mix->instructions };

	add_row(table, mix, share, &row, sizeof(row));
	for (int aspect = 0; aspect < NR_MIX_ASPECTS; aspect++) {
		vec_for_each(class, &mix->classes[aspect]) {
			row = (struct class_row){ aspects[aspect], class->key,
						  class->instructions };
			add_row(table, mix, percent_of(row.instructions, mix->instructions), &row,
				sizeof(row));
		}
	}
}

static void add_footprint(struct table *table, const struct mix *mix)
{
	static const double parts[] = { 50, 90, 99, 100 };
	const struct footprint *footprint = &mix->footprint;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t lines = footprint_needs(footprint, &footprint->lines, parts[i]);
		size_t pages = footprint_needs(footprint, &footprint->pages, parts[i]);
		struct footprint_row row = {
			(double)lines,
			(double)pages,
			footprint_density(&footprint->lines, lines, CACHE_LINE),
			footprint_density(&footprint->pages, pages, CODE_PAGE),
		};

		add_row(table, mix, parts[i], &row, sizeof(row));
	}
}

static const char *origin_of(const struct profile_event *event)
{
	if (event->mismatch)
		return "Instructions: counted in a second run, which differed from the first";
	if (event->exact)
		return "Instructions: counted exactly";
	return event->has_executions ? "Instructions: estimated for the whole run" :
				       "Instructions: sums over the stacks, not over the whole run";
}

static void add_remarks(struct table *classes, struct table *footprint, const struct mixes *mixes,
			enum mix_scope scope)
{
	table_add_stack_heading(classes);
	vec_push(&classes->remarks, origin_of(classes->event));
	if (scope != MIX_OF_PROGRAM)
		vec_push(&classes->remarks,
			 "A total's share is of all instructions, and a class's is of its total");
	if (mixes->undecoded_passes > 0)
		table_add_line(
			classes, &classes->remarks,
			"%.2f%% of the passes are left out, as their code is missing or not x86; --binary or --symfs supplies it",
			percent_of(mixes->undecoded_passes, mixes->passes));
	vec_push(
		&footprint->heading,
		"Footprint: the fewest 64-byte lines and 4 KiB pages that serve a share of the fetches");
	vec_push(&footprint->remarks, "Use: how much of them is code that was seen to run");
}

static void add_tables(struct report *report, const struct profile_event *event,
		       enum mix_scope scope, const struct report_options *options)
{
	const struct profile *profile = report->view.profile;
	struct table *classes = table_of(profile, event, class_columns, scope);
	struct table *footprint = table_of(profile, event, footprint_columns, scope);
	struct mixes mixes;

	mixes_build(&mixes, profile, event, scope);
	vec_for_each(mix, &mixes.list) {
		double share = percent_of(mix->instructions, mixes.instructions);

		if ((scope != MIX_OF_PROGRAM && share < options->percent_limit) ||
		    (scope == MIX_BY_FUNCTION && options->hide_unresolved && !mix->key.symbol))
			continue;
		add_classes(classes, mix, share);
		add_footprint(footprint, mix);
	}
	table_limit(classes, options->percent_limit);
	add_remarks(classes, footprint, &mixes, scope);
	vec_push(&report->tables, classes);
	vec_push(&report->tables, footprint);
	mixes_free(&mixes);
}

static int choose_scope(const char *sort, enum mix_scope *scope, struct error *err)
{
	struct sort_order order = { 0 };

	*scope = MIX_OF_PROGRAM;
	if (sort && sort_order_parse(&order, sort, false, err) < 0)
		return -1;
	for (size_t i = 0; i < order.nr; i++) {
		const struct sort_key *key = order.keys[i];

		if (key->needs_branches ||
		    (key->subject != KEY_SYMBOL && key->subject != KEY_BINARY))
			return error_set(err, "--mix sorts by sym or dso, not by %s", key->name);
		*scope = MAX(*scope, key->subject == KEY_SYMBOL ? MIX_BY_FUNCTION : MIX_BY_BINARY);
	}
	return 0;
}

int load_mix_tables(struct report *report, const struct report_options *options,
		    struct profile_config *config, struct error *err)
{
	enum mix_scope scope;

	config->ranges = config->executions = true;
	if (choose_scope(options->sort, &scope, err) < 0 ||
	    view_read(&report->view, config, err) < 0 || view_need_stacks(&report->view, err) < 0)
		return -1;
	vec_for_each(event, &report->view.profile->events) {
		if (event_has_stacks(*event) && event_need_ranges(*event, err) == 0)
			add_tables(report, *event, scope, options);
	}
	return report->tables.nr ? 0 : -1;
}
