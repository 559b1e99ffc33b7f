/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cells that several tables share. */
#ifndef BRPERF_UI_CELLS_H
#define BRPERF_UI_CELLS_H

#include "ui/table.h"

/* What any table's columns can show of a row. */
double cell_percent(const struct cell *cell);
void cell_print_binary(const struct cell *cell, struct out *out);
void cell_print_symbol(const struct cell *cell, struct out *out);
void cell_print_counters(const struct cell *cell, const struct pass_stats *stats, struct out *out);
/* The column's value, as a percentage. */
void cell_print_percent(const struct cell *cell, struct out *out);
/* The same as "15.5K", or "-" if it is 0. */
void cell_print_count(const struct cell *cell, struct out *out);

#endif
