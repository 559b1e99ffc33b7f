// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/counters.h"

#define LEAST_PASSES 20

/* The commonest of the timed ranges that hold @node. */
static const struct range *usual_range(const struct hot_code *code, u32 node)
{
	struct range_key block = hot_code_range(code, node);
	const struct range *best = NULL;
	size_t nr;
	const struct range *ranges = profile_ranges_in(code->stacks, block.binary, block.end,
						       block.end + LONGEST_RANGE, &nr);

	for (size_t i = 0; i < nr; i++) {
		if (ranges[i].key.start <= block.start &&
		    (!best || ranges[i].stats.timed > best->stats.timed))
			best = &ranges[i];
	}
	return best && best->stats.timed >= LEAST_PASSES ? best : NULL;
}

/* 0 without bins. */
static u64 percentile(const struct hot_code *code, const struct range *range, u64 percent)
{
	size_t nr;
	const struct cycle_bin *bins = profile_bins_at(code->stacks, range_end(&range->key), &nr);
	u64 passes = 0;

	for (size_t i = 0; i < nr; i++) {
		if (bins[i].key.range.start != range->key.start || !bins[i].key.cycles)
			continue;
		passes += bins[i].count;
		if (passes * 100 >= range->stats.timed * percent)
			return bins[i].key.cycles;
	}
	return 0;
}

static void add_distribution(struct inquiry *inquiry, struct finding *finding, u32 node)
{
	const struct hot_code *code = &inquiry->code;
	const struct range *range = usual_range(code, node);

	if (!range)
		return;
	if (percentile(code, range, 90))
		add_evidence(inquiry, finding, BASIS_MEASURED,
			     "from branch to branch a tenth of the passes take at most %" PRIu64
			     " cycles, half %" PRIu64 ", and nine tenths %" PRIu64,
			     percentile(code, range, 10), percentile(code, range, 50),
			     percentile(code, range, 90));
}

static bool is_about_caches(const char *name)
{
	return (strcasestr(name, "miss") && !strcasestr(name, "branch")) ||
	       strcasestr(name, "refill");
}

static void add_branch_counters(struct inquiry *inquiry, struct finding *finding, u32 node)
{
	const struct profile_event *stacks = inquiry->code.stacks;
	const struct range *range = usual_range(&inquiry->code, node);

	for (u32 i = 0; range && i < stacks->nr_counters; i++) {
		if (is_about_caches(stacks->counters[i].name))
			add_evidence(inquiry, finding, BASIS_MEASURED, "%.2f %s a pass",
				     pass_stats_avg_counter(&range->stats, i),
				     stacks->counters[i].name);
	}
}

static void add_sampled_event(struct inquiry *inquiry, struct finding *finding,
			      const struct profile_event *event)
{
	double period = 0;

	vec_for_each(block, &finding->blocks) {
		size_t nr;
		const struct hit *hits = profile_hits_in(event, block->binary, block->start,
							 block->end + 1, &nr);

		for (size_t i = 0; i < nr; i++)
			period += (double)hits[i].period;
	}
	add_evidence(inquiry, finding, BASIS_MEASURED, "%.0f%% of all %s are there",
		     percent_of(period, (double)event->period), event->event->name);
}

void add_counter_evidence(struct inquiry *inquiry, struct finding *finding, u32 node)
{
	if (inquiry->code.cycles_basis == BASIS_MEASURED) {
		add_distribution(inquiry, finding, node);
		add_branch_counters(inquiry, finding, node);
	}
	/* A member of a group is only read when its leader samples, wherever that is. */
	vec_for_each(event, &inquiry->code.profile->events) {
		if ((*event)->hits.nr && (*event)->event->attr.sample_period &&
		    is_about_caches((*event)->event->name))
			add_sampled_event(inquiry, finding, *event);
	}
}
