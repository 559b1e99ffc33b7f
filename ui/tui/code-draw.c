// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/format.h"
#include "ui/tui/code-page.h"
#include "ui/tui/pane.h"
#include "util/base/text.h"

#define HEADER_ROWS 3

/* Lines from @first to @last; none if @last is NO_LINE. */
struct line_range {
	size_t first, last;
};

/* What the cursor lights up: the block that it is in, and the jump that it is on. */
struct marks {
	struct line_range block, arrow;
	size_t target;
};

static bool within(struct line_range lines, size_t line)
{
	return lines.last != NO_LINE && lines.first <= line && line <= lines.last;
}

static struct marks find_marks(const struct tui *tui, const struct code_page *self)
{
	const struct annotation *annotation = self->annotation;
	size_t cursor = code_page_cursor(self), end = annotation_block_at(annotation, cursor);
	size_t target = tui->listing.hide_arrows ? NO_LINE :
						   annotation->lines.v[cursor].target_line;

	return (struct marks){
		.block = { end == NO_LINE ? 0 : annotation->lines.v[end].branch->first_line, end },
		.arrow = { MIN(cursor, target), MAX(cursor, target) },
		.target = target,
	};
}

/* The columns before the code: three for an instruction, one for source. */
static void add_lane(struct styled *text, const struct annotation_line *line, size_t at,
		     const struct marks *marks)
{
	struct line_range arrow = marks->arrow;
	struct out *out = styled_as(text, STYLE_STRONG);

	if (within(arrow, at) && (at == arrow.first || at == arrow.last)) {
		out_str(out, at == arrow.first ? "┌─" : "└─");
		out_str(out, at == marks->target ? "→" : "─");
		return;
	}
	out_str(out, within(arrow, at) ? "│" : " ");
	if (line->kind != LINE_SOURCE)
		out_printf(styled_as(text, STYLE_NORMAL), "%s ", listing_direction(line));
}

static void draw_line(struct tui *tui, struct code_page *self, int row, size_t at,
		      const struct marks *marks)
{
	const struct annotation_line *line = &self->annotation->lines.v[at];
	bool selected = at == code_page_cursor(self), in_block = within(marks->block, at);
	enum style style = selected ? STYLE_SELECTED : STYLE_NORMAL;
	struct styled *text = &tui->line;
	int margin;

	listing_figures(&self->listing, line, text);
	out_str(styled_as(text, in_block ? STYLE_NAME : STYLE_FAINT), selected ? " ▸" :
								      in_block ? " ┃" :
										 " │");
	listing_label(&self->listing, line, text);
	add_lane(text, line, at, marks);
	margin = (int)styled_columns(text);
	tui_draw_line(tui, (struct strip){ row, 0, margin }, 0, style);
	listing_code(&self->listing, line, text);
	tui_draw_line(tui, (struct strip){ row, margin, tui->screen.columns - margin },
		      self->page.scroll.sideways, style);
}

static void draw_header(struct tui *tui, struct code_page *self)
{
	const struct annotation *annotation = self->annotation;
	const struct function *function = &annotation->function;
	bool wide = tui->screen.columns >= 120;
	struct out *out = &tui->line.text;

	out_char(out, ' ');
	listing_print_name(&self->listing, out);
	out_str(out, "  ");
	format_percent(out, function->percent);
	out_str(out, " of all  ");
	out_text(out, wide ? binary_path(function->binary) : binary_label(function->binary));
	if (wide || tui->listing.by_samples)
		out_printf(out, "  [%s%s]", wide ? "Percent: " : "",
			   listing_percent_type(&tui->listing));
	if (wide || annotation->annotator->events.nr < annotation->annotator->profile->events.nr) {
		out_str(out, "  ");
		out_text(out, annotation->annotator->name);
	}
	tui_draw_title(tui, annotation->annotator->stacks);

	listing_scopes(&self->listing, &tui->line);
	out_str(styled_as(&tui->line, STYLE_FAINT), " │");
	tui_draw_row(tui, 1, STYLE_NORMAL);
	listing_titles(&self->listing, &tui->line);
	out_str(styled_as(&tui->line, STYLE_FAINT), " │");
	listing_print_ipc(annotation, styled_as(&tui->line, STYLE_NORMAL));
	tui_draw_row(tui, 2, STYLE_NORMAL);
}

static bool has_blocks(const struct page *page)
{
	return page->annotator->stacks->ranges.nr;
}

int code_page_height(const struct tui *tui, const struct page *page)
{
	return tui->screen.rows - HEADER_ROWS - 1 - (has_blocks(page) ? pane_height(tui) : 0);
}

void code_page_draw(struct tui *tui, struct page *page)
{
	struct code_page *self = code_page_of(page);
	struct scroll *scroll = &page->scroll;
	struct marks marks;

	if (self->laid_out_for != tui->screen.columns)
		listing_lay_out(&self->listing, tui->screen.columns);
	self->laid_out_for = tui->screen.columns;
	scroll_settle(scroll, self->rows.nr, code_page_height(tui, page));
	marks = find_marks(tui, self);

	draw_header(tui, self);
	for (int i = 0; i < scroll->height && scroll->top + i < self->rows.nr; i++)
		draw_line(tui, self, HEADER_ROWS + i, self->rows.v[scroll->top + i], &marks);
	if (has_blocks(page))
		pane_draw(tui, page, false);
}
