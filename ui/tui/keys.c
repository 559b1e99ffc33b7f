// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/keys.h"

#include "ui/tui/terminal.h"

#define TABLE KEYMAP_TABLE
#define CODE KEYMAP_CODE
#define CALLS KEYMAP_CALLS
#define BOTH (KEYMAP_TABLE | KEYMAP_CODE)
#define DIFF KEYMAP_DIFF
#define DIFF_CODE KEYMAP_DIFF_CODE
#define ALL (~0U)

#define KEYS_WIDTH 18

/* In the order of the help. A row without an action is a heading. */
static const struct binding {
	unsigned int keymaps;
	int keys[3];
	enum action action;
	const char *help;
} bindings[] = {
	{ KEYMAP_LIVE, { 0 }, ACTION_NONE, "Live" },
	{ KEYMAP_LIVE, { 'b' }, ACTION_BLOCKS, "Blocks, or functions again" },
	{ KEYMAP_LIVE, { 'f' }, ACTION_FREEZE, "Freeze the table, or let it go on" },

	{ TABLE, { 0 }, ACTION_NONE, "The table" },
	{ TABLE,
	  { KEY_ENTER, KEY_RIGHT },
	  ACTION_ENTER,
	  "Go down: from a function to its loops and blocks, and on to the code" },
	{ TABLE, { 'a' }, ACTION_ANNOTATE, "Annotate, with the cursor on this row's code" },
	{ TABLE, { 'c', '+' }, ACTION_CALLS, "The callers and callees of this row's function" },
	{ TABLE, { 'C' }, ACTION_CALL_TREE, "The call tree of the whole program" },
	{ TABLE, { 's' }, ACTION_SORT, "Choose the column to sort by" },
	{ TABLE, { '<' }, ACTION_SORT_LEFT, "Sort by the column to the left" },
	{ TABLE, { '>' }, ACTION_SORT_RIGHT, "Sort by the column to the right" },
	{ TABLE, { 'r' }, ACTION_REVERSE, "Reverse the order" },
	{ TABLE, { '/' }, ACTION_FILTER, "Keep the rows with some text in a name" },
	{ TABLE, { 'd' }, ACTION_ZOOM_DSO, "Zoom to this row's binary, or out again" },
	{ TABLE, { 't' }, ACTION_ZOOM_THREAD, "Zoom to a thread, or out again" },
	{ TABLE,
	  { KEY_ESCAPE, KEY_LEFT, KEY_BACKSPACE },
	  ACTION_BACK,
	  "Undo the filter, and then each zoom; or go up" },
	{ TABLE, { KEY_TAB, 'e' }, ACTION_NEXT_EVENT, "Show the next event" },
	{ TABLE, { KEY_BACK_TAB }, ACTION_PREVIOUS_EVENT, "Show the previous event" },
	{ TABLE,
	  { 'T' },
	  ACTION_CHOOSE_TABLE,
	  "Choose another table: time, calls, blocks, loops, branches, overhead" },

	{ CALLS, { 0 }, ACTION_NONE, "The call tree" },
	{ CALLS, { KEY_ENTER, '+' }, ACTION_TOGGLE, "Open or close this line" },
	{ CALLS, { KEY_RIGHT }, ACTION_EXPAND, "Open it" },
	{ CALLS, { KEY_LEFT, '-' }, ACTION_COLLAPSE, "Close it, or go to its parent" },
	{ CALLS, { 'H' }, ACTION_HOTTEST, "Open the hottest path below it" },
	{ CALLS, { 'a' }, ACTION_ENTER, "Annotate; a caller at its call" },
	{ CALLS, { 'c' }, ACTION_CALLS, "The callers and callees of this line's function" },
	{ CALLS, { 'C' }, ACTION_CALL_TREE, "The call tree of the whole program" },
	{ CALLS, { KEY_ESCAPE, KEY_BACKSPACE }, ACTION_BACK, "Go back from where those led" },

	{ CODE, { 0 }, ACTION_NONE, "The code" },
	{ CODE,
	  { KEY_ENTER, KEY_RIGHT },
	  ACTION_ENTER,
	  "Follow a jump or call, an indirect one too" },
	{ CODE, { KEY_LEFT, KEY_BACKSPACE }, ACTION_BACK, "Go back from where Enter led" },
	{ CODE, { 'H' }, ACTION_HOTTEST, "Go to the hottest line" },
	{ CODE, { KEY_TAB }, ACTION_NEXT_HOT, "Go to the next colder line" },
	{ CODE, { KEY_BACK_TAB }, ACTION_PREVIOUS_HOT, "Go to the next hotter line" },
	{ CODE, { '<' }, ACTION_PREVIOUS_FUNCTION, "Annotate the next hotter function" },
	{ CODE, { '>' }, ACTION_NEXT_FUNCTION, "Annotate the next colder function" },
	{ CODE, { '/' }, ACTION_SEARCH, "Search forward" },
	{ CODE, { '?' }, ACTION_SEARCH_BACK, "Search backward" },
	{ CODE, { 'n' }, ACTION_SEARCH_NEXT, "Search on" },
	{ CODE, { 'N' }, ACTION_SEARCH_PREVIOUS, "Search on, the other way" },
	{ CODE, { 'e' }, ACTION_NEXT_EVENT, "Show the next event or group" },
	{ CODE, { 'l' }, ACTION_LOCATION, "Name the source file and line" },
	{ CODE, { 'P' }, ACTION_PRINT, "Write the listing to SYMBOL.annotation" },

	{ CODE, { 0 }, ACTION_NONE, "What is shown" },
	{ CODE, { 's' }, ACTION_SOURCE, "Source lines" },
	{ CODE, { 'k' }, ACTION_LINE_NUMBERS, "Their numbers" },
	{ CODE, { 'j' }, ACTION_ARROWS, "The arrow from a jump to its target" },
	{ CODE, { 'J' }, ACTION_JUMP_COUNTS, "How many jumps lead to each target" },
	{ CODE, { 'o' }, ACTION_RAW, "Operands as a disassembler prints them" },
	{ CODE, { 'O' }, ACTION_OFFSETS, "Offsets: of jump targets, of calls too, of all" },
	{ CODE, { 'f' }, ACTION_ADDRESSES, "Full addresses" },
	{ CODE, { 't' }, ACTION_HITS, "Percentages, periods or samples" },
	{ CODE, { 'p' }, ACTION_GLOBAL, "Percent of the function (local) or of all (global)" },
	{ CODE, { 'b' }, ACTION_BY_SAMPLES, "Percent of periods or of hits" },
	{ CODE, { 'c' }, ACTION_MIN_MAX, "The fewest and the most cycles" },

	{ BOTH, { 0 }, ACTION_NONE, "Details" },
	{ BOTH, { 'v' }, ACTION_PANE, "Hide or show the pane for the block under the cursor" },
	{ BOTH, { 'i' }, ACTION_DETAILS, "All that is known of that block" },
	{ BOTH, { 'w' }, ACTION_FINDINGS, "Why the hot code is slow, as brperf explain says" },
	{ BOTH, { 'S' }, ACTION_SOURCE_VIEW, "The function's source, with the cost of each line" },
	{ BOTH, { 'V' }, ACTION_AVERAGES, "Counters as true averages, or as letters" },
	{ BOTH, { 'B' }, ACTION_LEGEND, "The legend of the branch counters" },
	{ BOTH, { 'm' }, ACTION_MESSAGES, "How the figures were got, and any warnings" },

	{ DIFF | DIFF_CODE, { 0 }, ACTION_NONE, "The comparison" },
	{ DIFF,
	  { KEY_ENTER, 'a', KEY_RIGHT },
	  ACTION_ENTER,
	  "Show the old and the new code side by side" },
	{ DIFF, { 'u' }, ACTION_UNCHANGED, "List what has not changed too, or hide it again" },
	{ DIFF, { 'm' }, ACTION_MESSAGES, "How the figures were got, and any warnings" },
	{ DIFF_CODE, { KEY_TAB }, ACTION_NEXT_HOT, "Go to the block with the next smaller change" },
	{ DIFF_CODE,
	  { KEY_BACK_TAB },
	  ACTION_PREVIOUS_HOT,
	  "Go to the block with the next larger change" },
	{ DIFF_CODE, { 's' }, ACTION_SOURCE, "Hide or show source lines" },
	{ DIFF_CODE, { 'q', KEY_ESCAPE, KEY_LEFT }, ACTION_CLOSE, "Go back to the functions" },
	{ DIFF, { 'q' }, ACTION_CLOSE, "Leave" },
	{ DIFF | DIFF_CODE, { 'h', '?', KEY_F1 }, ACTION_HELP, "This help" },

	{ ALL, { 0 }, ACTION_NONE, "Moving" },
	{ ALL, { KEY_UP }, ACTION_UP, "Up a line" },
	{ ALL, { KEY_DOWN }, ACTION_DOWN, "Down a line" },
	{ ALL, { KEY_PAGE_UP }, ACTION_PAGE_UP, "Up a page" },
	{ ALL, { KEY_PAGE_DOWN, ' ' }, ACTION_PAGE_DOWN, "Down a page" },
	{ ALL, { KEY_HOME, 'g' }, ACTION_FIRST, "To the first line" },
	{ ALL, { KEY_END, 'G' }, ACTION_LAST, "To the last line" },
	{ ALL, { '[' }, ACTION_SCROLL_LEFT, "Scroll long text to the left" },
	{ ALL, { ']' }, ACTION_SCROLL_RIGHT, "Scroll long text to the right" },
	{ TABLE | CALLS, { 'h', '?', KEY_F1 }, ACTION_HELP, "This help" },
	{ CODE, { 'h', KEY_F1 }, ACTION_HELP, "This help" },
	{ TABLE, { 'q' }, ACTION_CLOSE, "Go up; leave from the top" },
	{ CODE, { 'q', KEY_ESCAPE }, ACTION_CLOSE, "Close this function; leave after the last" },
	{ CALLS, { 'q' }, ACTION_CLOSE, "Close" },
	{ KEYMAP_TEXT, { 'q', KEY_ESCAPE, KEY_ENTER }, ACTION_CLOSE, "Close" },
	{ KEYMAP_TEXT, { KEY_LEFT, KEY_BACKSPACE }, ACTION_CLOSE, "Close" },
	{ ALL, { 'Q' }, ACTION_QUIT, "Leave at once, as Ctrl-C does" },
};

