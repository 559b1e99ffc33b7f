// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/table-fields.h"

#include "ui/sort-keys.h"
#include "util/base/text.h"

char *sort_with_fields(const char *sort, const char *fields)
{
	bool adds = *fields == '+';

	return xasprintf("%s,%s", sort ?: adds ? "+" : "", fields + adds);
}

/* The first @nr_placed columns are in their places. Gives the new number. */
static size_t place(struct table *table, size_t nr_placed, size_t index)
{
	struct column column = table->columns.v[index];

	vec_remove(&table->columns, index);
	*vec_insert(&table->columns, nr_placed) = column;
	return nr_placed + 1;
}

static size_t place_named(struct table *table, size_t nr_placed, const char *name)
{
	const struct sort_key *key = sort_key_find(name);

	for (size_t i = nr_placed; i < table->columns.nr; i++) {
		if (!strcmp(table->columns.v[i].field ?: "", key ? key->name : name))
			return place(table, nr_placed, i);
	}
	return nr_placed;
}

void table_show_fields(struct table *table, const char *fields)
{
	bool adds = *fields == '+';
	string_vec names = { 0 };
	size_t nr = 0;

	while (adds && nr < table->columns.nr && !table->columns.v[nr].is_key)
		nr++;
	text_split(&table->arena, fields + adds, ", ", &names);
	vec_for_each(name, &names)
		nr = place_named(table, nr, *name);
	for (size_t i = nr; i < table->columns.nr; i++) {
		if (table->columns.v[i].is_key)
			nr = place(table, nr, i);
	}
	table->columns.nr = nr;
	vec_free(&names);
	if (adds)
		return;
	table_sort(table, 0, false);
	vec_for_each(row, &table->rows)
		row->rank = row - table->rows.v;
}
