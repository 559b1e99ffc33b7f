// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/format.h"
#include "ui/run-heading.h"
#include "ui/tui/pane.h"
#include "ui/tui/table-page.h"
#include "util/base/columns.h"
#include "util/base/text.h"

#define MEASURED_ROWS 100 /* at first, so that the columns seldom move while one scrolls */
#define MAX_CELL_WIDTH 200
#define ROOMY_NAME_WIDTH 32 /* lesser columns give way before a name gets narrower */
#define MIN_NAME_WIDTH 10

struct slot {
	const char *title;
	int width; /* 0: left out */
};

struct layout {
	const struct table *table;
	struct slot *slots; /* by column */
	int gap, room;
};

const char *report_kind_title(enum report_kind kind)
{
	static const char *const titles[] = {
		[REPORT_CALLS] = "Calls",	[REPORT_TIME] = "Time",
		[REPORT_OVERHEAD] = "Overhead", [REPORT_BRANCHES] = "Branches",
		[REPORT_BLOCKS] = "Blocks",	[REPORT_LOOPS] = "Loops",
	};

	return titles[kind];
}

static void measure_rows(struct table_page *self, size_t first, size_t nr)
{
	const struct table *table = table_page_table(self);
	struct out cell = { 0 };

	for (size_t i = first; i < first + nr && i < self->rows.nr; i++) {
		for (size_t column = 0; column < table->columns.nr; column++) {
			size_t width;

			cell.len = 0;
			table_print_cell(table, column, &table->rows.v[self->rows.v[i]], &cell);
			width = MIN(text_columns(cell.buf, cell.len), MAX_CELL_WIDTH);
			self->widths.v[column] = MAX(self->widths.v[column], width);
		}
	}
	out_free(&cell);
}

/* The columns by which the layout is too wide, if no name took more than @name_width. */
static int excess(const struct layout *layout, int name_width)
{
	int used = -layout->gap;

	for (size_t i = 0; i < layout->table->columns.nr; i++) {
		int width = layout->slots[i].width;

		if (width)
			used += layout->gap + (layout->table->columns.v[i].elastic ?
						       MIN(width, name_width) :
						       width);
	}
	return used - layout->room;
}

static void set_titles(struct layout *layout, const struct table_page *self, bool short_titles)
{
	for (size_t i = 0; i < layout->table->columns.nr; i++) {
		const struct column *column = &layout->table->columns.v[i];
		const char *title = short_titles ? column->short_title ?: column->title :
						   column->title;
		size_t width = text_columns(title, strlen(title)) + (i == self->sort_column);

		layout->slots[i] = (struct slot){ title,
						  (int)MAX(MAX(width, self->widths.v[i]), 1) };
	}
}

static void narrow_names(struct layout *layout)
{
	int limit = MAX_CELL_WIDTH;

	while (limit > MIN_NAME_WIDTH && excess(layout, limit) > 0)
		limit--;
	for (size_t i = 0; i < layout->table->columns.nr; i++)
		if (layout->table->columns.v[i].elastic)
			layout->slots[i].width = MIN(layout->slots[i].width, limit);
}

/* Tighter gaps and titles first, then fewer columns, and last of all narrower names. */
static void lay_out(struct layout *layout, const struct table_page *self)
{
	const struct table *table = layout->table;

	layout->gap = 2;
	set_titles(layout, self, false);
	if (excess(layout, 2 * ROOMY_NAME_WIDTH) > 0)
		set_titles(layout, self, true);
	if (excess(layout, ROOMY_NAME_WIDTH) > 0)
		layout->gap = 1;
	for (enum column_priority drop = PRIORITY_LOW; drop > PRIORITY_ESSENTIAL; drop--) {
		int name_width = drop > PRIORITY_HIGH ? ROOMY_NAME_WIDTH : 2 * MIN_NAME_WIDTH;

		for (size_t i = table->columns.nr; i-- > 0 && excess(layout, name_width) > 0;)
			if (table->columns.v[i].priority == drop && i != self->sort_column)
				layout->slots[i].width = 0;
	}
	narrow_names(layout);
}

/* Draws tui->line. Names go on the left, also those that perf's text has on the right. */
static void draw_cell(struct tui *tui, struct strip strip, const struct column *column, int skip,
		      enum style style)
{
	int spare = strip.width - (int)styled_columns(&tui->line);

	if (!column->left_aligned && !column->elastic && spare > 0) {
		strip.column += spare;
		strip.width -= spare;
	}
	tui_draw_line(tui, strip, CLAMP(-spare, 0, skip), style);
}

static void add_column_title(struct tui *tui, const struct table_page *self,
			     const struct layout *layout, size_t column)
{
	bool descending = !!layout->table->columns.v[column].value != self->reversed;

	styled_add(&tui->line, STYLE_STRONG, layout->slots[column].title);
	if (column == self->sort_column)
		out_str(styled_as(&tui->line, STYLE_NAME), descending ? "↓" : "↑");
}