enum action key_action(enum keymap keymap, int key)
{
	for (const struct binding *b = bindings; b < bindings + ARRAY_SIZE(bindings); b++)
		for (size_t i = 0; i < ARRAY_SIZE(b->keys) && b->keys[i]; i++)
			if (b->keymaps & keymap && b->keys[i] == key)
				return b->action;
	return ACTION_NONE;
}

static void print_key(struct out *out, int key)
{
	static const char *const names[KEY_REDRAW] = {
		[KEY_TAB] = "Tab",	[KEY_ENTER] = "Enter",	      [KEY_ESCAPE] = "Esc",
		[' '] = "Space",	[KEY_BACKSPACE] = "Bksp",     [KEY_UP] = "Up",
		[KEY_DOWN] = "Down",	[KEY_LEFT] = "Left",	      [KEY_RIGHT] = "Right",
		[KEY_PAGE_UP] = "PgUp", [KEY_PAGE_DOWN] = "PgDn",     [KEY_HOME] = "Home",
		[KEY_END] = "End",	[KEY_BACK_TAB] = "Shift-Tab", [KEY_F1] = "F1",
	};

	if (names[key])
		out_str(out, names[key]);
	else
		out_char(out, (char)key);
}

void keys_describe(enum keymap keymap, struct text *help)
{
	for (const struct binding *b = bindings; b < bindings + ARRAY_SIZE(bindings); b++) {
		struct styled *line;

		if (!(b->keymaps & keymap))
			continue;
		if (!b->action) {
			text_add_heading(help, b->help);
			continue;
		}
		line = text_add(help);
		for (size_t i = 0; i < ARRAY_SIZE(b->keys) && b->keys[i]; i++) {
			styled_add(line, STYLE_NORMAL, i ? " " : "  ");
			print_key(styled_as(line, STYLE_NAME), b->keys[i]);
		}
		styled_pad(line, KEYS_WIDTH);
		styled_add(line, STYLE_NORMAL, b->help);
	}
}
