// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/code-page.h"

#include <errno.h>

#include "ui/annotate.h"
#include "ui/tui/pane.h"
#include "ui/tui/table-page.h"
#include "util/base/staged-file.h"

#define MAX_FILE_STEM 200

static const struct annotation_line *current_line(const struct code_page *self)
{
	return &self->annotation->lines.v[code_page_cursor(self)];
}

/* The row of @line, or if that is hidden of the next. */
static size_t row_of(const struct code_page *self, size_t line)
{
	return MIN(vec_bisect(&self->rows, row, *row < line), self->rows.nr - 1);
}

/* If a block ends there, as much of it comes into view as can. */
static void go_to(struct code_page *self, size_t line)
{
	const struct annotated_branch *branch = self->annotation->lines.v[line].branch;
	struct scroll *scroll = &self->page.scroll;

	scroll_to(scroll, row_of(self, line));
	if (branch)
		scroll->top = MIN(scroll->top, MAX(row_of(self, branch->first_line), 1) - 1);
}

/* Follows a change of options, and keeps the cursor where it is on the screen. */
static void choose_rows(struct tui *tui, struct code_page *self)
{
	struct scroll *scroll = &self->page.scroll;
	size_t line = self->rows.nr ? code_page_cursor(self) : 0;
	size_t above = scroll->cursor - MIN(scroll->top, scroll->cursor);

	self->rows.nr = 0;
	for (size_t i = 0; i < self->annotation->lines.nr; i++)
		if (!tui->listing.hide_source || self->annotation->lines.v[i].kind != LINE_SOURCE)
			vec_push(&self->rows, i);
	scroll->cursor = row_of(self, line);
	scroll->top = scroll->cursor - MIN(above, scroll->cursor);
	scroll_settle(scroll, self->rows.nr, code_page_height(tui, &self->page));
	self->laid_out_for = 0;
}

static int by_heat(const void *left, const void *right, void *context)
{
	const struct annotation *annotation = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	double heat_a = annotation_heat(annotation, &annotation->lines.v[a]);
	double heat_b = annotation_heat(annotation, &annotation->lines.v[b]);

	return COMPARE(heat_b, heat_a) ?: COMPARE(a, b);
}

static void rank_lines(struct code_page *self)
{
	struct annotation *annotation = self->annotation;

	self->hot.nr = 0;
	vec_for_each(line, &annotation->instructions)
		if (annotation_heat(annotation, &annotation->lines.v[*line]) > 0)
			vec_push(&self->hot, *line);
	if (self->hot.nr)
		qsort_r(self->hot.v, self->hot.nr, sizeof(*self->hot.v), by_heat, annotation);
}

/* Puts a function on the page, which stays as it was on failure. */
static int load(struct tui *tui, struct code_page *self, struct annotator *annotator,
		const struct function *function, u64 address, struct error *err)
{
	struct annotation *annotation = annotation_new(annotator, function, true, err);
	size_t line;

	if (!annotation)
		return -1;
	annotation_free(self->annotation);
	self->listing.annotation = self->annotation = annotation;
	self->listing.findings = view_findings(tui->view);
	self->page.annotator = annotator;
	self->page.scroll = (struct scroll){ 0 };
	self->rows.nr = self->trail.nr = 0;
	annotate_note_sources(annotation, &tui->notes);
	rank_lines(self);
	choose_rows(tui, self);
	line = annotation_line_at(annotation, address);
	if (line != NO_LINE || self->hot.nr)
		go_to(self, line != NO_LINE ? line : self->hot.v[0]);
	return 0;
}

static void go_to_hot(struct tui *tui, struct code_page *self, enum action action)
{
	size_t nr = self->hot.nr, rank = 0;

	if (!nr) {
		tui_say(tui, "Nothing was recorded in this function");
		return;
	}
	while (rank < nr && self->hot.v[rank] != code_page_cursor(self))
		rank++;
	if (action == ACTION_HOTTEST || rank == nr)
		rank = 0;
	else
		rank = (rank + (action == ACTION_NEXT_HOT ? 1 : nr - 1)) % nr;
	go_to(self, self->hot.v[rank]);
	tui_say(tui, "Hot line %zu of %zu", rank + 1, nr);
}