/* Without @row, the titles. */
static void draw_row(struct tui *tui, const struct table_page *self, const struct layout *layout,
		     int at, const struct row *row, bool selected)
{
	enum style style = selected ? STYLE_SELECTED : STYLE_NORMAL;
	struct strip strip = { at, 1, 0 };

	out_str(&tui->line.text, selected ? "▸" : "");
	tui_draw_row(tui, at, style);
	for (size_t i = 0; i < layout->table->columns.nr; i++) {
		const struct column *column = &layout->table->columns.v[i];

		strip.width = layout->slots[i].width;
		if (!strip.width)
			continue;
		if (row)
			table_print_cell(layout->table, i, row,
					 styled_as(&tui->line,
						   column->coloured ?
							   style_of_percent(row->percent) :
							   STYLE_NORMAL));
		else
			add_column_title(tui, self, layout, i);
		draw_cell(tui, strip, column, row ? self->page.scroll.sideways : 0, style);
		strip.column += strip.width + layout->gap;
	}
}

static void add_narrowing(struct out *out, const char *what, const char *value)
{
	out_printf(out, "  [%s: ", what);
	out_text(out, value);
	out_char(out, ']');
}

static void draw_title(struct tui *tui, const struct table_page *self)
{
	const struct table *table = table_page_table(self);
	struct out *out = &tui->line.text;

	if (self->part.table) {
		out_printf(out, " %s  ", self->part.title);
		out_text(out, table->heading.v[0]);
		if (*self->filter)
			add_narrowing(out, "filter", self->filter);
		tui_draw_title(tui, table->event);
		return;
	}
	out_printf(out, " %s", report_kind_title(self->report->kind));
	if (self->status)
		out_printf(out, ", %s", self->status);
	if (self->report->tables.nr > 1)
		out_printf(out, " %zu/%zu", self->shown + 1, self->report->tables.nr);
	if (*self->tid)
		add_narrowing(out, "thread", self->tid);
	if (self->binary)
		add_narrowing(out, "binary", binary_label(self->binary));
	if (*self->filter)
		add_narrowing(out, "filter", self->filter);
	out_str(out, "  ");
	out_text(out, table->heading.nr && !profile_run(table->profile) ? table->heading.v[0] :
									  table->name);
	tui_draw_title(tui,
		       self->report->kind == REPORT_OVERHEAD || self->report->kind == REPORT_CALLS ?
			       NULL :
			       table->event);
}

/* Gives the rows that it took. */
static int draw_run(struct tui *tui, const struct table_page *self, int row)
{
	const struct table *table = table_page_table(self);
	const struct run_summary *run = profile_run(table->profile);
	int rows = 0;

	if (!run || self->part.table)
		return 0;
	out_char(&tui->line.text, ' ');
	if (format_run_time(&tui->line.text, run))
		out_str(&tui->line.text, " · ");
	format_evidence(&tui->line.text, run);
	tui_draw_row(tui, row + rows++, STYLE_NORMAL);
	if (run_limit_in_brief(run)) {
		out_printf(styled_as(&tui->line, STYLE_HOT), " %s; m says what to do",
			   run_limit_in_brief(run));
		tui_draw_row(tui, row + rows++, STYLE_NORMAL);
	}
	return rows;
}

static bool has_pane(const struct table_page *self)
{
	const struct table *table = table_page_table(self);

	if (self->part.table)
		return self->part.with_pane;
	return self->report->kind == REPORT_BLOCKS ||
	       (table->of_functions && table->event->ranges.nr);
}

void table_page_draw(struct tui *tui, struct page *page)
{
	struct table_page *self = table_page_of(page);
	const struct table *table = table_page_table(self);
	struct layout layout = { table, xcalloc(table->columns.nr + 1, sizeof(struct slot)), 0,
				 tui->screen.columns - 1 };
	bool with_pane = has_pane(self);
	int top = 2 + draw_run(tui, self, 1);
	struct scroll *scroll = &page->scroll;

	scroll_settle(scroll, self->rows.nr,
		      tui->screen.rows - top - 1 - (with_pane ? pane_height(tui) : 0));
	if (!self->widths.nr) {
		vec_extend(&self->widths, table->columns.nr);
		if (table->prefetch)
			table->prefetch(table, MIN(MEASURED_ROWS, table->rows.nr));
		measure_rows(self, 0, MEASURED_ROWS);
	}
	measure_rows(self, scroll->top, scroll->height);
	lay_out(&layout, self);

	draw_title(tui, self);
	draw_row(tui, self, &layout, top - 1, NULL, false);
	for (int i = 0; i < scroll->height && scroll->top + i < self->rows.nr; i++)
		draw_row(tui, self, &layout, top + i, &table->rows.v[self->rows.v[scroll->top + i]],
			 scroll->top + i == scroll->cursor);
	if (!self->rows.nr) {
		out_str(&tui->line.text, table->rows.nr ?
						 " No row is left; Esc undoes the filter or zoom." :
						 " The table is empty.");
		tui_draw_row(tui, top, STYLE_NORMAL);
	}
	if (with_pane)
		pane_draw(tui, page, true);
	free(layout.slots);
}
