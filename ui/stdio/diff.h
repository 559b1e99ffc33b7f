/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the results of `diff`. */
#ifndef BRPERF_UI_STDIO_DIFF_H
#define BRPERF_UI_STDIO_DIFF_H

#include "ui/diff-table.h"
#include "ui/view.h"

struct stdio_diff_options {
	struct view_options view; /* without inputs */
	struct diff_table_options table;
	const char *separator;
	bool overlap;
};

int stdio_diff(const struct stdio_diff_options *options, struct error *err);

#endif
