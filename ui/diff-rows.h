/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that account for a diff's answer, each with its blocks under it. */
#ifndef BRPERF_UI_DIFF_ROWS_H
#define BRPERF_UI_DIFF_ROWS_H

#include "ui/diff.h"
#include "ui/styled.h"

enum diff_column {
	DIFF_CHANGE,
	DIFF_MARGIN,
	DIFF_VERDICT,
	DIFF_OLD,
	DIFF_NEW,
	DIFF_EXECUTED,
	DIFF_EACH,
	DIFF_PLACE,
	NR_DIFF_COLUMNS,
};

extern const char *const diff_column_titles[NR_DIFF_COLUMNS];

struct diff_row {
	const struct diff_function *function; /* NULL for the sum of the other functions */
	const struct block_pair *pair; /* or NULL */
	bool is_part; /* of the function above; the other rows add up to the total */
	enum verdict verdict;
	double change;
	const char *cells[NR_DIFF_COLUMNS]; /* safe for a terminal */
	const char *binary; /* likewise; "" unless it is a function's row */
};

/* Zeroed is empty. */
struct diff_rows {
	VEC(struct diff_row) list;
	struct arena arena;
};

/* @all: also those that have not changed, and no limit on their number. */
void diff_rows_build(struct diff_rows *rows, const struct comparison *comparison, bool all);
void diff_rows_free(struct diff_rows *rows);

/* These append a line. Its place is cut to fit @width, unless that is 0. */
void diff_rows_titles(struct styled *line);
void diff_row_line(const struct diff_row *row, size_t width, struct styled *line);
enum style style_of_verdict(enum verdict verdict, double change);

#endif