/* It passes over functions whose code is not at hand. */
static void go_to_function(struct tui *tui, struct code_page *self, int step)
{
	const function_vec *functions = &self->page.annotator->functions;
	const struct function *shown = &self->annotation->function;
	long at = 0, nr = (long)functions->nr;
	struct error err;

	while (at < nr &&
	       (functions->v[at].binary != shown->binary || functions->v[at].start != shown->start))
		at++;
	for (at += step; at >= 0 && at < nr; at += step) {
		if (!functions->v[at].wanted)
			continue;
		if (load(tui, self, self->page.annotator, &functions->v[at], AT_HOTTEST, &err) ==
		    0) {
			tui_say(tui, "Function %ld of %ld", at + 1, nr);
			return;
		}
		notes_add(&tui->notes, "%s", err.text);
	}
	tui_say(tui, "No %s function has code to show", step < 0 ? "hotter" : "colder");
}

static void go_to_next_event(struct tui *tui, struct code_page *self)
{
	const struct profile *profile = tui->view->profile;
	struct annotator *annotator = self->page.annotator;
	struct function function = self->annotation->function;
	struct place place = { function.binary, current_line(self)->address };
	size_t at = 0;
	struct error err;

	if (annotator->events.nr == profile->events.nr) {
		tui_say(tui, "The recording has no other event or group");
		return;
	}
	while (profile->events.v[at] != annotator->events.v[0])
		at++;
	while (annotator == self->page.annotator)
		annotator = tui_annotator(tui, profile->events.v[++at % profile->events.nr]);
	if (!annotator_find(annotator, place, &function))
		function.percent = 0;
	if (load(tui, self, annotator, &function, place.address, &err) < 0)
		dialog_alert(tui, err.text);
}

static void go_back(struct tui *tui, struct code_page *self)
{
	if (self->trail.nr)
		go_to(self, self->trail.v[--self->trail.nr]);
	else if (tui->pages.nr > 1)
		tui_pop(tui);
	else
		tui_say(tui, "This is where you began; q leaves");
}

static void follow_to(struct tui *tui, struct code_page *self, struct place target)
{
	size_t line = annotation_line_at(self->annotation, target.address);

	if (target.binary == self->annotation->function.binary && line != NO_LINE) {
		vec_push(&self->trail, code_page_cursor(self));
		go_to(self, line);
	} else {
		open_code_at(tui, self->page.annotator, target, target.address);
	}
}

static void follow_indirect(struct tui *tui, struct code_page *self)
{
	struct range_key key = { self->annotation->function.binary, NO_START,
				 current_line(self)->address };
	struct block_detail detail;
	struct text items = { 0 };
	long chosen = 0;

	if (!block_detail_build(&detail, self->page.annotator, key) || !detail.targets.nr) {
		tui_say(tui, "The recording has no target for this branch");
		chosen = -1;
	} else if (detail.targets.nr > 1) {
		describe_targets(&items, &detail, detail.targets.nr);
		chosen = dialog_menu(tui, "Share Missed Target", &items, 0);
	}
	if (chosen >= 0)
		follow_to(tui, self, detail.targets.v[chosen].key.to);
	block_detail_free(&detail);
}

static void follow(struct tui *tui, struct code_page *self)
{
	const struct insn *insn = &current_line(self)->insn;
	bool called_from_code = tui->pages.nr > 1 &&
				tui->pages.v[tui->pages.nr - 2]->ops == self->page.ops;

	if (insn_has_target(insn))
		follow_to(tui, self,
			  (struct place){ self->annotation->function.binary, insn->target });
	else if (insn->kind == INSN_RETURN && called_from_code)
		tui_pop(tui);
	else if (insn_is_branch(insn))
		follow_indirect(tui, self);
	else
		tui_say(tui, "Enter follows a jump, a call or a return");
}

