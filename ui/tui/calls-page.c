// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/calls-page.h"

#include "ui/call-graph.h"
#include "ui/call-outline.h"
#include "ui/format.h"
#include "util/base/text.h"

#define WHOLE_PROGRAM UINT32_MAX
#define SHARE_WIDTH 9
#define INDENT 2
#define HEADER_ROWS 2

struct calls_page {
	struct page page;
	const struct profile_event *event;
	struct call_paths paths;
	struct call_outline outline;
	u32_vec focus; /* the function on show, last, after those that led to it */
};

static struct calls_page *calls_page_of(struct page *page)
{
	return container_of(page, struct calls_page, page);
}

static u32 function_of(const struct calls_page *self, const struct outline_line *line)
{
	return line->title ? *vec_last(&self->focus) :
			     self->paths.functions.steps.v[line->bundle.step].function;
}

static void show_focus(struct calls_page *self)
{
	struct call_outline *outline = &self->outline;
	u32 function = *vec_last(&self->focus);

	call_outline_clear(outline);
	if (function == WHOLE_PROGRAM) {
		call_outline_add_tree(outline, "All threads, from their start",
				      call_bundle_of_all(&self->paths, TO_CALLEES), TO_CALLEES);
		if (outline->lines.nr > 1)
			call_outline_open(outline, 1);
	} else {
		call_outline_add_tree(outline, "Callers",
				      call_bundle_of_function(&self->paths, function, TO_CALLERS),
				      TO_CALLERS);
		call_outline_add_tree(outline, "Callees",
				      call_bundle_of_function(&self->paths, function, TO_CALLEES),
				      TO_CALLEES);
	}
	self->page.scroll = (struct scroll){ .count = outline->lines.nr };
}

static void focus_on(struct calls_page *self, u32 function)
{
	if (!self->focus.nr || *vec_last(&self->focus) != function)
		vec_push(&self->focus, function);
	show_focus(self);
}

static void add_share(struct styled *line, const struct calls_page *self, u64 period)
{
	double percent = percent_of((double)period, (double)self->event->period);
	struct out text = { 0 };

	if (period)
		format_percent(&text, percent);
	styled_cell(line, style_of_percent(percent), out_string(&text), SHARE_WIDTH);
	out_free(&text);
}

static void describe_line(struct styled *out, const struct calls_page *self,
			  const struct outline_line *line, u32 hidden_depth, bool verbose)
{
	const struct stack_functions *functions = &self->paths.functions;
	u32 function = function_of(self, line);
	const struct binary *binary;

	add_share(out, self, line->bundle.period);
	add_share(out, self, line->direction == TO_CALLEES ? line->ending : 0);
	out_repeat(styled_as(out, STYLE_NORMAL), ' ',
		   INDENT * (1 + (long)line->depth - MIN(hidden_depth, line->depth)));
	styled_add(out, STYLE_GRAPH, line->is_open ? "- " : line->can_open ? "+ " : "  ");
	if (line->title) {
		styled_add(out, STYLE_STRONG, line->title);
		return;
	}
	format_stack_function(styled_as(out, STYLE_NORMAL), functions, function, verbose);
	binary = functions->all.v[function].key.binary;
	if (function == FUNCTION_CUT || functions->all.v[function].key.inlined)
		return;
	styled_add(out, STYLE_FAINT, "  ");
	styled_add(out, STYLE_FAINT, binary_label(binary));
}

static void draw_header(struct tui *tui, const struct calls_page *self)
{
	u32 function = *vec_last(&self->focus);

	out_str(&tui->line.text, function == WHOLE_PROGRAM ? " Call tree" : " Calls of ");
	if (function != WHOLE_PROGRAM)
		format_stack_function(&tui->line.text, &self->paths.functions, function, false);
	out_str(&tui->line.text, ": shares of all ");
	out_text(&tui->line.text,
		 self->event->event->is_timer ? "time in user space" : self->event->event->name);
	tui_draw_title(tui, NULL);
	styled_cell(&tui->line, STYLE_STRONG, "Children", SHARE_WIDTH);
	styled_cell(&tui->line, STYLE_STRONG, "Self", SHARE_WIDTH);
	styled_add(&tui->line, STYLE_STRONG, "    Function");
	tui_draw_row(tui, 1, STYLE_NORMAL);
}

static void calls_page_draw(struct tui *tui, struct page *page)
{
	const struct calls_page *self = calls_page_of(page);
	const struct outline_line *lines = self->outline.lines.v;
	u32 room = tui->screen.columns / 3 / INDENT, hidden_depth;
	struct scroll *scroll = &page->scroll;

	scroll_settle(scroll, self->outline.lines.nr, tui->screen.rows - HEADER_ROWS - 1);
	/* A deep tree moves to the left, so that the cursor's name stays on the screen. */
	hidden_depth = lines[scroll->cursor].depth - MIN(lines[scroll->cursor].depth, room);
	draw_header(tui, self);
	for (int row = 0; row < scroll->height && scroll->top + row < scroll->count; row++) {
		size_t index = scroll->top + row;

		describe_line(&tui->line, self, &lines[index], hidden_depth, tui->listing.verbose);
		tui_draw_line(tui, (struct strip){ HEADER_ROWS + row, 0, tui->screen.columns },
			      scroll->sideways,
			      index == scroll->cursor ? STYLE_SELECTED : STYLE_NORMAL);
	}
}

