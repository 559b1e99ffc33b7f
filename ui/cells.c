// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/cells.h"

#include "ui/format.h"
#include "util/base/text.h"

double cell_percent(const struct cell *cell)
{
	return cell->row->percent;
}

void cell_print_binary(const struct cell *cell, struct out *out)
{
	out_text(out, binary_label(cell->row->binary));
}

void cell_print_symbol(const struct cell *cell, struct out *out)
{
	const struct row *row = cell->row;

	format_name(out, row->symbol ? symbol_name(row->binary, row->symbol) : "-",
		    cell->table->verbose);
}

void cell_print_counters(const struct cell *cell, const struct pass_stats *stats, struct out *out)
{
	const struct table *table = cell->table;

	format_counters(out, table->event, stats,
			table->verbose ? COUNTERS_AS_AVERAGES :
			table->graded  ? COUNTERS_GRADED :
					 COUNTERS_AS_LETTERS);
}

void cell_print_percent(const struct cell *cell, struct out *out)
{
	format_percent(out, cell->column->value(cell));
}

void cell_print_count(const struct cell *cell, struct out *out)
{
	double count = cell->column->value(cell);

	if (count > 0)
		format_scaled(out, count);
	else
		out_char(out, '-');
}
