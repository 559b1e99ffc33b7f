// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/whole-run.h"

#include <math.h>

#include "util/profile/place-sort.h"
#include "util/profile/recordings.h"

#define FITTING_ROUNDS 4
/* Timer samples in code that no burst saw make one row until they lie this far apart. */
#define LONGEST_GAP 256

/* One of the facts' blocks, in the profile's terms. */
struct known_block {
	struct range_key key;
	const struct fact_block *fact;
	bool filtered_out;
	double passes; /* of the ranges that cover it */
	double log_excess; /* of its executions over those */
};

/* Some code, and its cost in the whole run. */
struct stretch {
	struct range *range;
	u32 first, nr; /* its known blocks */
	double instructions;
	double passes_owned; /* that the stacks saw, by any thread */
};

struct function_time {
	struct timed_key {
		const struct binary *binary;
		const struct symbol *symbol;
	} key;
	double estimated, timed; /* cycles, in the code that bursts saw */
};

struct run {
	struct resolver *resolver;
	struct event_tables *tables;
	const struct facts *facts; /* may be NULL */
	bool unfiltered; /* else the facts' counts are of more than is shown */
	VEC(struct known_block) blocks; /* by place */
	VEC(struct stretch) stretches; /* the ranges by place, and then the unsampled blocks */
	VEC(struct range) unsampled;
	VEC(struct cost_tally) timer; /* by place */
	double samples_per_cycle; /* only without those */
};

static struct place start_of(const void *range)
{
	const struct range_key *key = range;

	return (struct place){ key->binary, key->start };
}

static void place_blocks(struct run *run, const struct map *const *maps)
{
	vec_for_each(fact, &run->facts->blocks) {
		const struct map *map = maps[fact->object];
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
static size_t block_from(const struct run *run, struct place place)
{
	return vec_bisect(&run->blocks, block, place_order(range_end(&block->key), place) < 0);
}

static struct place end_of_stretch(const void *stretch)
{
	return range_end(&((const struct stretch *)stretch)->range->key);
}

static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return range_order(&a->range->key, &b->range->key);
}

#define for_each_block_of(block, run, stretch)                               \
	for (struct known_block *block = (run)->blocks.v + (stretch)->first; \
	     block < (run)->blocks.v + (stretch)->first + (stretch)->nr; block++)

static void list_ranges(struct run *run)
{
	vec_for_each(range, &run->tables->ranges) {
		/* The others that end at its branch stand for it. */
		if (range->key.start == NO_START)
			range->stats.executions = range->stats.run_cycles = 0;
		else
			vec_push(&run->stretches, { .range = range });
	}
	vec_sort_by_place(&run->stretches, end_of_stretch, compare_stretches);
	vec_for_each(stretch, &run->stretches) {
		const struct range_key *key = &stretch->range->key;
		size_t end = stretch->first = block_from(run, start_of(key));

		while (end < run->blocks.nr && run->blocks.v[end].key.binary == key->binary &&
		       run->blocks.v[end].key.start <= key->end)
			end++;
		stretch->nr = end - stretch->first;
		if (run->tables->head.exact)
			stretch->range->stats.executions = (double)stretch->range->stats.count;
	}
}

static void sum_passes(struct run *run)
{
	vec_for_each(block, &run->blocks)
		block->passes = 0;
	vec_for_each(stretch, &run->stretches) {
		for_each_block_of(block, run, stretch)
			block->passes += stretch->range->stats.executions;
	}
}

/* One round of iterative scaling, toward counts that add up to each block's executions. */
static void fit_ranges(struct run *run)
{
	vec_for_each(block, &run->blocks) {
		if (block->passes > 0)
			block->log_excess = log(block->fact->executions / block->passes);
	}
	vec_for_each(stretch, &run->stretches) {
		double sum = 0;

		for_each_block_of(block, run, stretch) sum += block->log_excess;
		if (stretch->nr)
			stretch->range->stats.executions *= exp(sum / stretch->nr);
	}
	sum_passes(run);
}

/* Each block's cost goes to its ranges whole, however well their counts fit. */
static void share_out_blocks(struct run *run)
{
	vec_for_each(stretch, &run->stretches) {
		struct pass_stats *stats = &stretch->range->stats;

		if (stretch->nr)
			stats->run_cycles = 0;
		for_each_block_of(block, run, stretch)
		{
			double passes = stats->executions;

			if (run->unfiltered && passes > 0)
				passes *= block->fact->executions / block->passes;
			stats->run_cycles += passes * block->fact->cycles;
			stretch->instructions += passes * block->fact->instructions;
		}
	}
}

static void add_unsampled_blocks(struct run *run)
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
			   .instructions = fact->executions * fact->instructions });
	}
}

