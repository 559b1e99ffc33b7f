// SPDX-License-Identifier: GPL-2.0-or-later
/* Pages that are only read: the help, the legend, the messages, a block's details. */
#include "ui/finding-text.h"
#include "ui/format.h"
#include "ui/tui/page.h"
#include "ui/tui/pane.h"

struct text_page {
	struct page page;
	const char *title;
	struct text text;
};

/* Its cursor is the top line. */
static void text_page_draw(struct tui *tui, struct page *page)
{
	struct text_page *self = container_of(page, struct text_page, page);
	struct scroll *scroll = &page->scroll;
	size_t count = self->text.lines.nr, height = MAX(tui->screen.rows - 2, 1);

	scroll->count = count;
	scroll->height = (int)height;
	scroll->cursor = MIN(scroll->cursor, count - MIN(height, count));
	out_printf(&tui->line.text, " %s", self->title);
	tui_draw_title(tui, page->annotator ? page->annotator->stacks : NULL);
	for (size_t i = 0; i < height && scroll->cursor + i < count; i++)
		screen_draw(&tui->screen, (struct strip){ 1 + (int)i, 1, tui->screen.columns - 1 },
			    &self->text.lines.v[scroll->cursor + i], scroll->sideways,
			    STYLE_NORMAL);
}

static void text_page_free(struct page *page)
{
	struct text_page *self = container_of(page, struct text_page, page);

	text_free(&self->text);
	free(self);
}

static const struct page_ops text_page_ops = {
	.keymap = KEYMAP_TEXT,
	.hints = "q close  Space more",
	.draw = text_page_draw,
	.free = text_page_free,
};

static struct text *open_text(struct tui *tui, const char *title, struct annotator *annotator)
{
	struct text_page *self = xcalloc(1, sizeof(*self));

	self->page = (struct page){ .ops = &text_page_ops, .annotator = annotator };
	self->title = title;
	tui_push(tui, &self->page);
	return &self->text;
}

static void add_lines(struct tui *tui, struct text *text, const string_vec *lines)
{
	vec_for_each(line, lines)
		text_add_wrapped(text, STYLE_NORMAL, *line, tui->screen.columns - 2);
}

static void add_description(struct tui *tui, struct text *text, const struct annotator *annotator)
{
	struct arena arena = { 0 };
	string_vec lines = { 0 };

	listing_print_samples(annotator, &tui->line.text);
	vec_push(&lines, arena_strdup(&arena, out_string(&tui->line.text)));
	styled_clear(&tui->line);
	listing_describe(&lines, &arena, annotator);
	add_lines(tui, text, &lines);
	vec_free(&lines);
	arena_free(&arena);
}

void open_help(struct tui *tui, enum keymap keymap)
{
	keys_describe(keymap, open_text(tui, "Keys", NULL));
}

void open_legend(struct tui *tui, const struct page *from)
{
	struct arena arena = { 0 };
	string_vec lines = { 0 };

	describe_counters(&lines, &arena, from->annotator->stacks);
	if (lines.nr) {
		describe_grades(&lines);
		add_lines(tui, open_text(tui, "Branch counters", NULL), &lines);
	} else {
		tui_say(tui, "This event has no branch counters: record with -j any,counter");
	}
	vec_free(&lines);
	arena_free(&arena);
}

void open_messages(struct tui *tui, const struct page *from)
{
	struct text *text = open_text(tui, "Messages", NULL);

	text_add_heading(text, "The figures");
	if (from->heading) {
		add_lines(tui, text, from->heading);
		add_lines(tui, text, from->remarks);
	} else {
		add_description(tui, text, from->annotator);
	}
	view_take_notes(tui->view, &tui->notes);
	if (tui->notes.nr || tui->view->damaged)
		text_add_heading(text, "Warnings");
	if (tui->view->damaged)
		text_add_wrapped(text, STYLE_HOT, tui->view->damage.text, tui->screen.columns - 2);
	for (size_t i = 0; i < tui->notes.nr; i++)
		text_add_wrapped(text, STYLE_NORMAL, tui->notes.lines[i], tui->screen.columns - 2);
}

void open_findings(struct tui *tui)
{
	struct text *text = open_text(tui, "Findings", NULL);
	struct out printed = { 0 };
	enum style style = STYLE_NORMAL;
	size_t length;

	if (!tui->explanation)
		tui->explanation = explain_profile(tui->view->profile, NULL);
	print_explanation_text(&printed, tui->explanation, SIZE_MAX,
			       (struct finding_style){ .width = MAX(tui->screen.columns - 2, 1) });
	for (const char *line = out_string(&printed); *line; line += length + 1) {
		length = strcspn(line, "\n");
		out_bytes(styled_as(text_add(text), style), line, length);
		/* A finding's title follows a blank line. */
		style = length ? STYLE_NORMAL : STYLE_STRONG;
	}
	out_free(&printed);
}

void open_details(struct tui *tui, struct page *from)
{
	struct block_detail detail = { 0 };

	if (from->ops->detail(tui, from, &detail))
		describe_block(open_text(tui, "Block details", from->annotator), from->annotator,
			       &detail, tui->screen.columns - 2);
	else
		tui_say(tui, "No recorded block is under the cursor");
	block_detail_free(&detail);
}
