// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/whole-run.h"

#include <math.h>

#include "util/base/parallel.h"
#include "util/profile/place-sort.h"
#include "util/profile/recordings.h"
#include "util/profile/run-estimate.h"

#define FITTING_ROUNDS 4
#define PIECE 16384 /* of blocks or stretches, for a worker */
/* Timer samples in code that no burst saw make one row until they lie this far apart. */
#define LONGEST_GAP 256

struct function_time {
	struct timed_key {
		const struct binary *binary;
		const struct symbol *symbol;
	} key;
	double estimated, timed; /* cycles, in the code that bursts saw */
};

static struct place start_of(const void *range)
{
	const struct range_key *key = range;

	return (struct place){ key->binary, key->start };
}

static void place_blocks(void *context)
{
	struct run_estimate *run = context;

	if (!run->facts)
		return;
	vec_reserve(&run->blocks, run->facts->blocks.nr);
	vec_for_each(fact, &run->facts->blocks) {
		const struct map *map = run->fact_maps[fact->object];
		u64 end = fact_run_time_address(map, fact->end), length = fact->end - fact->start;
		struct place place = recordings_place(run->resolver->profile->recordings, map, end);

		if (fact->executions > 0 && length <= MIN(place.address, LONGEST_RANGE))
			vec_push(&run->blocks,
				 { .key = { place.binary, place.address - length, place.address },
				   .fact = fact,
				   .filtered_out = resolver_filters_out(run->resolver, map, end) });
	}
	vec_sort_by_place(&run->blocks, start_of, NULL);
}

/* The first block that ends at @place or later. */
static size_t block_from(const struct run_estimate *run, struct place place)
{
	return vec_bisect(&run->blocks, block, place_order(range_end(&block->key), place) < 0);
}

static struct place end_of_stretch(const void *stretch)
{
	return ((const struct run_stretch *)stretch)->end;
}

static int compare_stretches(const void *left, const void *right)
{
	const struct run_stretch *a = left, *b = right;

	return range_order(&a->range->key, &b->range->key);
}

/* Ranges come by their ends, so @after, the first block beyond the last one, only moves on. */
static void find_blocks(const struct run_estimate *run, struct run_stretch *stretch, size_t *after)
{
	const struct known_block *blocks = run->blocks.v;
	size_t first;

	while (*after < run->blocks.nr && place_order(start_of(&blocks[*after]), stretch->end) <= 0)
		++*after;
	for (first = *after; first && blocks[first - 1].key.binary == stretch->end.binary &&
			     blocks[first - 1].key.end >= stretch->range->key.start;)
		first--;
	stretch->first = first;
	stretch->nr = *after - first;
}

static void list_ranges(void *context)
{
	struct run_estimate *run = context;

	vec_reserve(&run->stretches, run->tables->ranges.nr);
	vec_for_each(range, &run->tables->ranges) {
		struct pass_stats *stats = &range->stats;

		/* The others that end at its branch stand for it. */
		if (range->key.start == NO_START)
			stats->executions = stats->run_cycles = 0;
		else
			vec_push(&run->stretches,
				 { .range = range,
				   .end = range_end(&range->key),
				   .passes = run->tables->head.exact ? (double)stats->count :
								       stats->executions });
	}
	run->nr_sampled = run->stretches.nr;
	vec_sort_by_place(&run->stretches, end_of_stretch, compare_stretches);
}

static void match_ranges_with_blocks(struct run_estimate *run)
{
	size_t after = 0;

	parallel_pair(list_ranges, place_blocks, run);
	vec_for_each(stretch, &run->stretches)
		find_blocks(run, stretch, &after);
}

static void sum_passes(struct run_estimate *run)
{
	vec_for_each(block, &run->blocks)
		block->passes = 0;
	vec_for_each(stretch, &run->stretches) {
		for (u32 i = 0; i < stretch->nr; i++)
			run->blocks.v[stretch->first + i].passes += stretch->passes;
	}
}

static void find_excess(void *context, size_t piece, unsigned int worker)
{
	struct run_estimate *run = context;

	for (size_t i = piece * PIECE; i < MIN((piece + 1) * PIECE, run->blocks.nr); i++) {
		struct known_block *block = &run->blocks.v[i];

		if (block->passes > 0)
			block->log_excess = log(block->fact->executions / block->passes);
	}
}

