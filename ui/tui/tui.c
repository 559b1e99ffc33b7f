// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/tui.h"
#include "ui/download.h"

#include <errno.h>

#include "ui/cli.h"
#include "ui/format.h"
#include "ui/tui/diff-page.h"
#include "ui/tui/table-page.h"
#include "util/base/text.h"

#define PROGRESS_BAR_WIDTH 50

bool tui_is_possible(void)
{
	return screen_is_possible();
}

static void draw_progress(struct tui *tui, double done, u64 samples)
{
	struct screen *screen = &tui->screen;
	int width = CLAMP(screen->columns - 2, 1, PROGRESS_BAR_WIDTH);
	int filled = (int)(CLAMP(done, 0, 1) * width);
	struct strip strip = { screen->rows / 2 - 1, MAX(screen->columns - width, 0) / 2, width };

	screen_erase(screen);
	styled_add(&tui->line, STYLE_STRONG, "Reading the recording: ");
	format_scaled(styled_as(&tui->line, STYLE_NORMAL), (double)samples);
	out_str(&tui->line.text, " samples");
	if (done >= 0)
		out_printf(&tui->line.text, ", %.0f%%", 100 * done);
	tui_draw_line(tui, strip, 0, STYLE_NORMAL);
	if (done >= 0) {
		strip.row++;
		repeat_symbol(styled_as(&tui->line, STYLE_GRAPH), "█", filled);
		repeat_symbol(styled_as(&tui->line, STYLE_FAINT), "░", width - filled);
		tui_draw_line(tui, strip, 0, STYLE_NORMAL);
	}
	out_str(&tui->line.text, " q cancel");
	tui_draw_row(tui, screen->rows - 1, STYLE_BAR);
	screen_show(screen, -1);
}

static bool on_progress(void *context, double done, u64 samples)
{
	struct tui *tui = context;

	if (screen_wants_cancel(&tui->screen))
		return false;
	draw_progress(tui, done, samples);
	return true;
}

/* It may come in the middle of drawing a page, so it leaves the tui's own line alone. */
static bool show_download(void *context, const char *text)
{
	struct screen *screen = context;
	struct styled line = { 0 };

	styled_add(&line, STYLE_NORMAL, text);
	styled_add(&line, STYLE_NORMAL, *text ? "  (q skips downloads)" : "");
	screen_draw(screen, (struct strip){ screen->rows - 1, 0, screen->columns }, &line, 0,
		    STYLE_NORMAL);
	screen_show(screen, -1);
	styled_free(&line);
	return !*text || !screen_wants_cancel(screen);
}

struct profile_config tui_profile_config(struct tui *tui)
{
	return (struct profile_config){
		.ranges = true,
		.hits = true,
		.details = true,
		.costs = true,
		.stack_tallies = true,
		.progress = on_progress,
		.progress_context = tui,
	};
}

static void act(struct tui *tui, struct page *page, enum action action)
{
	if ((page->ops->act && page->ops->act(tui, page, action)) ||
	    scroll_act(&page->scroll, action))
		return;
	switch (action) {
	case ACTION_CLOSE:
		tui_pop(tui);
		break;
	case ACTION_QUIT:
		tui->leaving = true;
		break;
	case ACTION_HELP:
		open_help(tui, page->ops->keymap);
		break;
	case ACTION_PANE:
		tui->hide_pane = !tui->hide_pane;
		break;
	case ACTION_DETAILS:
		open_details(tui, page);
		break;
	case ACTION_FINDINGS:
		open_findings(tui);
		break;
	case ACTION_LEGEND:
		open_legend(tui, page);
		break;
	case ACTION_MESSAGES:
		open_messages(tui, page);
		break;
	default:
		/* As in perf, any other key closes a page that is read at a glance. */
		if (page->ops->keymap == KEYMAP_TEXT)
			tui_pop(tui);
		else
			tui_say(tui, "That key does nothing here; h lists those that do");
	}
}

/* Tells of the warnings beyond the first @known, and gives how many there are now. */
static size_t announce_warnings(struct tui *tui, size_t known)
{
	view_take_notes(tui->view, &tui->notes);
	if (tui->notes.nr > known && !tui->message.len)
		tui_say(tui, "Warning (m shows all): %s", tui->notes.lines[known]);
	return tui->notes.nr;
}

