/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function's loops and blocks, each under the loop that holds it. */
#ifndef BRPERF_UI_FUNCTION_TABLE_H
#define BRPERF_UI_FUNCTION_TABLE_H

#include "ui/table.h"
#include "util/profile/annotator.h"
#include "util/profile/loops.h"

/* The table borrows @loops, which are of the whole event. It may have no rows. */
struct table *function_table_new(const struct loops *loops, const struct function *function,
				 int verbose);

#endif
