// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/diff-page.h"

#include "ui/diff-answer.h"
#include "ui/diff-rows.h"

struct diff_page {
	struct page page; /* it scrolls through @rows */
	const struct comparison *comparison;
	struct diff_answer answer;
	struct diff_rows rows;
	bool all;
	struct annotator *annotators[NR_SIDES]; /* each made when first needed */
};

static struct diff_page *diff_page_of(struct page *page)
{
	return container_of(page, struct diff_page, page);
}

static void diff_page_draw(struct tui *tui, struct page *page)
{
	struct diff_page *self = diff_page_of(page);
	struct scroll *scroll = &page->scroll;
	int row = 1;

	styled_add(&tui->line, STYLE_NORMAL, " Diff  ");
	styled_add(&tui->line, STYLE_NORMAL, self->comparison->names[OLD]);
	styled_add(&tui->line, STYLE_NORMAL, " → ");
	styled_add(&tui->line, STYLE_NORMAL, self->comparison->names[NEW]);
	tui_draw_title(tui, NULL);
	vec_for_each(line, &self->answer.totals) {
		styled_add(&tui->line, STYLE_NORMAL, " ");
		styled_add(&tui->line, row == 1 ? STYLE_STRONG : STYLE_NORMAL, *line);
		tui_draw_row(tui, row++, STYLE_NORMAL);
	}
	styled_add(&tui->line, STYLE_NORMAL, " ");
	diff_rows_titles(&tui->line);
	tui_draw_row(tui, ++row, STYLE_NORMAL);
	scroll_settle(scroll, self->rows.list.nr, tui->screen.rows - ++row - 1);
	for (size_t i = scroll->top; i < MIN(scroll->top + scroll->height, scroll->count); i++) {
		out_str(&tui->line.text, i == scroll->cursor ? "▸" : " ");
		diff_row_line(&self->rows.list.v[i], scroll->sideways ? 0 : tui->screen.columns,
			      &tui->line);
		tui_draw_line(tui, (struct strip){ row++, 0, tui->screen.columns },
			      scroll->sideways,
			      i == scroll->cursor ? STYLE_SELECTED : STYLE_NORMAL);
	}
}

static void enter(struct tui *tui, struct diff_page *self)
{
	const struct diff *diff = &self->comparison->diff;
	const struct diff_row *row = self->rows.list.nr ?
					     &self->rows.list.v[self->page.scroll.cursor] :
					     NULL;

	if (!row || !row->function) {
		tui_say(tui, "This row is no function; u lists the unchanged ones");
		return;
	}
	for (int side = 0; side < NR_SIDES; side++) {
		if (!self->annotators[side])
			self->annotators[side] = annotator_new(diff->sides[side].profile,
							       diff->sides[side].event,
							       &tui->annotator_config);
	}
	open_diff_code(tui, diff, self->annotators, row->function, row->pair);
}

static void toggle_unchanged(struct diff_page *self)
{
	struct scroll *scroll = &self->page.scroll;
	const struct diff_function *function = self->rows.list.nr ?
						       self->rows.list.v[scroll->cursor].function :
						       NULL;

	self->all = !self->all;
	diff_rows_free(&self->rows);
	diff_rows_build(&self->rows, self->comparison, self->all);
	scroll->cursor = 0;
	for (size_t i = self->rows.list.nr; function && i--;) {
		if (self->rows.list.v[i].function == function)
			scroll->cursor = i;
	}
}

static bool diff_page_act(struct tui *tui, struct page *page, enum action action)
{
	if (action == ACTION_ENTER)
		enter(tui, diff_page_of(page));
	else if (action == ACTION_UNCHANGED)
		toggle_unchanged(diff_page_of(page));
	else
		return false;
	return true;
}

static void diff_page_free(struct page *page)
{
	struct diff_page *self = diff_page_of(page);

	for (int side = 0; side < NR_SIDES; side++) {
		if (self->annotators[side])
			annotator_free(self->annotators[side]);
	}
	diff_rows_free(&self->rows);
	diff_answer_free(&self->answer);
	free(self);
}

static const struct page_ops diff_page_ops = {
	.keymap = KEYMAP_DIFF,
	.hints = "h help  q leave  Enter both listings  u unchanged too  m how it was measured",
	.draw = diff_page_draw,
	.act = diff_page_act,
	.free = diff_page_free,
};

void open_diff(struct tui *tui, const struct comparison *comparison)
{
	struct diff_page *self = xcalloc(1, sizeof(*self));

	self->comparison = comparison;
	self->all = comparison->options->view.verbose;
	diff_answer_build(&self->answer, comparison);
	diff_rows_build(&self->rows, comparison, self->all);
	self->page = (struct page){ .ops = &diff_page_ops,
				    .heading = &self->answer.sides,
				    .remarks = &self->answer.remarks };
	tui_push(tui, &self->page);
}
