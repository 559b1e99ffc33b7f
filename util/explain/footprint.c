// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/footprint.h"

static void add_to_units(footprint_units *units, u64 unit_size, struct place start, u64 size,
			 double passes)
{
	while (size) {
		struct place key = { start.binary, ALIGN_DOWN(start.address, unit_size) };
		u64 bytes = MIN(size, unit_size - start.address % unit_size);

		if (!units->nr || vec_last(units)->key.binary != key.binary ||
		    vec_last(units)->key.address != key.address)
			vec_push(units, { .key = key });
		vec_last(units)->fetched += (double)bytes * passes;
		vec_last(units)->used += bytes;
		start.address += bytes;
		size -= bytes;
	}
}

void footprint_add(struct footprint *footprint, const struct code_reader *code,
		   struct range_key block, double passes)
{
	struct place start = { block.binary, block.start };
	struct insn last;
	u64 size = block.end - block.start +
		   (code_decode(code, block.end, &last) ? last.length : 1);

	if (passes <= 0)
		return;
	add_to_units(&footprint->lines, CACHE_LINE, start, size, passes);
	add_to_units(&footprint->pages, CODE_PAGE, start, size, passes);
	footprint->fetched += (double)size * passes;
}

static int hottest_first(const void *left, const void *right)
{
	const struct footprint_unit *a = left, *b = right;

	return COMPARE(b->fetched, a->fetched) ?: place_order(a->key, b->key);
}

void footprint_finish(struct footprint *footprint)
{
	vec_sort(&footprint->lines, hottest_first);
	vec_sort(&footprint->pages, hottest_first);
}

void footprint_free(struct footprint *footprint)
{
	vec_free(&footprint->lines);
	vec_free(&footprint->pages);
}

size_t footprint_needs(const struct footprint *footprint, const footprint_units *units,
		       double percent)
{
	double sum = 0;
	size_t nr = 0;

	if (percent >= 100)
		return units->nr;
	while (nr < units->nr && sum < footprint->fetched * percent / 100)
		sum += units->v[nr++].fetched;
	return nr;
}

double footprint_density(const footprint_units *units, size_t nr, size_t unit_size)
{
	u64 used = 0;

	for (size_t i = 0; i < nr; i++)
		used += units->v[i].used;
	return percent_of((double)used, (double)(nr * unit_size));
}
