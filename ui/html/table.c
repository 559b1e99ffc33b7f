// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/table.h"

#include "ui/html/json.h"

#define MOST_ROWS 30000

static void write_column(struct out *out, const struct table *table, const struct column *column,
			 size_t nr_rows)
{
	struct cell cell = { table, column, NULL };
	struct out text = { 0 };

	json_open(out, NULL, '{');
	json_text(out, "title", column->short_title ?: column->title);
	json_text(out, "longTitle", column->title);
	json_bool(out, "left", column->left_aligned);
	json_bool(out, "elastic", column->elastic);
	json_bool(out, "coloured", column->coloured);
	json_open(out, "texts", '[');
	for (cell.row = table->rows.v; cell.row < table->rows.v + nr_rows; cell.row++) {
		column->print(&cell, &text);
		json_printed(out, NULL, &text);
	}
	out_char(out, ']');
	if (column->value) {
		json_open(out, "values", '[');
		for (cell.row = table->rows.v; cell.row < table->rows.v + nr_rows; cell.row++)
			json_number(out, NULL, column->value(&cell));
		out_char(out, ']');
	}
	out_char(out, '}');
	out_free(&text);
}

static void write_links(struct out *out, const struct row *rows, size_t nr_rows,
			const struct listing_links *links)
{
	json_open(out, "listings", '[');
	for (size_t i = 0; i < nr_rows; i++)
		json_number(out, NULL,
			    links_find(links, (struct place){ rows[i].binary, rows[i].address }));
	out_char(out, ']');
	json_open(out, "addresses", '[');
	for (size_t i = 0; i < nr_rows; i++)
		json_address(out, NULL, rows[i].address);
	out_char(out, ']');
}

void html_write_table(struct out *out, const char *title, const struct table *table,
		      const struct listing_links *links)
{
	size_t nr_rows = MIN(table->rows.nr, MOST_ROWS);

	if (table->prefetch)
		table->prefetch(table, nr_rows);
	json_open(out, NULL, '{');
	json_text(out, "title", title);
	json_open(out, "columns", '[');
	vec_for_each(column, &table->columns)
		write_column(out, table, column, nr_rows);
	out_char(out, ']');
	write_links(out, table->rows.v, nr_rows, links);
	json_number(out, "omitted", (double)(table->rows.nr - nr_rows));
	json_lines(out, "legend", &table->legend);
	json_lines(out, "remarks", &table->remarks);
	out_char(out, '}');
}
