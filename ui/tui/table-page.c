// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/table-page.h"

#include <errno.h>
#include <stdio.h>

#include "ui/function-table.h"
#include "ui/source-table.h"
#include "ui/tui/calls-page.h"
#include "util/base/text.h"

static const struct row *current_row(const struct table_page *self)
{
	if (!self->rows.nr)
		return NULL;
	return &table_page_table(self)->rows.v[self->rows.v[self->page.scroll.cursor]];
}

static bool passes_filter(const struct table_page *self, const struct row *row, struct out *cell)
{
	const struct table *table = table_page_table(self);

	if (row->symbol && strcasestr(symbol_name(row->binary, row->symbol), self->filter))
		return true;
	for (size_t i = 0; i < table->columns.nr; i++) {
		if (table->columns.v[i].value)
			continue;
		cell->len = 0;
		table_print_cell(table, i, row, cell);
		if (strcasestr(out_string(cell), self->filter))
			return true;
	}
	return false;
}

/* The cursor goes to the row whose rank is @keep, if that is left; or else to the top. */
static void choose_rows(struct table_page *self, u32 keep)
{
	const struct table *table = table_page_table(self);
	struct out cell = { 0 };
	size_t cursor = 0;

	if (*self->filter && table->prefetch)
		table->prefetch(table, table->rows.nr);
	self->rows.nr = 0;
	vec_for_each(row, &table->rows) {
		if ((self->binary && row->binary != self->binary) ||
		    (*self->filter && !passes_filter(self, row, &cell)))
			continue;
		if (row->rank == keep)
			cursor = self->rows.nr;
		vec_push(&self->rows, row - table->rows.v);
	}
	self->page.scroll.count = self->rows.nr;
	scroll_to(&self->page.scroll, cursor);
	out_free(&cell);
}

static void narrow(struct table_page *self)
{
	choose_rows(self, current_row(self) ? current_row(self)->rank : UINT32_MAX);
}

static void arrange(struct table_page *self)
{
	struct table *table = table_page_table(self);

	if (self->sort_column >= table->columns.nr)
		self->sort_column = NOT_SORTED;
	else
		table_sort(table, self->sort_column, self->reversed);
	choose_rows(self, UINT32_MAX);
}

static void forget_loops(struct table_page *self)
{
	if (self->loops)
		loops_free(self->loops);
	free(self->loops);
	self->loops = NULL;
}

static void show_table(struct tui *tui, struct table_page *self, size_t index)
{
	const struct table *table;

	self->shown = index;
	table = table_page_table(self);
	forget_loops(self);
	self->widths.nr = 0;
	self->page.annotator = tui_annotator(tui, table->event);
	self->page.heading = &table->heading;
	self->page.remarks = &table->remarks;
	arrange(self);
}

static void switch_event(struct tui *tui, struct table_page *self, bool forward)
{
	size_t nr = self->report->tables.nr;

	if (nr > 1)
		show_table(tui, self, (self->shown + (forward ? 1 : nr - 1)) % nr);
	else
		tui_say(tui, "The recording has no other event or group");
}

static void change_order(struct tui *tui, struct table_page *self, enum action action)
{
	const struct table *table = table_page_table(self);
	size_t nr = table->columns.nr;
	long column = self->sort_column == NOT_SORTED ? 0 : (long)self->sort_column;
	struct text items = { 0 };

	if (action == ACTION_SORT) {
		vec_for_each(each, &table->columns)
			styled_add(text_add(&items), STYLE_NORMAL, each->title);
		column = dialog_menu(tui, "Sort by", &items, column);
		if (column < 0)
			return;
	} else if (action != ACTION_REVERSE) {
		column = (long)((column + (action == ACTION_SORT_RIGHT ? 1 : nr - 1)) % nr);
	}
	self->reversed = action == ACTION_REVERSE && !self->reversed;
	self->sort_column = column;
	arrange(self);
}

/* The binaries of a new report are new too. */
static struct binary *binary_named(const struct table *table, const char *path)
{
	vec_for_each(row, &table->rows)
		if (row->binary && !strcmp(binary_path(row->binary), path))
			return row->binary;
	return NULL;
}

