// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/annotation-detail.h"

static bool selects(struct range_key key, struct range_key range)
{
	return key.start == NO_START || key.start == range.start;
}

static int by_cycles(const void *left, const void *right)
{
	const struct cycle_count *a = left, *b = right;

	return COMPARE(a->cycles, b->cycles);
}

static void add_histogram(struct block_detail *detail, struct range_key key)
{
	size_t nr, kept = 0;
	const struct cycle_bin *bins = profile_bins_at(detail->event,
						       (struct place){ key.binary, key.end }, &nr);

	for (size_t i = 0; i < nr; i++)
		if (selects(key, bins[i].key.range))
			vec_push(&detail->histogram,
				 (struct cycle_count){ bins[i].key.cycles, bins[i].count });
	vec_sort(&detail->histogram, by_cycles);
	vec_for_each(bin, &detail->histogram) {
		if (kept && detail->histogram.v[kept - 1].cycles == bin->cycles)
			detail->histogram.v[kept - 1].count += bin->count;
		else
			detail->histogram.v[kept++] = *bin;
	}
	detail->histogram.nr = kept;
}

static int entry_order(const void *left, const void *right)
{
	const struct block_entry *a = left, *b = right;
	int order = COMPARE(b->count, a->count) ?: COMPARE(a->start, b->start);

	return order ?: place_order(a->from, b->from);
}

static void add_entries(struct block_detail *detail, const struct profile *profile,
			struct range_key key)
{
	size_t nr;
	const struct entry_path *paths =
		profile_paths_at(detail->event, (struct place){ key.binary, key.end }, &nr);

	for (size_t i = 0; i < nr; i++) {
		const struct entry_path *path = &paths[i];
		struct block_entry entry = { path->key.from, path->key.range.start, path->count,
					     0 };
		struct estimate estimate;

		if (entry.start == NO_START || !selects(key, path->key.range))
			continue;
		/* The stacks hold estimates only as whole numbers. */
		if (profile_estimate(profile, path->key.range, &estimate))
			entry.cycles = estimate.cycles;
		else if (path->timed)
			entry.cycles = (double)path->cycles / (double)path->timed;
		vec_push(&detail->entries, entry);
	}
	vec_sort(&detail->entries, entry_order);
}

static int target_order(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: place_order(a->key.to, b->key.to);
}

static void add_outcomes(struct block_detail *detail, struct range_key key)
{
	u64 reach = key.end + MIN(LONGEST_RANGE + 1, UINT64_MAX - key.end);
	size_t nr;
	const struct range *ranges = profile_ranges_in(detail->event, key.binary, key.end, reach,
						       &nr);
	const struct edge *edges;

	for (size_t i = 0; i < nr; i++) {
		if (ranges[i].key.start > key.end || !selects(key, ranges[i].key))
			continue;
		detail->reached += ranges[i].stats.count;
		if (ranges[i].key.end == key.end)
			detail->taken += ranges[i].stats.count;
	}
	edges = profile_edges_in(detail->event, key.binary, key.end, key.end + 1, &nr);
	for (size_t i = 0; i < nr; i++)
		vec_push(&detail->targets, edges[i]);
	vec_sort(&detail->targets, target_order);
}

static void add_code(struct block_detail *detail, const struct annotator *annotator)
{
	struct range_key key = detail->block.key;
	const struct code_reader code = annotator_code(annotator, key.binary);

	detail->has_code = code_decode(&code, key.end, &detail->branch);
	detail->instructions = code_nr_instructions(&code, key.start, key.end);
}

bool block_detail_build(struct block_detail *detail, const struct annotator *annotator,
			struct range_key key)
{
	const struct profile_event *event = annotator->stacks;
	size_t nr;
	const struct range *ranges = profile_ranges_in(event, key.binary, key.end, key.end + 1,
						       &nr);

	*detail = (struct block_detail){ .event = event };
	if (!nr)
		ranges = profile_unsampled_in(event, key.binary, key.end, key.end + 1, &nr);
	for (; nr && !selects(key, ranges->key); nr--)
		ranges++;
	if (!nr)
		return false;
	detail->block = block_of_ranges(annotator->profile, event, ranges,
					key.start == NO_START ? nr : 1);
	if (event->cycles_source == CYCLES_MEASURED)
		add_histogram(detail, key);
	add_entries(detail, annotator->profile, key);
	add_outcomes(detail, key);
	if (key.binary)
		add_code(detail, annotator);
	return true;
}

void block_detail_free(struct block_detail *detail)
{
	vec_free(&detail->histogram);
	vec_free(&detail->entries);
	vec_free(&detail->targets);
}

u64 block_detail_quantile(const struct block_detail *detail, double fraction)
{
	u64 total = 0, so_far = 0;

	vec_for_each(bin, &detail->histogram)
		total += bin->count;
	vec_for_each(bin, &detail->histogram) {
		so_far += bin->count;
		if ((double)so_far >= fraction * (double)total)
			return bin->cycles;
	}
	return 0;
}
