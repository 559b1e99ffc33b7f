/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TUI's screen. */
#ifndef BRPERF_UI_TUI_SCREEN_H
#define BRPERF_UI_TUI_SCREEN_H

#include "ui/styled.h"
#include "ui/tui/terminal.h"

/* Drawing, through slang. All text is UTF-8; in other locales ASCII stands in for our symbols. */
struct screen {
	struct terminal terminal;
	int rows, columns;
	bool utf8;
	bool open;
};

/* A part of one row. */
struct strip {
	int row, column, width;
};

bool screen_is_possible(void);
int screen_open(struct screen *screen, struct error *err);
void screen_close(struct screen *screen);

/* As terminal_key(), but it sees to resizing, Ctrl-Z and Ctrl-L, and then gives KEY_REDRAW. */
int screen_key(struct screen *screen);
/* For long work: sees to the same, and tells whether q was typed. Other keys keep for later. */
bool screen_wants_cancel(struct screen *screen);

void screen_erase(struct screen *screen);
/*
 * Fills @strip with @text, less its first @skip columns, and marks where it is cut. Any @style but
 * STYLE_NORMAL overrides the text's own.
 */
void screen_draw(struct screen *screen, struct strip strip, const struct styled *text, int skip,
		 enum style style);
/* Shows what was drawn, with the terminal's cursor at @column of the last row, if not negative. */
void screen_show(struct screen *screen, int column);

#endif