int table_page_reload(struct tui *tui, struct table_page *self, enum report_kind kind,
		      const char *tid, const struct profile_config *config, struct error *err)
{
	struct report_options options = *self->given;
	struct report fresh = { 0 }, old = *self->report;
	char zoomed_tid[sizeof(self->tid)];
	struct error ignored;
	size_t shown = 0;

	snprintf(zoomed_tid, sizeof(zoomed_tid), "%s", tid);
	options.kind = kind;
	if (kind == REPORT_OVERHEAD)
		options.calls = (struct call_options){ .children = CALLS_NO, .style = GRAPH_NONE };
	options.sort = kind == self->given_kind ? options.sort : NULL;
	options.view.filter.tids = *tid ? zoomed_tid : options.view.filter.tids;
	if (report_load(&fresh, &options, config, err) < 0) {
		fresh.view.quiet = true; /* its notes would land on the screen */
		report_close(&fresh, -1, &ignored);
		return -1;
	}
	for (size_t i = 0; i < fresh.tables.nr; i++)
		if (!strcmp(fresh.tables.v[i]->name, table_page_table(self)->name))
			shown = i;
	if (self->binary)
		self->binary = binary_named(fresh.tables.v[shown], binary_path(self->binary));
	if (kind != old.kind)
		self->sort_column = NOT_SORTED;
	memcpy(self->tid, zoomed_tid, sizeof(zoomed_tid));
	*self->report = fresh;
	tui_forget_profile(tui);
	view_take_notes(&old.view, &tui->notes);
	report_close(&old, -1, &ignored);
	show_table(tui, self, shown);
	return 0;
}

static void reload(struct tui *tui, struct table_page *self, enum report_kind kind, const char *tid)
{
	struct profile_config config = tui_profile_config(tui);
	struct error err = { 0 };

	if (!self->given->view.is_live && !report_can_reload(self->report))
		tui_say(tui, "That reads the recording again, which a pipe does not allow");
	else if (table_page_reload(tui, self, kind, tid, &config, &err) < 0 &&
		 err.errnum != ECANCELED)
		dialog_alert(tui, err.text);
}

static int by_samples(const void *left, const void *right)
{
	const struct profile_thread *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->key->tid, b->key->tid);
}

static void zoom_to_thread(struct tui *tui, struct table_page *self)
{
	const struct row *row = current_row(self);
	VEC(struct profile_thread) threads = { 0 };
	char tid[sizeof(self->tid)];
	struct text items = { 0 };
	long chosen = 0;
	u64 total = 0;

	vec_for_each(thread, &tui->view->profile->threads) {
		u64 weight = tui->view->profile->timer ? thread->timer_ns : thread->samples;
		size_t at = vec_bisect(&threads, known, known->key->tid < thread->key->tid);

		/* Each of several recordings has the thread anew. */
		if (at < threads.nr && threads.v[at].key->tid == thread->key->tid)
			threads.v[at].samples += weight;
		else
			*vec_insert(&threads, at) = (struct profile_thread){ .key = thread->key,
									     .samples = weight };
		total += weight;
	}
	vec_sort(&threads, by_samples);
	vec_for_each(thread, &threads) {
		struct styled *line = text_add(&items);

		out_printf(&line->text, "%6.2f%% %8d  ", percent_of(thread->samples, total),
			   (int)thread->key->tid);
		styled_add(line, STYLE_NORMAL, thread->key->comm);
		if (row && row->thread == thread->key)
			chosen = thread - threads.v;
	}
	chosen = dialog_menu(tui, "Zoom to a thread", &items, chosen);
	if (chosen >= 0 && threads.nr) {
		snprintf(tid, sizeof(tid), "%u", threads.v[chosen].key->tid);
		reload(tui, self, self->report->kind, tid);
	}
	vec_free(&threads);
}

static void zoom_to_binary(struct tui *tui, struct table_page *self)
{
	const struct row *row = current_row(self);

	if (!self->binary && !(row && row->binary)) {
		tui_say(tui, "This row is of no one binary");
		return;
	}
	self->binary = self->binary ? NULL : row->binary;
	narrow(self);
}

static void choose_table(struct tui *tui, struct table_page *self)
{
	static const enum report_kind kinds[] = { REPORT_TIME,	REPORT_CALLS,	 REPORT_BLOCKS,
						  REPORT_LOOPS, REPORT_BRANCHES, REPORT_OVERHEAD };
	struct text items = { 0 };
	long chosen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		styled_add(text_add(&items), STYLE_NORMAL, report_kind_title(kinds[i]));
		if (kinds[i] == self->report->kind)
			chosen = (long)i;
	}
	chosen = dialog_menu(tui, "Table", &items, chosen);
	if (chosen >= 0 && kinds[chosen] != self->report->kind)
		reload(tui, self, kinds[chosen], self->tid);
}

