/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page of `diff --format html`. */
#ifndef BRPERF_UI_HTML_DIFF_PAGE_H
#define BRPERF_UI_HTML_DIFF_PAGE_H

#include "ui/diff.h"

/* Writes it to standard output. Gives the exit status, or -1. */
int html_diff(const struct diff_options *options, struct error *err);

#endif
