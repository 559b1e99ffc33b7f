/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TUI is a stack of pages. The top one has the screen and the keys. */
#ifndef BRPERF_UI_TUI_PAGE_H
#define BRPERF_UI_TUI_PAGE_H

#include "ui/listing.h"
#include "ui/tui/keys.h"
#include "ui/tui/screen.h"
#include "ui/view.h"
#include "util/profile/annotation-detail.h"

#define PROMPT_SIZE 128

struct tui;
struct page;

/* Which of @count lines are on the screen. The page sets @count and @height when it draws. */
struct scroll {
	size_t cursor, top, count;
	int height;
	int sideways;
};

struct page_ops {
	enum keymap keymap;
	const char *hints; /* for the status line */
	/* Draws all but the last row. */
	void (*draw)(struct tui *tui, struct page *page);
	/* False leaves the action to its usual meaning. May be NULL. */
	bool (*act)(struct tui *tui, struct page *page, enum action action);
	/* Fills @detail for the block under the cursor, if there is one. May be NULL. */
	bool (*detail)(struct tui *tui, struct page *page, struct block_detail *detail);
	/* Called before each drawing while it is the top page. May be NULL. */
	void (*refresh)(struct tui *tui, struct page *page);
	void (*free)(struct page *page);
};

struct page {
	const struct page_ops *ops;
	struct scroll scroll;
	struct annotator *annotator; /* of the event on show; may be NULL */
	const string_vec *heading, *remarks; /* for the messages; may be NULL */
};

struct tui {
	struct screen screen;
	VEC(struct page *) pages;
	bool leaving;
	struct styled line; /* being drawn */
	struct out message; /* until the next key */
	struct notes notes;

	struct view *view;
	struct annotator_config annotator_config;
	VEC(struct annotator *) annotators; /* of view->profile, each made when first needed */
	struct explanation *explanation; /* likewise */

	/* These hold from page to page. */
	struct listing_options listing;
	bool hide_pane;
	char search[PROMPT_SIZE];
	bool search_back;
};

void tui_push(struct tui *tui, struct page *page);
void tui_pop(struct tui *tui);
/* Draws the top page and the status line, but does not show them yet. */
void tui_draw(struct tui *tui);
/* Waits for a key. When the terminal is gone it gives Esc, and sets @leaving. */
int tui_key(struct tui *tui);
void tui_say(struct tui *tui, const char *fmt, ...) PRINTF_LIKE(2, 3);

struct annotator *tui_annotator(struct tui *tui, const struct profile_event *event);
void tui_forget_profile(struct tui *tui);
/* What the TUI needs of a profile, with a progress bar that a key can cancel. */
struct profile_config tui_profile_config(struct tui *tui);

/* These draw tui->line, and clear it. */
void tui_draw_line(struct tui *tui, struct strip strip, int skip, enum style style);
void tui_draw_row(struct tui *tui, int row, enum style style);
/* As the title, with where the figures of @event come from on its right. @event may be NULL. */
void tui_draw_title(struct tui *tui, const struct profile_event *event);

/* False if @action is none that moves. */
bool scroll_act(struct scroll *scroll, enum action action);
/* Brings the cursor into view. */
void scroll_settle(struct scroll *scroll, size_t count, int height);
/* Moves the cursor; if that takes scrolling, to the middle of the screen. */
void scroll_to(struct scroll *scroll, size_t line);

/* tui.c: the parts of a run, of which the last must follow the first. */

int tui_start(struct tui *tui, struct view *view, const struct view_options *options,
	      struct error *err);
void tui_browse(struct tui *tui);
/* Gives @status, but 0 where the user cancelled. */
int tui_finish(struct tui *tui, int status, const struct error *err);

/* dialog.c */

/* Edits @answer on the last row. False, with @answer unchanged, if the user cancels. */
bool dialog_prompt(struct tui *tui, const char *question, char answer[PROMPT_SIZE]);
/* Gives the index of the line that the user chooses, or -1. Frees @items. */
long dialog_menu(struct tui *tui, const char *title, struct text *items, size_t chosen);
/* A box that any key closes. */
void dialog_alert(struct tui *tui, const char *message);

/* text-page.c */

void open_help(struct tui *tui, enum keymap keymap);
void open_legend(struct tui *tui, const struct page *from);
void open_messages(struct tui *tui, const struct page *from);
void open_findings(struct tui *tui);
void open_details(struct tui *tui, struct page *from);

/* code-page.c */

#define AT_HOTTEST UINT64_MAX

/* Opens a function with the cursor at @address. */
int open_code(struct tui *tui, struct annotator *annotator, const struct function *function,
	      u64 address, struct error *err);
/* The same for the function around @place, or else tells the user why not. */
void open_code_at(struct tui *tui, struct annotator *annotator, struct place place, u64 address);

#endif