static bool row_matches(struct tui *tui, const struct code_page *self, size_t row)
{
	const struct annotation_line *line = &self->annotation->lines.v[self->rows.v[row]];
	bool matches;

	listing_label(&self->listing, line, &tui->line);
	listing_code(&self->listing, line, &tui->line);
	matches = strcasestr(out_string(&tui->line.text), tui->search);
	styled_clear(&tui->line);
	return matches;
}

static void search(struct tui *tui, struct code_page *self, bool back)
{
	size_t nr = self->rows.nr, from = self->page.scroll.cursor;

	for (size_t step = 1; step <= nr; step++) {
		size_t row = (back ? from + nr - step : from + step) % nr;

		if (!row_matches(tui, self, row))
			continue;
		scroll_to(&self->page.scroll, row);
		if (back ? row >= from : row <= from)
			tui_say(tui, "The search went on from the %s", back ? "end" : "top");
		return;
	}
	tui_say(tui, "Not found: %s", tui->search);
}

static void start_search(struct tui *tui, struct code_page *self, bool back)
{
	char answer[PROMPT_SIZE];

	if (!dialog_prompt(tui, back ? "Search backward: " : "Search: ", answer))
		return;
	if (*answer)
		memcpy(tui->search, answer, sizeof(answer));
	tui->search_back = back;
	if (*tui->search)
		search(tui, self, back);
}

static void name_location(struct tui *tui, const struct annotation_line *line)
{
	if (line->source.file)
		tui_say(tui, "%s:%u", line->source.file, line->source.line);
	else
		tui_say(tui, "The binary has no source line for this; build it with -g");
}

static void show_source(struct tui *tui, const struct code_page *self)
{
	struct error err;

	if (open_source(tui, self->page.annotator, &self->annotation->function,
			current_line(self)->address, &err) < 0)
		dialog_alert(tui, err.text);
}

static void print_to_file(struct tui *tui, struct code_page *self)
{
	struct out name = { 0 }, out = { 0 };
	const char *path;

	function_print_name(&self->annotation->function, &name);
	name.len = MIN(name.len, MAX_FILE_STEM);
	for (size_t i = 0; i < name.len; i++)
		if (name.buf[i] == '/')
			name.buf[i] = '_';
	out_str(&name, ".annotation");
	path = out_string(&name);

	listing_print(&self->listing, &out, false);
	if (file_write_whole(path, out.buf, out.len, view_file_mode(tui->view)) < 0)
		tui_say(tui, "Cannot write %s: %s", path, strerror(errno));
	else
		tui_say(tui, "Wrote %s", path);
	out_free(&out);
	out_free(&name);
	self->laid_out_for = 0;
}

static bool *switch_of(struct listing_options *options, enum action action)
{
	switch (action) {
	case ACTION_ARROWS:
		return &options->hide_arrows;
	case ACTION_JUMP_COUNTS:
		return &options->jump_counts;
	case ACTION_RAW:
		return &options->raw;
	case ACTION_ADDRESSES:
		return &options->addresses;
	case ACTION_SOURCE:
		return &options->hide_source;
	case ACTION_LINE_NUMBERS:
		return &options->line_numbers;
	case ACTION_MIN_MAX:
		return &options->min_max;
	case ACTION_GLOBAL:
		return &options->global;
	case ACTION_BY_SAMPLES:
		return &options->by_samples;
	case ACTION_AVERAGES:
		return &options->verbose;
	default:
		return NULL;
	}
}