static bool is_counted(const struct run *run, struct place place)
{
	size_t at = block_from(run, place);

	return at < run->blocks.nr && run->blocks.v[at].key.binary == place.binary &&
	       run->blocks.v[at].key.start <= place.address && run->blocks.v[at].passes > 0;
}

static void add_uncounted(range_vec *rows, size_t first_row, const struct cost_tally *sample)
{
	struct range *last = rows->nr > first_row ? vec_last(rows) : NULL;
	struct place place = range_end(&sample->key.code);

	if (!last || last->key.binary != place.binary ||
	    place.address - last->key.end > LONGEST_GAP ||
	    place_symbol(place) != place_symbol(range_end(&last->key))) {
		last = vec_add(rows);
		*last = (struct range){ .key = sample->key.code, .filtered_out = true };
	}
	last->key.end = place.address;
	last->stats.run_cycles += sample->cost.cycles;
	last->filtered_out &= sample->filtered_out;
}

static struct timed_key timed_key(const struct run *run, struct place place)
{
	if (run->unfiltered)
		return (struct timed_key){ 0 };
	return (struct timed_key){ place.binary, place_symbol(place) };
}

/*
 * The estimates divide the timer's time among the code that bursts saw, as they know of its skid.
 * They are of the whole run, so under a filter they only divide each function's own samples.
 */
static void share_out_timer(struct run *run, range_vec *uncounted)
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

static struct cost cost_of_stretch(const struct run *run, const struct stretch *stretch)
{
	const struct pass_stats *stats = &stretch->range->stats;
	struct cost cost = { .passes = stats->executions,
			     .instructions = stretch->instructions,
			     .paired_instructions = stretch->instructions };

	if (stats->count)
		cost.misses = misses_of(&run->tables->head, stats) * stats->executions /
			      (double)stats->count;
	if (run->timer.nr)
		return cost;
	cost.cycles = stats->run_cycles;
	cost.paired_cycles = cost.instructions > 0 ? cost.cycles : 0;
	cost.samples = cost.cycles * run->samples_per_cycle;
	if (run->facts && run->facts->cycles_per_ns > 0)
		cost.ns = cost.cycles / run->facts->cycles_per_ns;
	return cost;
}

static double mispredict_rate(const struct range *range)
{
	return range->stats.count ? range->stats.mispredicts / (double)range->stats.count : 0;
}

struct owned_range {
	struct range_key key;
	struct stretch *stretch;
};

struct binary_owner {
	const struct binary *key;
	const struct cost_tally *busiest;
};

typedef HASH(struct binary_owner) owner_table;

/* Timer samples come first, as they are of every thread that took time. */
static void offer_owner(owner_table *owners, const struct binary *binary,
			const struct cost_tally *tally)
{
	struct binary_owner *owner = hash_get(owners, binary);
	const struct cost_tally *best = owner->busiest;

	if (!best || (COMPARE(tally->cost.ns, best->cost.ns)		     ?:
			      COMPARE(tally->cost.passes, best->cost.passes) ?:
			      cost_tally_order(best, tally)) > 0)
		owner->busiest = tally;
}

