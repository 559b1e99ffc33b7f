/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The block table and its columns. */
#ifndef BRPERF_UI_BLOCK_TABLE_H
#define BRPERF_UI_BLOCK_TABLE_H

#include "ui/report.h"

/* The table of --total-cycles. Each row's item is a struct block. */
struct table *block_table_new(const struct profile *profile, const struct profile_event *event,
			      const struct report_options *options);

#endif