static bool change_option(struct tui *tui, struct code_page *self, enum action action)
{
	struct listing_options *options = &tui->listing;
	bool *flag = switch_of(options, action);

	if (action == ACTION_MIN_MAX &&
	    self->page.annotator->stacks->cycles_source != CYCLES_MEASURED) {
		tui_say(tui, "Only measured cycles have a minimum and a maximum");
		return true;
	}
	if (flag)
		*flag = !*flag;
	else if (action == ACTION_OFFSETS)
		options->offsets = (options->offsets + 1) % (OFFSETS_OF_ALL + 1);
	else if (action == ACTION_HITS)
		options->hits = (options->hits + 1) % (SHOW_SAMPLES + 1);
	else
		return false;
	vec_for_each(page, &tui->pages)
		if ((*page)->ops == self->page.ops)
			choose_rows(tui, code_page_of(*page));
	return true;
}

static bool code_page_act(struct tui *tui, struct page *page, enum action action)
{
	struct code_page *self = code_page_of(page);

	switch (action) {
	case ACTION_ENTER:
		follow(tui, self);
		break;
	case ACTION_BACK:
		go_back(tui, self);
		break;
	case ACTION_HOTTEST:
	case ACTION_NEXT_HOT:
	case ACTION_PREVIOUS_HOT:
		go_to_hot(tui, self, action);
		break;
	case ACTION_PREVIOUS_FUNCTION:
	case ACTION_NEXT_FUNCTION:
		go_to_function(tui, self, action == ACTION_NEXT_FUNCTION ? 1 : -1);
		break;
	case ACTION_NEXT_EVENT:
		go_to_next_event(tui, self);
		break;
	case ACTION_SEARCH:
	case ACTION_SEARCH_BACK:
		start_search(tui, self, action == ACTION_SEARCH_BACK);
		break;
	case ACTION_SEARCH_NEXT:
	case ACTION_SEARCH_PREVIOUS:
		if (*tui->search)
			search(tui, self, tui->search_back != (action == ACTION_SEARCH_PREVIOUS));
		else
			start_search(tui, self, action == ACTION_SEARCH_PREVIOUS);
		break;
	case ACTION_LOCATION:
		name_location(tui, current_line(self));
		break;
	case ACTION_SOURCE_VIEW:
		show_source(tui, self);
		break;
	case ACTION_PRINT:
		print_to_file(tui, self);
		break;
	default:
		return change_option(tui, self, action);
	}
	return true;
}

static bool code_page_detail(struct tui *tui, struct page *page, struct block_detail *detail)
{
	const struct code_page *self = code_page_of(page);
	const struct annotation *annotation = self->annotation;
	size_t end = annotation_block_at(annotation, code_page_cursor(self));

	return end != NO_LINE &&
	       block_detail_build(detail, page->annotator,
				  (struct range_key){ annotation->function.binary, NO_START,
						      annotation->lines.v[end].address });
}

static void code_page_free(struct page *page)
{
	struct code_page *self = code_page_of(page);

	annotation_free(self->annotation);
	listing_free(&self->listing);
	vec_free(&self->rows);
	vec_free(&self->hot);
	vec_free(&self->trail);
	free(self);
}

static const struct page_ops code_page_ops = {
	.keymap = KEYMAP_CODE,
	.hints = "h help  q close  Tab next hot  Enter follow  / search  i details  S source  "
		 "v pane  < > function  B legend",
	.draw = code_page_draw,
	.act = code_page_act,
	.detail = code_page_detail,
	.free = code_page_free,
};

int open_code(struct tui *tui, struct annotator *annotator, const struct function *function,
	      u64 address, struct error *err)
{
	struct code_page *self = xcalloc(1, sizeof(*self));

	self->page.ops = &code_page_ops;
	self->listing.options = &tui->listing;
	if (load(tui, self, annotator, function, address, err) < 0) {
		code_page_free(&self->page);
		return -1;
	}
	tui_push(tui, &self->page);
	return 0;
}

void open_code_at(struct tui *tui, struct annotator *annotator, struct place place, u64 address)
{
	struct function function;
	struct error err;

	if (!annotator_find(annotator, place, &function))
		tui_say(tui, "No symbol and no sample tell of code at 0x%" PRIx64, place.address);
	else if (open_code(tui, annotator, &function, address, &err) < 0)
		dialog_alert(tui, err.text);
}