void tui_browse(struct tui *tui)
{
	size_t warnings = tui->notes.nr;

	if (tui->view->damaged)
		tui_say(tui, "Warning (m shows all): %s", tui->view->damage.text);
	while (tui->pages.nr && !tui->leaving) {
		struct page *page = *vec_last(&tui->pages);
		int key;

		if (page->ops->refresh)
			page->ops->refresh(tui, page);
		warnings = announce_warnings(tui, warnings);
		tui_draw(tui);
		if (!terminal_has_keys(&tui->screen.terminal))
			screen_show(&tui->screen, -1);
		key = tui_key(tui);
		if (key == KEY_REDRAW || tui->leaving)
			continue;
		tui->message.len = 0;
		act(tui, page, key_action(page->ops->keymap, key));
	}
}

int tui_start(struct tui *tui, struct view *view, const struct view_options *options,
	      struct error *err)
{
	tui->view = view;
	tui->annotator_config.symfs = options->search.symfs;
	tui->listing.graded = true;
	tui->listing.verbose = options->verbose > 0;
	if (screen_open(&tui->screen, err) < 0)
		return -1;
	download_set_display(show_download, &tui->screen);
	draw_progress(tui, -1, 0);
	return 0;
}

int tui_finish(struct tui *tui, int status, const struct error *err)
{
	while (tui->pages.nr)
		tui_pop(tui);
	download_set_display(NULL, NULL);
	screen_close(&tui->screen);
	view_take_notes(tui->view, &tui->notes);
	if (!tui->view->quiet)
		cli_print_notes(&tui->notes);
	notes_free(&tui->notes);
	tui_forget_profile(tui);
	vec_free(&tui->pages);
	styled_free(&tui->line);
	out_free(&tui->message);
	return status < 0 && err->errnum == ECANCELED ? 0 : status;
}

int tui_report(const struct report_options *given, struct error *err)
{
	struct report_options options = *given;
	struct report report = { 0 };
	struct tui tui = { 0 };
	struct profile_config config = tui_profile_config(&tui);
	int status = tui_start(&tui, &report.view, &options.view, err);

	options.all_columns = true;
	if (status == 0)
		status = report_load(&report, &options, &config, err);
	if (status == 0) {
		open_tables(&tui, &report, &options);
		tui_browse(&tui);
	}
	return report_close(&report, tui_finish(&tui, status, err), err);
}

/* The hottest of those asked for whose code is at hand. */
static int open_first_function(struct tui *tui, const struct annotate *annotate,
			       const struct annotate_options *options, struct error *err)
{
	struct annotator *annotator = tui_annotator(tui, annotate->groups.v[0]->stacks);
	bool failed = false;
	struct error later;
	u64 address;

	if (!options->symbol || !starts_with(options->symbol, "0x") ||
	    !parse_u64(options->symbol, &address))
		address = AT_HOTTEST;
	annotate_choose(annotator, options);
	vec_for_each(function, &annotator->functions) {
		if (!function->chosen)
			continue;
		if ((options->source_view ? open_source : open_code)(
			    tui, annotator, function, address, failed ? &later : err) < 0) {
			failed = true;
			continue;
		}
		if (failed)
			notes_add(&tui->notes, "%s", err->text);
		return 0;
	}
	return -1;
}

int tui_annotate(const struct annotate_options *options, struct error *err)
{
	struct tui tui = { .annotator_config = options->annotator, .listing = options->listing };
	struct profile_config config = tui_profile_config(&tui);
	struct annotate annotate = { 0 };
	int status = tui_start(&tui, &annotate.view, &options->view, err);

	if (status == 0)
		status = annotate_load(&annotate, options, &config, err);
	if (status == 0)
		status = open_first_function(&tui, &annotate, options, err);
	if (status == 0)
		tui_browse(&tui);
	return annotate_close(&annotate, tui_finish(&tui, status, err), err);
}

int tui_diff(const struct diff_options *options, struct error *err)
{
	struct comparison comparison = { 0 };
	struct tui tui = { 0 };
	struct profile_config config = tui_profile_config(&tui);
	int status = tui_start(&tui, &comparison.views[NEW], &options->view, err);

	if (status == 0)
		status = comparison_load(&comparison, options, &config, err);
	if (status == 0) {
		comparison_take_notes(&comparison, &tui.notes);
		open_diff(&tui, &comparison);
		tui_browse(&tui);
	}
	return comparison_close(&comparison, tui_finish(&tui, status, err), err);
}