static void scale_stretches(void *context, size_t piece, unsigned int worker)
{
	struct run_estimate *run = context;

	for (size_t i = piece * PIECE; i < MIN((piece + 1) * PIECE, run->stretches.nr); i++) {
		struct run_stretch *stretch = &run->stretches.v[i];
		double sum = 0;

		for (u32 block = 0; block < stretch->nr; block++)
			sum += run->blocks.v[stretch->first + block].log_excess;
		if (stretch->nr)
			stretch->passes *= exp(sum / stretch->nr);
	}
}

/* One round of iterative scaling, toward counts that add up to each block's executions. */
static void fit_ranges(struct run_estimate *run)
{
	parallel_for(run->blocks.nr / PIECE + 1, find_excess, run);
	parallel_for(run->stretches.nr / PIECE + 1, scale_stretches, run);
	sum_passes(run);
}

/* Each block's cost goes to its ranges whole, however well their counts fit. */
static void share_out_blocks(struct run_estimate *run)
{
	vec_for_each(stretch, &run->stretches) {
		struct pass_stats *stats = &stretch->range->stats;

		stats->executions = stretch->passes;
		if (stretch->nr)
			stats->run_cycles = 0;
		for (u32 i = 0; i < stretch->nr; i++) {
			const struct known_block *block = &run->blocks.v[stretch->first + i];
			double passes = stretch->passes;

			if (run->unfiltered && passes > 0)
				passes *= block->fact->executions / block->passes;
			stats->run_cycles += passes * block->fact->cycles;
			stretch->instructions += passes * block->fact->instructions;
		}
	}
}

static void add_unsampled_blocks(struct run_estimate *run)
{
	vec_for_each(block, &run->blocks) {
		const struct fact_block *fact = block->fact;

		if (block->passes > 0)
			continue;
		vec_push(&run->unsampled, { .key = block->key,
					    .stats.executions = fact->executions,
					    .stats.run_cycles = fact->executions * fact->cycles,
					    .filtered_out = block->filtered_out });
		block->passes = fact->executions;
		vec_push(&run->stretches,
			 { .range = vec_last(&run->unsampled),
			   .end = range_end(&block->key),
			   .instructions = fact->executions * fact->instructions });
	}
}

static bool is_counted(const struct run_estimate *run, struct place place)
{
	size_t at = block_from(run, place);

	return at < run->blocks.nr && run->blocks.v[at].key.binary == place.binary &&
	       run->blocks.v[at].key.start <= place.address && run->blocks.v[at].passes > 0;
}

static bool is_near(const struct range *row, struct place place)
{
	return row->key.binary == place.binary && place.address - row->key.end <= LONGEST_GAP &&
	       place_symbol(place) == place_symbol(range_end(&row->key));
}

static void add_uncounted(range_vec *rows, size_t first_row, const struct cost_tally *sample)
{
	struct place place = range_end(&sample->key.code);
	struct range *last;

	if (rows->nr <= first_row || !is_near(vec_last(rows), place))
		vec_push(rows, { .key = sample->key.code, .filtered_out = true });
	last = vec_last(rows);
	last->key.end = place.address;
	last->stats.run_cycles += sample->cost.cycles;
	last->filtered_out &= sample->filtered_out;
}

static struct timed_key timed_key(const struct run_estimate *run, struct place place)
{
	if (run->unfiltered)
		return (struct timed_key){ 0 };
	return (struct timed_key){ place.binary, place_symbol(place) };
}

/*
 * The estimates divide the timer's time among the code that bursts saw, as they know of its skid.
 * They are of the whole run, so under a filter they only divide each function's own samples.
 */
static void share_out_timer(struct run_estimate *run, range_vec *uncounted)
{
	HASH(struct function_time) functions = { 0 };
	size_t first_row = 0;

#define function_at(place) hash_get(&functions, timed_key(run, place))
	vec_for_each(sample, &run->timer) {
		struct place place = range_end(&sample->key.code);

		sample->cost.cycles = sample->cost.ns *
				      (run->facts ? run->facts->cycles_per_ns : 0);
		if (!is_counted(run, place)) {
			add_uncounted(uncounted, first_row, sample);
			continue;
		}
		first_row = uncounted->nr;
		sample->cost.paired_cycles = sample->cost.cycles;
		function_at(place)->timed += sample->cost.cycles;
	}
	vec_for_each(stretch, &run->stretches)
		function_at(end_of_stretch(stretch))->estimated += stretch->range->stats.run_cycles;
	vec_for_each(stretch, &run->stretches) {
		const struct function_time *function = function_at(end_of_stretch(stretch));

		if (function->estimated > 0)
			stretch->range->stats.run_cycles *= function->timed / function->estimated;
	}
	hash_free(&functions);
}

