// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/blocks.h"

#include <math.h>

#include "util/profile/basic.h"

#define RARE_ONE_IN 100

const char *const block_kind_names[] = { "branch", "range", "basic", NULL };

/* Says how far the block's average can be trusted. An estimate is judged by @typical's. */
static void judge(struct block *block, const struct profile *profile,
		  const struct profile_event *event, struct range_key typical)
{
	const struct pass_stats *stats = &block->stats;
	struct estimate estimate;

	block->error = -1;
	if (!stats->count && stats->executions <= 0)
		return;
	if (event->cycles_source == CYCLES_MEASURED) {
		if (stats->timed > 1 && !block->apportioned)
			block->error = pass_stats_stddev(stats) / sqrt((double)stats->timed) /
				       pass_stats_avg_cycles(stats);
	} else if (event->cycles_source == CYCLES_ESTIMATED) {
		if (profile_estimate(profile, typical, &estimate)) {
			block->error = estimate.error;
			block->timer_samples = estimate.timer_samples;
		}
		block->unsure = !estimate.sure || event->mismatch;
	}
}

static u32 rare_lead(const struct range *longest, const struct range *commonest, u64 passes)
{
	const struct range *range = longest;

	for (u64 longer = range->stats.count; range < commonest && longer < passes / RARE_ONE_IN;)
		longer += (++range)->stats.count;
	return range->key.start - longest->key.start;
}

struct block block_of_ranges(const struct profile *profile, const struct profile_event *event,
			     const struct range *ranges, size_t nr)
{
	/* The ranges are sorted, so the first is the longest, and one without a start the last. */
	struct block block = { .key = ranges->key,
			       .symbol = place_symbol(range_end(&ranges->key)) };
	const struct range *commonest = ranges;

	for (const struct range *range = ranges; range < ranges + nr; range++) {
		pass_stats_add(&block.stats, &range->stats);
		if (range->key.start != NO_START && range->stats.count > commonest->stats.count)
			commonest = range;
	}
	block.rare_lead = rare_lead(ranges, commonest, block.stats.count);
	judge(&block, profile, event, commonest->key);
	return block;
}

static void add_to_totals(struct blocks *blocks, const struct block *block)
{
	blocks->total_count += block->stats.count;
	blocks->total_cycles += block->stats.cycles;
	blocks->total_weight += blocks_weight(blocks, &block->stats);
	blocks->total_avg_cycles += pass_stats_avg_cycles(&block->stats);
}

static void add_block(struct blocks *blocks, const struct block *block, bool filtered_out)
{
	add_to_totals(blocks, block);
	if (!filtered_out)
		vec_push(&blocks->list, *block);
}

static void add_ranges(struct blocks *blocks, const struct profile *profile)
{
	const struct profile_event *event = blocks->event;

	for (size_t first = 0, nr; first < event->ranges.nr; first += nr) {
		const struct range *ranges = &event->ranges.v[first];
		struct block block;

		for (nr = 1; blocks->kind == BLOCKS_BRANCH && first + nr < event->ranges.nr; nr++) {
			if (place_order(range_end(&ranges[nr].key), range_end(&ranges->key)))
				break;
		}
		block = block_of_ranges(profile, event, ranges, nr);
		add_block(blocks, &block, ranges->filtered_out);
	}
}

static void add_basic_blocks(struct blocks *blocks, const struct profile *profile)
{
	basic_block_vec basic = { 0 };

	basic_blocks_cut(&basic, profile, blocks->event);
	vec_for_each(piece, &basic) {
		struct block block = {
			.key = piece->key,
			.symbol = place_symbol(range_end(&piece->key)),
			.stats = piece->stats,
			.apportioned = piece->shared &&
				       blocks->event->cycles_source == CYCLES_MEASURED,
		};

		judge(&block, profile, blocks->event, block.key);
		add_block(blocks, &block, !piece->selected);
	}
	vec_free(&basic);
}

void blocks_build(struct blocks *blocks, const struct profile *profile,
		  const struct profile_event *event, enum block_kind kind)
{
	*blocks = (struct blocks){ .kind = kind, .event = event };
	if (kind == BLOCKS_BASIC)
		add_basic_blocks(blocks, profile);
	else
		add_ranges(blocks, profile);
	vec_for_each(range, &event->unsampled)
		blocks->total_weight += blocks_weight(blocks, &range->stats);
}

/* Several recordings may have the same, and a stack may have begun with its branch. */
static bool is_same_row(const struct blocks *blocks, const struct range_key *a,
			const struct range_key *b)
{
	return a->binary == b->binary && a->end == b->end &&
	       (blocks->kind == BLOCKS_BRANCH || a->start == b->start);
}

void blocks_add_unsampled(struct blocks *blocks, const struct profile *profile)
{
	const struct profile_event *event = blocks->event;
	size_t sampled = blocks->list.nr, first;
	struct block *list;

	if (!event->unsampled.nr || event->cycles_source == CYCLES_NONE)
		return;
	/* Merges the two from their ends. */
	vec_extend(&blocks->list, event->unsampled.nr);
	list = blocks->list.v;
	first = blocks->list.nr;
	for (size_t i = event->unsampled.nr; sampled || i;) {
		struct block block;

		if (!i || (sampled && range_order(&list[sampled - 1].key,
						  &event->unsampled.v[i - 1].key) > 0)) {
			block = list[--sampled];
		} else {
			block = block_of_ranges(profile, event, &event->unsampled.v[--i], 1);
			blocks->total_avg_cycles += pass_stats_avg_cycles(&block.stats);
			if (event->unsampled.v[i].filtered_out)
				continue;
		}
		if (first < blocks->list.nr && is_same_row(blocks, &block.key, &list[first].key))
			pass_stats_add(&block.stats, &list[first++].stats);
		list[--first] = block;
	}
	blocks->list.nr -= first;
	memmove(list, list + first, blocks->list.nr * sizeof(*list));
}

void blocks_free(struct blocks *blocks)
{
	vec_free(&blocks->list);
}

void blocks_total_listed(struct blocks *blocks)
{
	blocks->total_count = 0;
	blocks->total_cycles = blocks->total_avg_cycles = blocks->total_weight = 0;
	vec_for_each(block, &blocks->list)
		add_to_totals(blocks, block);
}

double blocks_weight(const struct blocks *blocks, const struct pass_stats *stats)
{
	if (blocks->event->cycles_source == CYCLES_NONE)
		return (double)stats->count;
	return cycles_spent(blocks->event, stats);
}

double blocks_share(const struct blocks *blocks, const struct pass_stats *stats)
{
	return percent_of(blocks_weight(blocks, stats), blocks->total_weight);
}

const struct block *blocks_ending_from(const struct blocks *blocks, struct place place)
{
	size_t at = vec_bisect(&blocks->list, block,
			       place_order(range_end(&block->key), place) < 0);

	if (at == blocks->list.nr || blocks->list.v[at].key.binary != place.binary)
		return NULL;
	return &blocks->list.v[at];
}

const struct block *blocks_holding(const struct blocks *blocks, struct place place)
{
	const struct block *block = blocks_ending_from(blocks, place);

	return block && block->key.start <= place.address ? block : NULL;
}
