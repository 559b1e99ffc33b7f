/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of `diff --blocks` and its columns. */
#ifndef BRPERF_UI_DIFF_TABLE_H
#define BRPERF_UI_DIFF_TABLE_H

#include "ui/diff.h"
#include "ui/table.h"

/* The changes beyond the noise and then the others, each by impact. It borrows from the diff. */
struct table *diff_table_new(const struct comparison *comparison);

#endif