/* Without the timer's samples, their numbers in the blocks still tell how much time those lack. */
static void add_unplaced_time(struct run_estimate *run)
{
	struct range rest = { .filtered_out = resolver_filters_out(run->resolver, NULL, 0) };
	double cycles = 0, seen = 0;

	vec_for_each(block, &run->blocks) {
		cycles += block->fact->executions * block->fact->cycles;
		seen += block->fact->timer_samples;
	}
	if (cycles <= 0 || seen <= 0)
		return;
	run->samples_per_cycle = seen / cycles;
	if (!run->unfiltered || seen >= (double)run->facts->timer_samples)
		return;
	rest.stats.run_cycles = ((double)run->facts->timer_samples - seen) / run->samples_per_cycle;
	vec_push(&run->unsampled, rest);
	vec_push(&run->stretches, { .range = vec_last(&run->unsampled) });
}

static void describe_time(const struct run_estimate *run)
{
	struct profile_event *head = &run->tables->head;

	head->time_source = run->timer.nr ? TIME_FROM_TIMER : TIME_FROM_ESTIMATES;
	if (run->timer.nr)
		head->others.cost.ns = (double)run->resolver->timer->head.others.period;
	if (!run->facts)
		return;
	head->has_executions |= run->unfiltered;
	head->others.cost.cycles = head->others.cost.ns * run->facts->cycles_per_ns;
}

static struct run_summary summary_of(const struct run_estimate *run)
{
	const struct facts *facts = run->facts ?: &(struct facts){ 0 };
	const struct event_tables *timer = run->resolver->timer;

	return (struct run_summary){
		.is_known = true,
		.exact = facts->exact,
		.lacks_facts = !run->facts,
		.wall_ns = facts->wall_ns,
		.user_ns = facts->user_ns,
		.kernel_ns = facts->kernel_ns,
		.asleep_ns = facts->asleep_ns,
		.bursts = facts->bursts,
		.guessed_share = facts_guessed_share(facts),
		.timer_samples = timer ? timer->head.samples : facts->timer_samples,
	};
}

/* The stacks have each range's average over all its callers. One caller's may differ. */
static void average_for_caller(struct run_estimate *run)
{
	vec_for_each(stretch, &run->stretches) {
		struct pass_stats *stats = &stretch->range->stats;

		if (stats->executions > 0 && stats->run_cycles > 0)
			stats->cycles = stats->run_cycles / stats->executions *
					(double)stats->count;
	}
}

void estimate_whole_run(struct resolver *resolver, const struct map *const *fact_maps)
{
	struct run_estimate run = { .resolver = resolver,
				    .facts = resolver->session->header->facts,
				    .fact_maps = fact_maps,
				    .unfiltered = !resolver->session->nr_filtered_out };

	if (!run.facts && !resolver->timer)
		return;
	run.tables = resolver_stack_tables(resolver);
	if (!run.tables) {
		vec_for_each(tables, &resolver->tables) {
			if (*tables)
				(*tables)->head.run = summary_of(&run);
		}
		return;
	}
	run.tables->head.run = summary_of(&run);
	if (!resolver->profile->config.ranges)
		return;
	for (size_t i = 0; resolver->timer && i < resolver->timer->costs.nr; i++)
		vec_push(&run.timer, resolver->timer->costs.v[i]);
	vec_sort_by_place(&run.timer, start_of, compare_cost_tallies);
	match_ranges_with_blocks(&run);
	/* The stretches point into it. */
	vec_reserve(&run.unsampled, run.blocks.nr + 1);
	sum_passes(&run);
	for (int i = 0; i < FITTING_ROUNDS && run.unfiltered && !run.tables->head.exact; i++)
		fit_ranges(&run);
	share_out_blocks(&run);
	if (run.unfiltered)
		add_unsampled_blocks(&run);
	if (run.timer.nr)
		share_out_timer(&run, &run.tables->head.unsampled);
	else if (run.facts)
		add_unplaced_time(&run);
	if (resolver->profile->config.caller && run.timer.nr)
		average_for_caller(&run);
	if (resolver->profile->config.costs)
		run_replace_costs(&run);
	vec_reserve(&run.tables->head.unsampled, run.tables->head.unsampled.nr + run.unsampled.nr);
	vec_for_each(range, &run.unsampled)
		vec_push(&run.tables->head.unsampled, *range);
	describe_time(&run);
	vec_free(&run.blocks);
	vec_free(&run.stretches);
	vec_free(&run.unsampled);
	vec_free(&run.timer);
}
