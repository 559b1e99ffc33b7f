// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/profile/recordings.h"
#include "util/profile/resolve.h"

/* One of the facts' edges, in the profile's terms. */
struct counted {
	struct range range;
	struct edge edge;
};

static double counter_sum(const struct fact_edge *fact, enum counter_kind kind)
{
	double count = (double)fact->count;

	switch (kind) {
	case COUNTER_BRANCHES:
		return count * fact->branches;
	case COUNTER_TAKEN_BRANCHES:
		return count;
	case COUNTER_MISSES:
		return fact->misses;
	case COUNTER_INSTRUCTIONS:
		return count * fact->instructions;
	case COUNTER_LOADS:
		return count * fact->loads;
	case COUNTER_STORES:
		return count * fact->stores;
	default:
		return 0;
	}
}

static struct pass_stats stats_of_fact(const struct facts *facts, const struct fact_edge *fact,
				       const struct profile_event *event)
{
	struct pass_stats stats = { .count = fact->count, .mispredicts = fact->mispredicts };
	struct estimate estimate;

	if (facts_estimate(facts, fact->object, fact->start, fact->end, &estimate))
		stats.cycles = estimate.cycles * (double)fact->count;
	for (u32 i = 0; i < event->nr_counters; i++)
		stats.counters[i] = counter_sum(fact, event->counters[i].kind);
	return stats;
}

static struct counted resolve_fact(struct resolver *resolver, const struct fact_edge *fact,
				   const struct map *const *maps, const struct profile_event *event)
{
	struct profile_recordings *recordings = resolver->profile->recordings;
	const struct map *map = maps[fact->object], *target_map = maps[fact->target_object];
	u64 end = fact_run_time_address(map, fact->end);
	u64 target = fact_run_time_address(target_map, fact->target);
	struct place from = recordings_place(recordings, map, end);
	bool plausible = fact->start <= fact->end && fact->end - fact->start <= LONGEST_RANGE &&
			 fact->end - fact->start <= from.address;
	bool filtered_out = resolver_filters_out(resolver, map, end);

	return (struct counted){
		.range.key = { from.binary,
			       plausible ? from.address - (fact->end - fact->start) : NO_START,
			       from.address },
		.range.stats = stats_of_fact(resolver->session->header->facts, fact, event),
		.range.filtered_out = filtered_out,
		.edge.key = { from, recordings_place(recordings, target_map, target) },
		.edge.count = fact->count,
		.edge.mispredicts = fact->mispredicts,
		.edge.type = fact->type,
		.edge.filtered_out = filtered_out &&
				     resolver_filters_out(resolver, target_map, target),
	};
}

/* With a negative @weight, the period is the count. */
static void add_tally(struct event_tables *tables, struct tally *tally, u64 count, double weight,
		      enum prediction prediction)
{
	tally->samples = count;
	tally->period = weight < 0 ? count : (u64)fmin(round(weight * (double)count), 0x1p63);
	tally->key.prediction = prediction;
	tally->key.members = BIT(0);
	tables->head.tallied_branches += count;
	if (count)
		tallies_add(&tables->branch_tallies, tally);
}

static void add_tallies(struct event_tables *tables, const struct counted *counted,
			struct tally_key owner, const struct profile_config *config)
{
	unsigned int fields = config->tally_fields;
	const struct edge *edge = &counted->edge;
	struct tally tally = { .key = owner, .filtered_out = edge->filtered_out };
	double cycles = counted->range.stats.cycles / (double)edge->count;
	double weight = config->tally_cycles ? cycles : -1;
	double wrong = round(edge->mispredicts);
	u64 nr_wrong = wrong >= (double)edge->count ? edge->count : (u64)fmax(wrong, 0);

	tally.key.from = edge->key.from;
	tally.key.to = edge->key.to;
	if (fields & TALLY_CYCLES)
		tally.key.cycles = (u16)fmin(fmax(round(cycles), 0), UINT16_MAX);
	if (fields & TALLY_MISPREDICT) {
		add_tally(tables, &tally, nr_wrong, weight, PREDICTION_WRONG);
		add_tally(tables, &tally, edge->count - nr_wrong, weight, PREDICTION_RIGHT);
	} else {
		add_tally(tables, &tally, edge->count, weight, PREDICTION_UNKNOWN);
	}
}

/* The true counts do not tell commands, threads or CPUs apart, so they serve if there is one. */
static bool find_sole_owner(const struct event_tables *tables, struct tally_key *owner)
{
	*owner = (struct tally_key){ 0 };
	vec_for_each(tally, &tables->branch_tallies) {
		const struct tally_key *key = &tally->key;

		if (tally != tables->branch_tallies.v &&
		    (key->comm != owner->comm || key->thread != owner->thread ||
		     key->cpu != owner->cpu))
			return false;
		*owner = (struct tally_key){ .comm = key->comm,
					     .thread = key->thread,
					     .cpu = key->cpu };
	}
	return true;
}

static bool start_exact_tallies(struct resolver *resolver, struct event_tables *tables,
				struct tally_key *owner)
{
	if (!find_sole_owner(tables, owner)) {
		notes_add(
			&resolver->profile->notes,
			"the true counts do not tell commands, threads or CPUs apart, so the branch table is sampled; --sort without comm, pid and cpu gives them");
		return false;
	}
	vec_for_each(other, &resolver->tables) {
		if (*other) {
			hash_free(&(*other)->branch_tallies);
			(*other)->head.tallied_branches = 0;
		}
	}
	return true;
}

void use_exact_counts(struct resolver *resolver, const struct map *const *fact_maps)
{
	const struct profile_config *config = &resolver->profile->config;
	const struct facts *facts = resolver->session->header->facts;
	struct tally_key owner = { 0 };
	struct event_tables *tables;

	if (facts->mismatch)
		notes_add(
			&resolver->profile->notes,
			"the counts are not exact, and cycles are unsure: the counting run of --exact %s; record again",
			mismatch_text(facts->mismatch));
	if (!facts->exact || !(config->ranges || config->branch_tallies))
		return;
	if (resolver->session->nr_filtered_out) {
		notes_add(
			&resolver->profile->notes,
			"%s, so with --comms, --pid, --tid, --cpu or --time the sampled ones are shown",
			facts->mismatch ? "the counts of --exact cannot be filtered" :
					  "the true counts are for the whole run");
		return;
	}
	/* A run may be too short for any sample, and still have its counts. */
	tables = resolver_stack_tables(resolver);
	if (!tables)
		return;
	tables->head.exact = true;
	event_tables_describe(tables, &resolver->profile->notes);
	hash_free(&tables->ranges);
	hash_free(&tables->edges);
	tables->head.implausible = 0;
	tables->head.mismatch = facts->mismatch;
	tables->head.exact_tallies = config->branch_tallies &&
				     start_exact_tallies(resolver, tables, &owner);

	vec_for_each(fact, &facts->edges) {
		struct counted counted;

		if (!fact->count || MAX(fact->object, fact->target_object) >= facts->objects.nr)
			continue;
		counted = resolve_fact(resolver, fact, fact_maps, &tables->head);
		if (config->ranges) {
			event_tables_add_range(tables, &counted.range);
			event_tables_add_edge(tables, &counted.edge);
		}
		if (tables->head.exact_tallies)
			add_tallies(tables, &counted, owner, config);
	}
}
