/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source view: a function's lines in their order, each with its cost. */
#ifndef BRPERF_UI_SOURCE_TABLE_H
#define BRPERF_UI_SOURCE_TABLE_H

#include "ui/listing.h"
#include "ui/table.h"

/*
 * The profile needs config.costs. Inlined code counts for the line that calls it. NULL, with the
 * way out in @err, if the function has no lines or nothing tells their cost.
 */
struct table *source_table_new(const struct annotator *annotator, const struct function *function,
			       const struct listing_options *options, struct notes *notes,
			       struct error *err);
/* The row of the line that holds @place, or else the hottest. */
size_t source_table_row_at(const struct table *table, struct place place);

#endif
