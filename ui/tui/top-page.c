// SPDX-License-Identifier: GPL-2.0-or-later
/* The table page of `top`, which reads the newest recordings whenever there are some. */
#include <stdio.h>

#include "ui/tui/table-page.h"
#include "ui/tui/tui.h"

struct top_page {
	struct table_page table; /* first, as it frees itself */
	struct page_ops ops;
	struct live *live;
	struct report_options *options;
	enum report_kind functions; /* the table that b goes back to */
	bool is_frozen, is_idle;
	char status[32];
};

static struct top_page *top_page_of(struct page *page)
{
	return container_of(page, struct top_page, table.page);
}

/* Without the progress bar, which would flicker. */
static struct profile_config silent_config(struct tui *tui)
{
	struct profile_config config = tui_profile_config(tui);

	config.progress = NULL;
	return config;
}

/* What a row is of, in terms that hold for the next report too. The caller frees it. */
static char *identify_row(const struct table_page *page, size_t line)
{
	const struct row *row = &table_page_table(page)->rows.v[page->rows.v[line]];

	return xasprintf("%s %" PRIx64, row->binary ? binary_path(row->binary) : "",
			 row->symbol && page->report->kind != REPORT_BLOCKS ? row->symbol->start :
									      row->address);
}

static void go_to_row(struct table_page *page, const char *wanted)
{
	bool found = false;

	for (size_t line = 0; line < page->rows.nr && !found; line++) {
		char *identity = identify_row(page, line);

		found = !strcmp(identity, wanted);
		if (found)
			scroll_to(&page->page.scroll, line);
		free(identity);
	}
}

/* A cursor that the user has moved stays with its row, so that Enter opens what was meant. */
static void show_newest(struct tui *tui, struct top_page *self)
{
	struct table_page *page = &self->table;
	struct scroll scroll = page->page.scroll;
	char *chosen = scroll.cursor ? identify_row(page, scroll.cursor) : NULL;
	struct profile_config config = silent_config(tui);
	struct error err;

	self->options->view.inputs = self->live->paths;
	self->is_idle = table_page_reload(tui, page, page->report->kind, page->tid, &config, &err) <
			0;
	if (chosen && !self->is_idle) {
		page->page.scroll = scroll;
		scroll_settle(&page->page.scroll, page->rows.nr, scroll.height);
		go_to_row(page, chosen);
	}
	free(chosen);
}

static void top_page_refresh(struct tui *tui, struct page *page)
{
	struct top_page *self = top_page_of(page);
	const struct live *live = self->live;

	if (!self->is_frozen && live_advance(self->live, &tui->notes))
		show_newest(tui, self);
	snprintf(self->status, sizeof(self->status), "last %g s",
		 (double)live->paths.nr * live->config->slice_ms / 1000);
	self->table.status = self->is_frozen	? "frozen" :
			     live_is_over(live) ? "ended" :
			     self->is_idle	? "before it went idle" :
						  self->status;
	tui->leaving |= live_is_over(live) && *live->state->failure.text;
}

static bool top_page_act(struct tui *tui, struct page *page, enum action action)
{
	struct top_page *self = top_page_of(page);
	struct profile_config config = silent_config(tui);
	bool has_blocks = self->table.report->kind == REPORT_BLOCKS;
	struct error err;

	if (action == ACTION_FREEZE)
		self->is_frozen = !self->is_frozen;
	else if (action != ACTION_BLOCKS)
		return table_page_ops.act(tui, page, action);
	else if (table_page_reload(tui, &self->table, has_blocks ? self->functions : REPORT_BLOCKS,
				   self->table.tid, &config, &err) < 0)
		tui_say(tui, "%s", err.text);
	return true;
}

static void open_top(struct tui *tui, struct live *live, struct report *report,
		     struct report_options *options)
{
	struct top_page *self = xcalloc(1, sizeof(*self));

	self->live = live;
	self->options = options;
	self->functions = report->kind == REPORT_BLOCKS ? REPORT_TIME : report->kind;
	self->ops = table_page_ops;
	self->ops.keymap |= KEYMAP_LIVE;
	self->ops.hints =
		"h help  q leave  Enter open  a annotate  b blocks  f freeze  s sort  / filter  d t zoom  T table";
	self->ops.act = top_page_act;
	self->ops.refresh = top_page_refresh;
	table_page_init(tui, &self->table, report, options);
	self->table.given_kind = self->functions;
	self->table.page.ops = &self->ops;
	tui_push(tui, &self->table.page);
}

static void draw_waiting(struct tui *tui, const char *why)
{
	screen_erase(&tui->screen);
	styled_add(&tui->line, STYLE_NORMAL, " Waiting for samples");
	tui_draw_row(tui, 0, STYLE_BAR);
	styled_add(&tui->line, STYLE_NORMAL, " ");
	styled_add(&tui->line, STYLE_NORMAL, why);
	tui_draw_row(tui, 2, STYLE_NORMAL);
	styled_add(&tui->line, STYLE_NORMAL, " q leave");
	tui_draw_row(tui, tui->screen.rows - 1, STYLE_BAR);
	screen_show(&tui->screen, -1);
}

/* False if the user leaves first, or if the program does. */
static bool await_samples(struct tui *tui, struct live *live, struct report *report,
			  struct report_options *options)
{
	struct profile_config config = silent_config(tui);
	struct error why = { 0 }, ignored;

	while (!tui->leaving && !live_is_over(live)) {
		if (live_advance(live, &tui->notes)) {
			options->view.inputs = live->paths;
			if (report_load(report, options, &config, &why) == 0)
				return true;
			report->view.quiet = true;
			report->view.damaged = false;
			report_close(report, 0, &ignored);
		}
		draw_waiting(tui, why.text);
		tui->leaving |= (tui_key(tui) | 0x20) == 'q';
	}
	if (!tui->leaving && !*live->state->failure.text)
		notes_add(&tui->notes, "the program ended before there was anything to show");
	return false;
}

int tui_top(struct live *live, const struct report_options *given, struct error *err)
{
	struct report_options options = *given;
	struct report report = { 0 };
	struct tui tui = { 0 };
	int status = tui_start(&tui, &report.view, &options.view, err);

	options.all_columns = true;
	tui.screen.terminal.redraw_ms = LIVE_POLL_MS;
	if (status == 0 && await_samples(&tui, live, &report, &options)) {
		open_top(&tui, live, &report, &options);
		tui_browse(&tui);
	}
	return report_close(&report, tui_finish(&tui, status, err), err);
}
