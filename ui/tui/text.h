/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Styled lines for the TUI's dialogs, pane and text pages. */
#ifndef BRPERF_UI_TUI_TEXT_H
#define BRPERF_UI_TUI_TEXT_H

#include "ui/styled.h"

/* Some styled lines. Zeroed is empty. */
struct text {
	VEC(struct styled) lines;
};

/* A new last line. It moves when the next is added. */
struct styled *text_add(struct text *text);
/* With a blank line before it, unless it is the first. */
void text_add_heading(struct text *text, const char *heading);
/* Adds untrusted @words, broken at spaces into lines of at most @width bytes. */
void text_add_wrapped(struct text *text, enum style style, const char *words, int width);
void text_free(struct text *text);

/* Appends @count times a UTF-8 @symbol. */
void repeat_symbol(struct out *out, const char *symbol, int count);

#endif
