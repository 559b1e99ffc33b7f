// SPDX-License-Identifier: GPL-2.0-or-later
/* What all pages share: the stack, the title and status lines, scrolling. */
#include "ui/tui/page.h"

#include <stdio.h>

#include "util/base/text.h"

#define SIDEWAYS_STEP 8
#define MAX_SIDEWAYS 4096
#define SCROLL_MARGIN 2

void tui_push(struct tui *tui, struct page *page)
{
	vec_push(&tui->pages, page);
}

void tui_pop(struct tui *tui)
{
	struct page *page = tui->pages.v[--tui->pages.nr];

	page->ops->free(page);
}

void tui_say(struct tui *tui, const char *fmt, ...)
{
	va_list args;

	tui->message.len = 0;
	va_start(args, fmt);
	out_vprintf(&tui->message, fmt, args);
	va_end(args);
}

int tui_key(struct tui *tui)
{
	int key = screen_key(&tui->screen);

	if (key != KEY_HANGUP)
		return key;
	tui->leaving = true;
	return KEY_ESCAPE;
}

struct annotator *tui_annotator(struct tui *tui, const struct profile_event *event)
{
	/* The timer's samples belong with the branch stacks of their recording. */
	if (event == tui->view->profile->timer && tui->view->profile->events.nr)
		event = tui->view->profile->events.v[0];
	vec_for_each(annotator, &tui->annotators)
		vec_for_each(member, &(*annotator)->events)
			if (*member == event)
				return *annotator;
	return vec_push(&tui->annotators,
			annotator_new(tui->view->profile, event, &tui->annotator_config));
}

void tui_forget_profile(struct tui *tui)
{
	vec_for_each(annotator, &tui->annotators)
		annotator_free(*annotator);
	vec_free(&tui->annotators);
	explanation_free(tui->explanation);
	tui->explanation = NULL;
}

void tui_draw_line(struct tui *tui, struct strip strip, int skip, enum style style)
{
	screen_draw(&tui->screen, strip, &tui->line, skip, style);
	styled_clear(&tui->line);
}

void tui_draw_row(struct tui *tui, int row, enum style style)
{
	tui_draw_line(tui, (struct strip){ row, 0, tui->screen.columns }, 0, style);
}

/* Draws tui->line, and ASCII text at the end of the same row. */
static void draw_bar(struct tui *tui, int row, const char *right)
{
	int width = (int)strlen(right), left = MAX(tui->screen.columns - width, 0);

	tui_draw_line(tui, (struct strip){ row, 0, left }, 0, STYLE_BAR);
	out_str(&tui->line.text, right);
	tui_draw_line(tui, (struct strip){ row, left, width }, 0, STYLE_BAR);
}

void tui_draw_title(struct tui *tui, const struct profile_event *event)
{
	char origins[80] = "";

	if (event && event->ranges.nr && event->cycles_source == CYCLES_NONE)
		strcpy(origins, " no cycles ");
	else if (event && event->ranges.nr)
		snprintf(origins, sizeof(origins), " cycles %s%s%s ",
			 cycles_source_name(event->cycles_source),
			 event->modelled_mispredicts ? ", misses modelled" : "",
			 event->mismatch			   ? ", counts unmatched" :
			 event->exact && tui->screen.columns > 100 ? ", counts exact" :
								     "");
	draw_bar(tui, 0, origins);
}

static void draw_status(struct tui *tui, const struct page *page)
{
	const struct scroll *scroll = &page->scroll;
	size_t line = scroll->cursor + (page->ops->keymap == KEYMAP_TEXT ? scroll->height : 1);
	const char *hints = page->ops->hints;
	char position[64];
	size_t len = strlen(hints);

	snprintf(position, sizeof(position), " %zu/%zu ", MIN(line, scroll->count), scroll->count);
	styled_add(&tui->line, STYLE_NORMAL, " ");
	if (tui->message.len) {
		styled_add(&tui->line, STYLE_NORMAL, out_string(&tui->message));
	} else {
		/* Whole hints only: two spaces part them. */
		if (len + strlen(position) >= (size_t)tui->screen.columns)
			while (len && (len + strlen(position) >= (size_t)tui->screen.columns ||
				       !starts_with(hints + len, "  ")))
				len--;
		out_bytes(&tui->line.text, hints, len);
	}
	draw_bar(tui, tui->screen.rows - 1, position);
}

void tui_draw(struct tui *tui)
{
	struct page *page = tui->pages.nr ? *vec_last(&tui->pages) : NULL;

	screen_erase(&tui->screen);
	if (!page)
		return;
	page->ops->draw(tui, page);
	draw_status(tui, page);
}

static void scroll_by_page(struct scroll *scroll, bool down)
{
	size_t page = MAX(scroll->height, 1);

	scroll->top = down ? scroll->top + page : scroll->top - MIN(page, scroll->top);
	scroll->cursor = down ? scroll->cursor + page : scroll->cursor - MIN(page, scroll->cursor);
}

bool scroll_act(struct scroll *scroll, enum action action)
{
	switch (action) {
	case ACTION_UP:
		scroll->cursor -= scroll->cursor > 0;
		break;
	case ACTION_DOWN:
		scroll->cursor++;
		break;
	case ACTION_PAGE_UP:
	case ACTION_PAGE_DOWN:
		scroll_by_page(scroll, action == ACTION_PAGE_DOWN);
		break;
	case ACTION_FIRST:
		scroll->cursor = 0;
		break;
	case ACTION_LAST:
		scroll->cursor = scroll->count;
		break;
	case ACTION_SCROLL_LEFT:
		scroll->sideways = MAX(scroll->sideways - SIDEWAYS_STEP, 0);
		break;
	case ACTION_SCROLL_RIGHT:
		scroll->sideways = MIN(scroll->sideways + SIDEWAYS_STEP, MAX_SIDEWAYS);
		break;
	default:
		return false;
	}
	scroll_settle(scroll, scroll->count, scroll->height);
	return true;
}

void scroll_settle(struct scroll *scroll, size_t count, int height)
{
	size_t rows = MAX(height, 1), margin = MIN(SCROLL_MARGIN, (rows - 1) / 2);

	scroll->count = count;
	scroll->height = (int)rows;
	scroll->cursor = MIN(scroll->cursor, count ? count - 1 : 0);
	if (scroll->cursor < scroll->top + margin)
		scroll->top = scroll->cursor - MIN(margin, scroll->cursor);
	if (scroll->cursor + margin >= scroll->top + rows)
		scroll->top = scroll->cursor + margin + 1 - rows;
	scroll->top = MIN(scroll->top, count - MIN(rows, count));
}

void scroll_to(struct scroll *scroll, size_t line)
{
	if (line < scroll->top || line >= scroll->top + scroll->height)
		scroll->top = line - MIN(line, (size_t)scroll->height / 2);
	scroll->cursor = line;
}