static void undo_narrowing(struct tui *tui, struct table_page *self)
{
	if (*self->filter) {
		*self->filter = '\0';
		narrow(self);
	} else if (self->binary) {
		zoom_to_binary(tui, self);
	} else if (*self->tid) {
		reload(tui, self, self->report->kind, "");
	} else if (self->part.table) {
		tui_pop(tui);
	} else {
		tui_say(tui, "No filter or zoom to undo; q leaves");
	}
}

static void annotate_row(struct tui *tui, struct table_page *self)
{
	const struct row *row = current_row(self);

	if (row && row->binary && (row->address || row->symbol))
		open_code_at(tui, self->page.annotator,
			     (struct place){ row->binary, row->address ?: row->symbol->start },
			     row->address ?: AT_HOTTEST);
	else
		tui_say(tui, "This row has no code to annotate");
}

static struct table_page *open_part(struct tui *tui, struct table_part part);

static bool function_of_row(const struct table_page *self, struct function *function)
{
	const struct row *row = current_row(self);

	return row && row->binary && (row->address || row->symbol) &&
	       annotator_find(self->page.annotator,
			      (struct place){ row->binary, row->address ?: row->symbol->start },
			      function);
}

static bool ranks_functions(const struct table_page *self)
{
	return self->report && table_page_table(self)->of_functions;
}

static void go_down(struct tui *tui, struct table_page *self)
{
	const struct annotator *annotator = self->page.annotator;
	struct function function;
	struct table *table;

	if (!ranks_functions(self) || !function_of_row(self, &function) ||
	    event_need_ranges(annotator->stacks, NULL) < 0) {
		annotate_row(tui, self);
		return;
	}
	if (!self->loops) {
		self->loops = xmalloc(sizeof(*self->loops));
		loops_find(self->loops, annotator->profile, annotator->stacks);
	}
	table = function_table_new(self->loops, &function, table_page_table(self)->verbose);
	if (table->rows.nr) {
		open_part(tui, (struct table_part){ table, "Function", true })->given = self->given;
	} else {
		table_free(table);
		annotate_row(tui, self);
	}
}

static void show_source(struct tui *tui, struct table_page *self)
{
	struct function function;
	struct error err;

	if (self->part.table && !self->part.with_pane)
		tui_pop(tui);
	else if (!function_of_row(self, &function))
		tui_say(tui, "This row is of no one function");
	else if (open_source(tui, self->page.annotator, &function,
			     ranks_functions(self) ? AT_HOTTEST : current_row(self)->address,
			     &err) < 0)
		dialog_alert(tui, err.text);
}

static bool needs_report(const struct table_page *self, enum action action)
{
	if (action == ACTION_CALLS || action == ACTION_CALL_TREE)
		return !self->given;
	return action == ACTION_NEXT_EVENT || action == ACTION_PREVIOUS_EVENT ||
	       action == ACTION_ZOOM_DSO || action == ACTION_ZOOM_THREAD ||
	       action == ACTION_CHOOSE_TABLE;
}

static bool table_page_act(struct tui *tui, struct page *page, enum action action)
{
	struct table_page *self = table_page_of(page);

	if (self->part.table && needs_report(self, action)) {
		tui_say(tui, "That key is for the report's own table; q goes up");
		return true;
	}
	switch (action) {
	case ACTION_ENTER:
		go_down(tui, self);
		break;
	case ACTION_ANNOTATE:
		annotate_row(tui, self);
		break;
	case ACTION_SOURCE_VIEW:
		show_source(tui, self);
		break;
	case ACTION_CALLS:
	case ACTION_CALL_TREE:
		open_calls(tui, table_page_table(self)->event, &self->given->calls,
			   action == ACTION_CALLS && current_row(self) ? current_row(self)->symbol :
									 NULL);
		break;
	case ACTION_BACK:
		undo_narrowing(tui, self);
		break;
	case ACTION_NEXT_EVENT:
	case ACTION_PREVIOUS_EVENT:
		switch_event(tui, self, action == ACTION_NEXT_EVENT);
		break;
	case ACTION_SORT:
	case ACTION_SORT_LEFT:
	case ACTION_SORT_RIGHT:
	case ACTION_REVERSE:
		change_order(tui, self, action);
		break;
	case ACTION_FILTER:
		if (dialog_prompt(tui, "Filter: ", self->filter))
			narrow(self);
		break;
	case ACTION_ZOOM_DSO:
		zoom_to_binary(tui, self);
		break;
	case ACTION_ZOOM_THREAD:
		if (*self->tid)
			reload(tui, self, self->report->kind, "");
		else
			zoom_to_thread(tui, self);
		break;
	case ACTION_AVERAGES:
		table_page_table(self)->verbose = !table_page_table(self)->verbose;
		self->widths.nr = 0;
		break;
	case ACTION_CHOOSE_TABLE:
		choose_table(tui, self);
		break;
	default:
		return false;
	}
	return true;
}

