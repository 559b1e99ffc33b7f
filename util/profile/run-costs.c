// SPDX-License-Identifier: GPL-2.0-or-later
/* The facts do not tell threads apart, so a range's cost divides as its stacks do. */
#include "util/profile/run-estimate.h"

static struct cost cost_of_stretch(const struct run_estimate *run,
				   const struct run_stretch *stretch)
{
	const struct pass_stats *stats = &stretch->range->stats;
	struct cost cost = { .passes = stats->executions,
			     .instructions = stretch->instructions,
			     .paired_instructions = stretch->instructions };

	if (stats->count)
		cost.misses = misses_of(&run->tables->head, stats) * stats->executions /
			      (double)stats->count;
	else
		cost.unstacked = cost.passes;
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

static struct cost_tally part_of_stretch(const struct run_estimate *run,
					 const struct run_stretch *stretch,
					 struct cost_tally_key owner, double part)
{
	const struct cost whole = cost_of_stretch(run, stretch);
	struct cost_tally tally = { .key = owner, .filtered_out = stretch->range->filtered_out };

	tally.key.code = stretch->range->key;
	cost_add_part(&tally.cost, &whole, part);
	tally.mispredicts = tally.cost.passes * mispredict_rate(stretch->range);
	return tally;
}

struct binary_owner {
	const struct binary *key;
	struct cost_tally busiest;
};

struct binary_owners {
	HASH(struct binary_owner) by_binary;
	u32 last;
	struct cost_tally busiest;
};

/* Timer samples come first, as they are of every thread that took time. */
static void prefer_if_busier(struct cost_tally *best, const struct cost_tally *tally)
{
	int order = COMPARE(tally->cost.ns, best->cost.ns);

	order = order ?: COMPARE(tally->cost.passes, best->cost.passes);
	if ((order ?: cost_tally_order(best, tally)) > 0)
		*best = *tally;
}

static void offer_owner(struct binary_owners *owners, const struct cost_tally *tally)
{
	prefer_if_busier(
		&hash_get_again(&owners->by_binary, &owners->last, tally->key.code.binary)->busiest,
		tally);
	prefer_if_busier(&owners->busiest, tally);
}

/* Code that is in no stack goes to whoever is busiest in its binary, or else anywhere. */
static void add_unowned(struct run_estimate *run, const struct binary_owners *owners)
{
	vec_for_each(stretch, &run->stretches) {
		const struct binary_owner *owner;
		struct cost_tally tally;

		if (stretch->passes_owned > 0)
			continue;
		owner = hash_find(&owners->by_binary, stretch->end.binary);
		tally = part_of_stretch(run, stretch,
					(owner ? &owner->busiest : &owners->busiest)->key, 1);
		costs_add(&run->tables->costs, &tally);
	}
}

/* For each tally; NULL for one that has none. */
static struct run_stretch **find_stretches(struct run_estimate *run)
{
	const struct event_tables *tables = run->tables;
	struct run_stretch **of_range = xcalloc(tables->ranges.nr + 1, sizeof(void *));
	struct run_stretch **found = xcalloc(tables->costs.nr + 1, sizeof(void *));

	for (size_t i = 0; i < run->nr_sampled; i++)
		of_range[run->stretches.v[i].range - tables->ranges.v] = &run->stretches.v[i];
	for (size_t i = 0; i < tables->costs.nr; i++) {
		const struct cost_tally *tally = &tables->costs.v[i];
		const struct range *range;

		/* With one owner, the two tables grew alike. */
		if (i < tables->ranges.nr &&
		    !memcmp(&tables->ranges.v[i].key, &tally->key.code, sizeof(tally->key.code)))
			range = &tables->ranges.v[i];
		else
			range = hash_find(&tables->ranges, tally->key.code);
		if (range && tally->cost.passes > 0)
			found[i] = of_range[range - tables->ranges.v];
		if (found[i])
			found[i]->passes_owned += tally->cost.passes;
	}
	free(of_range);
	return found;
}

void run_replace_costs(struct run_estimate *run)
{
	struct run_stretch **stretches = find_stretches(run);
	cost_table *costs = &run->tables->costs;
	struct binary_owners owners = { 0 };

	for (size_t i = costs->nr; i--;) {
		struct cost_tally *tally = &costs->v[i];

		offer_owner(&owners, tally);
		if (stretches[i])
			*tally = part_of_stretch(run, stretches[i], tally->key,
						 tally->cost.passes / stretches[i]->passes_owned);
		else
			hash_remove(costs, tally);
	}
	vec_for_each(sample, &run->timer)
		offer_owner(&owners, sample);
	add_unowned(run, &owners);
	vec_for_each(sample, &run->timer)
		costs_add(costs, sample);
	hash_free(&owners.by_binary);
	free(stretches);
}
