/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --fields: which columns a table shows, and in what order. */
#ifndef BRPERF_UI_TABLE_FIELDS_H
#define BRPERF_UI_TABLE_FIELDS_H

#include "ui/table.h"

/* The text for --sort that has the keys of @fields too. The caller frees it. */
char *sort_with_fields(const char *sort, const char *fields);
/* @table was made with that text. Without a '+', the first field orders the rows. */
void table_show_fields(struct table *table, const char *fields);

#endif