/* In a tree of callers a line's frame is the call, which is the place to see. */
static void annotate_line(struct tui *tui, struct calls_page *self, const struct outline_line *line)
{
	const struct stack_functions *functions = &self->paths.functions;
	u32 function = function_of(self, line);
	struct place place;

	if (function == WHOLE_PROGRAM || !functions->all.v[function].key.binary) {
		tui_say(tui, "This line has no code to annotate");
		return;
	}
	place = functions->stacks->frames.v[functions->steps.v[line->bundle.step].frame].key.place;
	open_code_at(tui, self->page.annotator, place,
		     (line->direction == TO_CALLERS && !line->title) ||
				     functions->all.v[function].key.inlined ?
			     place.address :
			     AT_HOTTEST);
}

static void go_back(struct tui *tui, struct calls_page *self)
{
	if (--self->focus.nr)
		show_focus(self);
	else
		tui_pop(tui);
}

static bool calls_page_act(struct tui *tui, struct page *page, enum action action)
{
	struct calls_page *self = calls_page_of(page);
	struct call_outline *outline = &self->outline;
	size_t cursor = page->scroll.cursor;
	const struct outline_line *line = &outline->lines.v[cursor];

	if (action == ACTION_TOGGLE)
		action = line->is_open ? ACTION_COLLAPSE : ACTION_EXPAND;
	switch (action) {
	case ACTION_EXPAND:
		call_outline_open(outline, cursor);
		break;
	case ACTION_COLLAPSE:
		if (line->is_open)
			call_outline_close(outline, cursor);
		else
			page->scroll.cursor = call_outline_parent(outline, cursor);
		break;
	case ACTION_HOTTEST:
		page->scroll.cursor = call_outline_open_hottest(outline, cursor);
		break;
	case ACTION_CALLS:
		focus_on(self, function_of(self, line));
		break;
	case ACTION_CALL_TREE:
		focus_on(self, WHOLE_PROGRAM);
		break;
	case ACTION_ENTER:
		annotate_line(tui, self, line);
		break;
	case ACTION_BACK:
		go_back(tui, self);
		return true;
	default:
		return false;
	}
	page->scroll.count = outline->lines.nr;
	return true;
}

static void calls_page_free(struct page *page)
{
	struct calls_page *self = calls_page_of(page);

	call_outline_clear(&self->outline);
	call_paths_free(&self->paths);
	vec_free(&self->focus);
	free(self);
}

static const struct page_ops calls_page_ops = {
	.keymap = KEYMAP_CALLS,
	.hints =
		"h help  q close  Enter open  H hottest path  a annotate  c its calls  C whole tree",
	.draw = calls_page_draw,
	.act = calls_page_act,
	.free = calls_page_free,
};

/* WHOLE_PROGRAM if no stack has it. */
static u32 find_function(const struct stack_functions *functions, const struct symbol *symbol)
{
	vec_for_each(function, &functions->all) {
		if (function->key.symbol == symbol && !function->key.inlined)
			return function - functions->all.v;
	}
	return WHOLE_PROGRAM;
}

void open_calls(struct tui *tui, const struct profile_event *event,
		const struct call_options *options, const struct symbol *function)
{
	const struct profile *profile = tui->view->profile;
	const struct profile_event *shown = event->stack_tallies.nr ? event : profile_time(profile);
	struct call_paths_config config = { .functions.inlined = options->inlined != CALLS_NO };
	struct calls_page *self;
	struct error err;

	if (profile->config.branch_history) {
		tui_say(tui, "The graphs of --branch-history are text; add --stdio");
		return;
	}
	if (view_need_call_stacks(tui->view, &err) < 0 || !shown) {
		tui_say(tui, "%s", shown ? err.text : "This event has no call stacks");
		return;
	}
	config.mark_cuts = shown->event->is_timer;
	self = xcalloc(1, sizeof(*self));
	self->page = (struct page){ .ops = &calls_page_ops,
				    .annotator = tui_annotator(tui, event) };
	self->event = shown;
	self->outline.paths = &self->paths;
	call_paths_init(&self->paths, profile, shown, &config);
	focus_on(self, function ? find_function(&self->paths.functions, function) : WHOLE_PROGRAM);
	if (function && *self->focus.v == WHOLE_PROGRAM)
		tui_say(tui, "No sample was taken in this function, so this is the whole tree");
	tui_push(tui, &self->page);
}
