/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the results of `diff`. */
#ifndef BRPERF_UI_STDIO_DIFF_H
#define BRPERF_UI_STDIO_DIFF_H

#include "ui/diff.h"

/* The first four are those of --format. ui/html writes the fourth. */
enum diff_format { DIFF_TEXT, DIFF_MARKDOWN, DIFF_JSON, DIFF_HTML, DIFF_BLOCKS, DIFF_OVERLAP };

/* @separator is for DIFF_BLOCKS, and may be NULL. Gives the exit status, or -1. */
int stdio_diff(const struct diff_options *options, enum diff_format format, const char *separator,
	       struct error *err);

#endif