/* Code that is in no stack goes to whoever is busiest in its binary, or else anywhere. */
static void add_unowned(struct run *run, const cost_table *sampled)
{
	owner_table owners = { 0 };

	vec_for_each(tally, sampled) {
		offer_owner(&owners, tally->key.code.binary, tally);
		offer_owner(&owners, NULL, tally);
	}
	vec_for_each(tally, &run->timer) {
		offer_owner(&owners, tally->key.code.binary, tally);
		offer_owner(&owners, NULL, tally);
	}
	vec_for_each(stretch, &run->stretches) {
		const struct range *range = stretch->range;
		const struct binary_owner *owner;
		struct cost_tally tally = { 0 };

		if (stretch->passes_owned > 0)
			continue;
		owner = hash_find(&owners, range->key.binary) ?: hash_find(&owners, NULL);
		if (owner)
			tally.key = owner->busiest->key;
		tally.key.code = range->key;
		tally.cost = cost_of_stretch(run, stretch);
		tally.mispredicts = tally.cost.passes * mispredict_rate(range);
		tally.filtered_out = range->filtered_out;
		costs_add(&run->tables->costs, &tally);
	}
	hash_free(&owners);
}

static void replace_costs(struct run *run)
{
	cost_table sampled = run->tables->costs;
	HASH(struct owned_range) by_key = { 0 };

	run->tables->costs = (cost_table){ 0 };
	vec_for_each(stretch, &run->stretches)
		hash_get(&by_key, stretch->range->key)->stretch = stretch;
	vec_for_each(tally, &sampled) {
		const struct owned_range *found = hash_find(&by_key, tally->key.code);

		if (found)
			found->stretch->passes_owned += tally->cost.passes;
	}
	vec_for_each(tally, &sampled) {
		const struct owned_range *found = hash_find(&by_key, tally->key.code);
		struct cost_tally owned = { .key = tally->key,
					    .filtered_out = tally->filtered_out };
		struct cost whole;

		if (!found || tally->cost.passes <= 0)
			continue;
		whole = cost_of_stretch(run, found->stretch);
		cost_add_part(&owned.cost, &whole,
			      tally->cost.passes / found->stretch->passes_owned);
		owned.mispredicts = owned.cost.passes * mispredict_rate(found->stretch->range);
		costs_add(&run->tables->costs, &owned);
	}
	add_unowned(run, &sampled);
	vec_for_each(sample, &run->timer)
		costs_add(&run->tables->costs, sample);
	hash_free(&by_key);
	hash_free(&sampled);
}

/* Without the timer's samples, their numbers in the blocks still tell how much time those lack. */
static void add_unplaced_time(struct run *run)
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

static void describe_time(const struct run *run)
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

static struct run_summary summary_of(const struct run *run)
{
	const struct facts *facts = run->facts ?: &(struct facts){ 0 };
	const struct event_tables *timer = run->resolver->timer;

	return (struct run_summary){
		.is_known = true,
		.exact = facts->exact,
		.wall_ns = facts->wall_ns,
		.user_ns = facts->user_ns,
		.kernel_ns = facts->kernel_ns,
		.bursts = facts->bursts,
		.timer_samples = timer ? timer->head.samples : facts->timer_samples,
	};
}

void estimate_whole_run(struct resolver *resolver, const struct map *const *fact_maps)
{
	struct run run = { .resolver = resolver,
			   .facts = resolver->session->header->facts,
			   .unfiltered = !resolver->session->nr_filtered_out };

	if (!run.facts && !resolver->timer)
		return;
	run.tables = resolver_stack_tables(resolver);
	if (!run.tables)
		return;
	run.tables->head.run = summary_of(&run);
	if (!resolver->profile->config.ranges)
		return;
	for (size_t i = 0; resolver->timer && i < resolver->timer->costs.nr; i++)
		vec_push(&run.timer, resolver->timer->costs.v[i]);
	vec_sort_by_place(&run.timer, start_of, compare_cost_tallies);
	if (run.facts)
		place_blocks(&run, fact_maps);
	/* The stretches point into it. */
	vec_reserve(&run.unsampled, run.blocks.nr + 1);
	list_ranges(&run);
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
	if (resolver->profile->config.costs)
		replace_costs(&run);
	vec_for_each(range, &run.unsampled)
		vec_push(&run.tables->head.unsampled, *range);
	describe_time(&run);
	vec_free(&run.blocks);
	vec_free(&run.stretches);
	vec_free(&run.unsampled);
	vec_free(&run.timer);
}
