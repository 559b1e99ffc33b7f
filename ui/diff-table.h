/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of `diff` and its columns. */
#ifndef BRPERF_UI_DIFF_TABLE_H
#define BRPERF_UI_DIFF_TABLE_H

#include "ui/table.h"
#include "util/profile/diff.h"

struct diff_table_options {
	const char *names[NR_SIDES];
	double confidence; /* in percent, as the diff was judged */
	double percent_limit; /* of a block's larger share */
	int verbose;
};

/* The changes beyond the noise and then the others, each by impact. It borrows from @diff. */
struct table *diff_table_new(const struct diff *diff, const struct diff_table_options *options);

#endif
