// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/table.h"

#include "ui/pager.h"
#include "util/base/columns.h"
#include "util/base/parallel.h"
#include "util/base/text.h"

#define GAP 2
#define PAGE_ROWS 512
#define PREFETCH_ROWS 4
#define PREFETCH_LINES 3

struct extent {
	u32 bytes, columns;
};

/* The cells of some rows, one after another. */
struct page {
	struct out text;
	VEC(struct extent) cells;
};

/* Every cell's text is made once and kept, since the widths must be known before the first row. */
struct layout {
	const struct table *table;
	const struct table_style *style;
	VEC(struct page) pages;
	size_t *widths;
};

static void prefetch_item(const struct row *row)
{
	for (size_t line = 0; line < PREFETCH_LINES; line++)
		__builtin_prefetch((const char *)row->item + line * CACHE_LINE);
}

static void fill_page(void *context, size_t index, unsigned int worker)
{
	struct layout *layout = context;
	const struct table *table = layout->table;
	struct page page = { 0 };

	out_reserve(&page.text, 1);
	vec_reserve(&page.cells, PAGE_ROWS * table->columns.nr);
	for (size_t row = index * PAGE_ROWS; row < MIN((index + 1) * PAGE_ROWS, table->rows.nr);
	     row++) {
		if (row + PREFETCH_ROWS < table->rows.nr)
			prefetch_item(&table->rows.v[row + PREFETCH_ROWS]);
		for (size_t i = 0; i < table->columns.nr; i++) {
			size_t begin = page.text.len, len;

			table_print_cell(table, i, &table->rows.v[row], &page.text);
			len = page.text.len - begin;
			vec_push(&page.cells, { len, text_columns(page.text.buf + begin, len) });
		}
	}
	layout->pages.v[index] = page;
}

static size_t width_of(const struct layout *layout, size_t index)
{
	const struct column *column = &layout->table->columns.v[index];
	size_t width = MAX(strlen(column->title), column->stdio_width);

	if (column->elastic && column->stdio_width)
		return width;
	vec_for_each(page, &layout->pages) {
		for (size_t at = index; at < page->cells.nr; at += layout->table->columns.nr)
			width = MAX(width, page->cells.v[at].columns);
	}
	return width;
}

static void lay_out(struct layout *layout)
{
	const struct table *table = layout->table;

	if (table->prefetch)
		table->prefetch(table, table->rows.nr);
	for (size_t row = 0; row < table->rows.nr; row += PAGE_ROWS)
		vec_push(&layout->pages, (struct page){ 0 });
	parallel_for(layout->pages.nr, fill_page, layout);
	layout->widths = xcalloc(table->columns.nr, sizeof(*layout->widths));
	for (size_t i = 0; i < table->columns.nr; i++)
		layout->widths[i] = width_of(layout, i);
}

/* As in perf, a dot stands for the separator inside a cell. */
static void print_separated(const char *text, size_t len, const char *separator, struct out *out)
{
	const char *end = text + len, *found;

	while (text < end && *text == ' ')
		text++;
	while ((found = memmem(text, end - text, separator, strlen(separator)))) {
		out_bytes(out, text, found - text);
		out_char(out, '.');
		text = found + strlen(separator);
	}
	out_bytes(out, text, end - text);
}

static void print_cell(const struct layout *layout, size_t index, const char *text,
		       struct extent extent, const char *colour, struct out *out)
{
	const struct column *column = &layout->table->columns.v[index];
	const char *separator = layout->style->separator;
	long padding = (long)layout->widths[index] - (long)extent.columns;

	if (separator) {
		out_str(out, index ? separator : "");
		print_separated(text, extent.bytes, separator, out);
		return;
	}
	out_repeat(out, ' ', index ? GAP : 0);
	if (!column->left_aligned)
		out_repeat(out, ' ', padding);
	out_str(out, colour ?: "");
	out_bytes(out, text, extent.bytes);
	out_str(out, colour ? COLOUR_RESET : "");
	if (column->left_aligned && index + 1 < layout->table->columns.nr)
		out_repeat(out, ' ', padding);
}

static void print_comments(const string_vec *lines, struct out *out)
{
	vec_for_each(line, lines) {
		out_str(out, "# ");
		out_text(out, *line);
		out_char(out, '\n');
	}
	if (lines->nr)
		out_str(out, "#\n");
}

static void print_titles(const struct layout *layout, struct out *out)
{
	const struct table *table = layout->table;

	out_str(out, "# ");
	for (size_t i = 0; i < table->columns.nr; i++) {
		const char *title = table->columns.v[i].title;

		print_cell(layout, i, title, (struct extent){ strlen(title), strlen(title) }, NULL,
			   out);
	}
	out_char(out, '\n');
	if (layout->style->separator)
		return;
	out_str(out, "# ");
	for (size_t i = 0; i < table->columns.nr; i++) {
		out_repeat(out, ' ', i ? GAP : 0);
		out_repeat(out, '.', (long)layout->widths[i]);
	}
	out_str(out, "\n#\n");
}

static void print_page(const struct layout *layout, const struct page *page, struct out *out)
{
	const struct table *table = layout->table;
	const struct row *row = &table->rows.v[(page - layout->pages.v) * PAGE_ROWS];
	const char *text = page->text.buf;

	for (size_t cell = 0; cell < page->cells.nr; row++) {
		const char *colour = layout->style->colour ? percent_colour(row->percent) : NULL;

		out_repeat(out, ' ', layout->style->separator ? 0 : GAP);
		for (size_t i = 0; i < table->columns.nr; i++, cell++) {
			print_cell(layout, i, text, page->cells.v[cell],
				   table->columns.v[i].coloured ? colour : NULL, out);
			text += page->cells.v[cell].bytes;
		}
		out_char(out, '\n');
		if (table->print_below && !out->errnum)
			table->print_below(table, row, out);
	}
}

void stdio_print_table(const struct table *table, const struct table_style *style, struct out *out)
{
	struct layout layout = { .table = table, .style = style };

	lay_out(&layout);
	if (!style->quiet) {
		print_comments(&table->heading, out);
		print_comments(&table->remarks, out);
		print_comments(&table->legend, out);
		print_titles(&layout, out);
	}
	vec_for_each(page, &layout.pages) {
		print_page(&layout, page, out);
		out_free(&page->text);
		vec_free(&page->cells);
	}
	vec_free(&layout.pages);
	free(layout.widths);
}
