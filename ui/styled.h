/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A line of text with styles, for either renderer. */
#ifndef BRPERF_UI_STYLED_H
#define BRPERF_UI_STYLED_H

#include "util/base/out.h"
#include "util/base/vec.h"

/* What text means. Each renderer chooses the colours. */
enum style {
	STYLE_NORMAL,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_ADDRESS,
	STYLE_SOURCE,
	STYLE_NAME,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_GRAPH,
	STYLE_BAR, /* the title and status lines */
	STYLE_SELECTED,
	NR_STYLES,
};

struct styled_run {
	size_t start;
	enum style style;
};

/* One line of UTF-8 that is safe for a terminal. Zeroed is empty. */
struct styled {
	struct out text;
	VEC(struct styled_run) runs; /* text before the first is STYLE_NORMAL */
};

/* Where to append text in @style. */
struct out *styled_as(struct styled *line, enum style style);
/* Appends untrusted text. */
void styled_add(struct styled *line, enum style style, const char *text);
/* Appends safe text in @width columns: on their right, or if it is negative on their left. */
void styled_cell(struct styled *line, enum style style, const char *text, int width);
/* Appends spaces up to @column. */
void styled_pad(struct styled *line, size_t column);
void styled_append(struct styled *line, const struct styled *more);
size_t styled_columns(const struct styled *line);
void styled_clear(struct styled *line);
void styled_free(struct styled *line);

/* Prints the line without its trailing spaces, ends it, and clears it. */
void styled_print(struct styled *line, struct out *out, bool colour);

enum style style_of_percent(double percent);

#endif