/* The end of the nearest range that runs through the row's code, which may end at no branch. */
static u64 end_of_range_through(const struct profile_event *event, const struct row *row)
{
	size_t nr;
	const struct range *ranges = profile_unsampled_in(event, row->binary, row->address,
							  row->address + LONGEST_RANGE, &nr);

	if (nr && ranges->key.start <= row->address)
		return ranges->key.end;
	ranges = profile_ranges_in(event, row->binary, row->address, row->address + LONGEST_RANGE,
				   &nr);
	for (size_t i = 0; i < nr; i++) {
		if (ranges[i].key.end == row->address || ranges[i].key.start <= row->address)
			return ranges[i].key.end;
	}
	return row->address;
}

static bool table_page_detail(struct tui *tui, struct page *page, struct block_detail *detail)
{
	const struct table_page *self = table_page_of(page);
	const struct row *row = current_row(self);
	struct range_key key;

	if (!row)
		return false;
	key = (struct range_key){ row->binary, NO_START,
				  end_of_range_through(page->annotator->stacks, row) };
	if (self->report && self->report->kind == REPORT_BLOCKS &&
	    self->given->blocks == BLOCKS_RANGE)
		key.start = row->start;
	return block_detail_build(detail, page->annotator, key);
}

static void table_page_free(struct page *page)
{
	struct table_page *self = table_page_of(page);

	table_free(self->part.table);
	forget_loops(self);
	vec_free(&self->rows);
	vec_free(&self->widths);
	free(self);
}

const struct page_ops table_page_ops = {
	.keymap = KEYMAP_TABLE,
	.hints = "h help  q leave  Enter open  a annotate  S source  c calls  s sort  / filter  "
		 "i details  d t zoom  T table  v pane  B legend",
	.draw = table_page_draw,
	.act = table_page_act,
	.detail = table_page_detail,
	.free = table_page_free,
};

static const struct page_ops part_ops = {
	.keymap = KEYMAP_TABLE,
	.hints =
		"h help  q up  Enter annotate  S source  i details  s sort  / filter  v pane  B legend",
	.draw = table_page_draw,
	.act = table_page_act,
	.detail = table_page_detail,
	.free = table_page_free,
};

static struct table_page *open_part(struct tui *tui, struct table_part part)
{
	struct table_page *self = xcalloc(1, sizeof(*self));

	self->page.ops = &part_ops;
	self->part = part;
	self->sort_column = NOT_SORTED;
	show_table(tui, self, 0);
	tui_push(tui, &self->page);
	return self;
}

int open_source(struct tui *tui, struct annotator *annotator, const struct function *function,
		u64 address, struct error *err)
{
	struct table *table = source_table_new(annotator, function, &tui->listing, &tui->notes,
					       err);
	struct scroll *scroll;

	if (!table)
		return -1;
	scroll = &open_part(tui, (struct table_part){ table, "Source", false })->page.scroll;
	scroll_settle(scroll, table->rows.nr, tui->screen.rows - 4);
	scroll_to(scroll, source_table_row_at(table, (struct place){ function->binary, address }));
	return 0;
}

void table_page_init(struct tui *tui, struct table_page *self, struct report *report,
		     const struct report_options *options)
{
	self->page.ops = &table_page_ops;
	self->report = report;
	self->given = options;
	self->given_kind = report->kind;
	self->sort_column = NOT_SORTED;
	show_table(tui, self, 0);
}

void open_tables(struct tui *tui, struct report *report, const struct report_options *options)
{
	struct table_page *self = xcalloc(1, sizeof(*self));

	table_page_init(tui, self, report, options);
	tui_push(tui, &self->page);
}
