// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/table.h"

#include "ui/run-heading.h"

struct table *table_new(const struct profile *profile, const struct profile_event *event)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->profile = profile;
	table->event = event;
	table->name = event->event->name;
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	if (table->free_data)
		table->free_data(table->data);
	vec_free(&table->heading);
	vec_free(&table->remarks);
	vec_free(&table->legend);
	vec_free(&table->columns);
	vec_free(&table->rows);
	arena_free(&table->arena);
	free(table);
}

void tables_free(table_vec *tables)
{
	vec_for_each(table, tables)
		table_free(*table);
	vec_free(tables);
}

void table_add_line(struct table *table, string_vec *lines, const char *fmt, ...)
{
	struct out line = { 0 };
	va_list args;

	va_start(args, fmt);
	out_vprintf(&line, fmt, args);
	va_end(args);
	vec_push(lines, arena_strdup(&table->arena, out_string(&line)));
	out_free(&line);
}

void table_name_group(struct table *table, const struct event *leader)
{
	const struct header *header = table->event->header;
	struct out name = { 0 };

	out_printf(&name, "%s { ", leader->group_name ?: "anon group");
	for (u32 i = 0; i < leader->nr_members; i++)
		out_printf(&name, "%s%s", i ? ", " : "", header->events.v[leader->index + i]->name);
	out_str(&name, " }");
	table->name = arena_strdup(&table->arena, out_string(&name));
	out_free(&name);
}

void table_add_heading(struct table *table, u64 samples, u64 event_count)
{
	const struct run_summary *run = profile_run(table->profile);
	struct out evidence = { 0 };
	const char *unit = " KMG";

	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	if (run)
		format_evidence(&evidence, run);
	else
		out_printf(&evidence, "%" PRIu64 "%c", samples, *unit);
	table_add_line(table, &table->heading, "Samples: %s of event%s '%s'", out_string(&evidence),
		       table->name == table->event->event->name ? "" : "s", table->name);
	table_add_line(table, &table->heading, "Event count (approx.): %" PRIu64, event_count);
	if (table->profile->config.caller)
		table_add_line(table, &table->heading, "Inside calls of: %s",
			       table->profile->config.caller);
	out_free(&evidence);
	if (!run)
		return;
	describe_run_time(&table->heading, &table->arena, run);
	describe_run_limits(&table->remarks, &table->arena, run);
}

void table_add_stack_heading(struct table *table)
{
	const struct profile_event *event = table->event;

	table_add_heading(table, event->entries,
			  event->exact ? event->total.count : event->entries);
}

void table_add_row(struct table *table, struct row row)
{
	row.rank = table->rows.nr;
	vec_push(&table->rows, row);
}

void table_limit(struct table *table, double percent)
{
	size_t kept = 0;

	vec_for_each(row, &table->rows) {
		if (row->percent >= percent)
			table->rows.v[kept++] = *row;
	}
	table->rows.nr = kept;
}

struct sort_item {
	double value;
	const char *text;
	struct row row;
};

static int compare_items(const void *left, const void *right, void *reverse)
{
	const struct sort_item *a = left, *b = right;
	int order = a->text ? strverscmp(a->text, b->text) : COMPARE(b->value, a->value);

	return (*(bool *)reverse ? -order : order) ?: COMPARE(a->row.rank, b->row.rank);
}

void table_sort(struct table *table, size_t column, bool reverse)
{
	const struct column *by = &table->columns.v[column];
	struct sort_item *items = xcalloc(table->rows.nr + 1, sizeof(*items));
	struct arena texts = { 0 };
	struct out text = { 0 };

	if (!by->value && table->prefetch)
		table->prefetch(table, table->rows.nr);
	for (size_t i = 0; i < table->rows.nr; i++) {
		const struct cell cell = { table, by, &table->rows.v[i] };

		items[i].row = *cell.row;
		if (by->value) {
			items[i].value = by->value(&cell);
			continue;
		}
		text.len = 0;
		by->print(&cell, &text);
		items[i].text = arena_strdup(&texts, out_string(&text));
	}
	qsort_r(items, table->rows.nr, sizeof(*items), compare_items, &reverse);
	for (size_t i = 0; i < table->rows.nr; i++)
		table->rows.v[i] = items[i].row;
	out_free(&text);
	arena_free(&texts);
	free(items);
}
