/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a table as text. */
#ifndef BRPERF_UI_STDIO_TABLE_H
#define BRPERF_UI_STDIO_TABLE_H

#include "ui/table.h"

struct table_style {
	bool colour;
	bool quiet; /* the rows alone */
	const char *separator; /* between unpadded cells; NULL aligns them */
};

/* The heading, remarks, legend and titles as comments, and then the rows. */
void stdio_print_table(const struct table *table, const struct table_style *style, struct out *out);

#endif
