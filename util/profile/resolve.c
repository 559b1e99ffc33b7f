// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/resolve.h"

#include <math.h>

#include "util/base/parallel.h"
#include "util/base/sort.h"
#include "util/profile/place-sort.h"
#include "util/profile/recordings.h"

#define ROUND_BRANCHES 32
/* Multiples of this add exactly, and so in any order. */
#define WEIGHT_UNIT (1.0 / 16)

struct spot {
	const struct map *map;
	u64 address; /* at run time */
	struct place place;
};

struct event_tables *resolver_add_tables(struct resolver *resolver, const struct event *event)
{
	if (event->is_timer) {
		if (!resolver->timer)
			resolver->timer = event_tables_new(event, resolver->session->header);
		return resolver->timer;
	}
	if (event->index >= resolver->tables.nr)
		vec_extend(&resolver->tables, event->index + 1 - resolver->tables.nr);
	return resolver->tables.v[event->index] = event_tables_new(event,
								   resolver->session->header);
}

struct event_tables *resolver_stack_tables(struct resolver *resolver)
{
	vec_for_each(event, &resolver->session->header->events) {
		struct event_tables *tables;

		if (!(*event)->has_branches)
			continue;
		tables = resolver_tables(resolver, *event);
		event_tables_describe(tables, &resolver->profile->notes);
		return tables;
	}
	return NULL;
}

bool resolver_filters_out(const struct resolver *resolver, const struct map *map, u64 address)
{
	const struct filter *filter = resolver->session->filter;
	struct location location;

	if (!filter_has_locations(filter))
		return false;
	if (!filter_wants_map(filter, map))
		return true;
	map_resolve(map, address, &location);
	return !filter_wants_location(filter, &location);
}

static bool is_filtered_out(const struct resolver *resolver, const struct spot *spot)
{
	return resolver_filters_out(resolver, spot->map, spot->address);
}

static struct spot spot_in(const struct resolver *resolver, const struct map *map, u64 address)
{
	return (struct spot){ map, address, recordings_place(resolver->recordings, map, address) };
}

static struct spot locate(const struct resolver *resolver, const struct space *space, u64 address)
{
	return spot_in(resolver, address ? space_find(space, address) : NULL, address);
}

/* The range from the run-time address @start, if that is plausible. */
static struct range_key range_to(const struct resolver *resolver, const struct space *space,
				 u64 start, const struct spot *end)
{
	struct range_key range = { end->place.binary, NO_START, end->place.address };
	struct place first;

	if (!start || start > end->address || end->address - start > LONGEST_RANGE)
		return range;
	first = locate(resolver, space, start).place;
	if (first.binary == range.binary && range.end - first.address == end->address - start)
		range.start = first.address;
	return range;
}

static double weight_of(const struct sample_context *context)
{
	return ceil(context->branches / (double)context->entries / WEIGHT_UNIT) * WEIGHT_UNIT;
}

static struct cost_tally_key cost_key_of(const struct sample_context_key *context,
					 struct range_key code)
{
	return (struct cost_tally_key){ code, context->comm, context->thread, context->cpu };
}

static void add_cost(struct event_tables *tables, const struct sample_context *context,
		     const struct range *range)
{
	const struct pass_stats *stats = &range->stats;
	double weight = weight_of(context);
	const struct cost_tally tally = {
		.key = cost_key_of(&context->key, range->key),
		.cost = { .cycles = stats->run_cycles,
			  .samples = (double)stats->timed,
			  .passes = stats->executions,
			  .misses = misses_of(&tables->head, stats) * weight,
			  .paired_instructions = (double)stats->timed * weight },
		.mispredicts = stats->mispredicts * weight,
		.filtered_out = range->filtered_out,
	};

	costs_add(&tables->costs, &tally);
}

static struct range range_of_step(struct resolver *resolver, const struct raw_step_stats *step)
{
	const struct sample_context *context = &resolver->contexts.v[step->context];
	struct event_tables *tables = resolver_tables(resolver, context->key.event);
	struct spot from = locate(resolver, context->key.space, step->from);
	struct range range = { range_to(resolver, context->key.space, step->start, &from),
			       step->stats, is_filtered_out(resolver, &from) };
	double weight = weight_of(context);

	range.stats.executions = (double)step->stats.count * weight;
	range.stats.run_cycles = step->stats.cycles * weight;
	if (resolver->profile->config.costs)
		add_cost(tables, context, &range);
	if (step->start && range.key.start == NO_START)
		tables->head.implausible += step->stats.count;
	return range;
}

static struct edge edge_of_step(const struct resolver *resolver, const struct raw_step_stats *step)
{
	const struct space *space = resolver->contexts.v[step->context].key.space;
	struct spot from = locate(resolver, space, step->from);
	struct spot to = locate(resolver, space, step->to);

	return (struct edge){
		.key = { from.place, to.place },
		.count = step->stats.count,
		.mispredicts = step->stats.mispredicts,
		.type = step->type,
		.filtered_out = is_filtered_out(resolver, &from) && is_filtered_out(resolver, &to),
	};
}

static struct event_tables *tables_of(struct resolver *resolver, const struct raw_step_stats *step)
{
	return resolver_tables(resolver, resolver->contexts.v[step->context].key.event);
}

/* A stage at a time, so that the lookups' waits for memory overlap. */
static void fold_ranges(void *resolver, const struct raw_step_stats *steps, size_t nr)
{
	struct range ranges[VISITED_STEPS];

	for (size_t i = 0; i < nr; i++) {
		ranges[i] = range_of_step(resolver, &steps[i]);
		hash_prefetch_slot(&tables_of(resolver, &steps[i])->ranges, &ranges[i].key);
	}
	for (size_t i = 0; i < nr; i++)
		hash_prefetch_entry(&tables_of(resolver, &steps[i])->ranges, &ranges[i].key);
	for (size_t i = 0; i < nr; i++)
		event_tables_add_range(tables_of(resolver, &steps[i]), &ranges[i]);
}

static void fold_edges(void *resolver, const struct raw_step_stats *steps, size_t nr)
{
	struct edge edges[VISITED_STEPS];

	for (size_t i = 0; i < nr; i++) {
		edges[i] = edge_of_step(resolver, &steps[i]);
		hash_prefetch_slot(&tables_of(resolver, &steps[i])->edges, &edges[i].key);
	}
	for (size_t i = 0; i < nr; i++)
		hash_prefetch_entry(&tables_of(resolver, &steps[i])->edges, &edges[i].key);
	for (size_t i = 0; i < nr; i++) {
		if (steps[i].to)
			event_tables_add_edge(tables_of(resolver, &steps[i]), &edges[i]);
	}
}

/* Most recordings have one event with stacks. Its tables are spared growing by steps. */
static void reserve_for_steps(struct resolver *resolver, size_t nr)
{
	vec_for_each(tables, &resolver->tables) {
		if (!*tables || !(*tables)->head.stacks)
			continue;
		hash_reserve(&(*tables)->ranges, nr);
		if (resolver->profile->config.costs)
			hash_reserve(&(*tables)->costs, nr);
		if (!resolver->profile->config.without_edges)
			hash_reserve(&(*tables)->edges, nr);
		return;
	}
}

static void fold_detail(struct resolver *resolver, const struct raw_detail *detail)
{
	const struct sample_context_key *context = &resolver->contexts.v[detail->key.context].key;
	struct event_tables *tables = resolver_tables(resolver, context->event);
	struct spot end = locate(resolver, context->space, detail->key.end);
	struct entry_path path = {
		.key.range = range_to(resolver, context->space, detail->key.start, &end),
		.count = detail->count,
		.timed = detail->key.cycles ? detail->count : 0,
		.cycles = detail->key.cycles * detail->count,
	};

	if (path.timed)
		hash_get(&tables->bins, { path.key.range, detail->key.cycles })->count +=
			path.count;
	if (path.key.range.start == NO_START || !detail->key.previous)
		return;
	path.key.from = locate(resolver, context->space, detail->key.previous).place;
	event_tables_add_path(tables, &path);
}

static struct tally_key tally_key_of(const struct sample_context_key *context)
{
	return (struct tally_key){ .comm = context->comm,
				   .thread = context->thread,
				   .cpu = context->cpu };
}

static enum prediction prediction_of(const struct branch_entry *entry)
{
	if (entry->mispred)
		return PREDICTION_WRONG;
	return entry->predicted ? PREDICTION_RIGHT : PREDICTION_UNKNOWN;
}

static const struct sample_context_key *context_of(const struct resolver *resolver,
						   const struct raw_branch *branch)
{
	return &resolver->contexts.v[branch->key.reserved].key;
}

static tally_table *table_for(struct resolver *resolver, const struct raw_branch *branch)
{
	return &resolver_tables(resolver, context_of(resolver, branch)->event)->branch_tallies;
}

static struct tally tally_of(const struct resolver *resolver, const struct raw_branch *branch)
{
	const struct sample_context_key *context = context_of(resolver, branch);
	struct spot from = locate(resolver, context->space, branch->key.from);
	struct spot to = locate(resolver, context->space, branch->key.to);
	struct tally tally = {
		.key = tally_key_of(context),
		.samples = branch->count,
		.period = branch->count,
		.filtered_out = is_filtered_out(resolver, &from) && is_filtered_out(resolver, &to),
	};

	tally.key.from = from.place;
	tally.key.to = to.place;
	if (resolver->profile->config.tally_cycles)
		tally.period *= branch->key.cycles;
	if (resolver->profile->config.tally_fields & TALLY_CYCLES)
		tally.key.cycles = branch->key.cycles;
	tally.key.prediction = prediction_of(&branch->key);
	tally.key.members = context->members;
	return tally;
}

/* In stages, as fold_ranges(). */
static void fold_round(struct resolver *resolver, const struct raw_branch *branches, size_t nr)
{
	struct tally tallies[ROUND_BRANCHES];

	for (size_t i = 0; i < nr; i++) {
		tallies[i] = tally_of(resolver, &branches[i]);
		hash_prefetch_slot(table_for(resolver, &branches[i]), &tallies[i].key);
	}
	for (size_t i = 0; i < nr; i++)
		hash_prefetch_entry(table_for(resolver, &branches[i]), &tallies[i].key);
	for (size_t i = 0; i < nr; i++) {
		/* That filter leaves entries in their stacks, but without a source. */
		tallies[i].filtered_out |= resolver->profile->config.caller &&
					   !branches[i].key.from;
		tallies_add(table_for(resolver, &branches[i]), &tallies[i]);
	}
}

static u64 source_of(const void *branch, void *context)
{
	return ((const struct raw_branch *)branch)->key.from;
}

/* In the order of addresses, in which all that follows finds its data in the cache. That
 * spoils the table for lookups. */
static void fold_branches(struct resolver *resolver, struct raw_counts *counts)
{
	size_t nr = counts->branches.nr;

	if (!nr)
		return;
	/* Most recordings have one group, and so one table. */
	hash_reserve(table_for(resolver, counts->branches.v), nr);
	vec_sort_by_key(&counts->branches, .key = source_of);
	for (size_t i = 0; i < nr; i += ROUND_BRANCHES)
		fold_round(resolver, &counts->branches.v[i], MIN(nr - i, ROUND_BRANCHES));
}

static void add_hit_cost(struct event_tables *tables, const struct sample_context_key *context,
			 const struct hit *hit)
{
	struct cost_tally tally = {
		.key = cost_key_of(context, (struct range_key){ hit->key.binary, hit->key.address,
								hit->key.address }),
		.cost.samples = (double)hit->samples,
		.filtered_out = hit->filtered_out,
	};

	if (context->event->attr.type == PERF_TYPE_SOFTWARE)
		tally.cost.ns = (double)hit->period;
	else
		tally.cost.cycles = (double)hit->period;
	tables->head.time_source = TIME_FROM_SAMPLES;
	costs_add(&tables->costs, &tally);
}

static void fold_hit(struct resolver *resolver, const struct raw_hit *raw)
{
	const struct profile_config *config = &resolver->profile->config;
	const struct sample_context_key *context = &resolver->contexts.v[raw->key.context].key;
	struct event_tables *tables = resolver_tables(resolver, context->event);
	struct spot spot =
		spot_in(resolver, space_find_in_mode(context->space, context->cpumode, raw->key.ip),
			raw->key.ip);
	const struct hit hit = { spot.place, raw->samples, raw->period,
				 is_filtered_out(resolver, &spot) };
	struct tally tally = { tally_key_of(context), hit.samples, hit.period, hit.filtered_out };

	tally.key.to = spot.place;
	tally.key.cpumode = spot.map ? 0 : context->cpumode;
	if (config->hits)
		event_tables_add_hit(tables, &hit);
	if (config->sample_tallies)
		tallies_add(&tables->sample_tallies, &tally);
	if (hits_are_costs(tables, config))
		add_hit_cost(tables, context, &hit);
}

struct folding {
	struct raw_counts *counts;
	listed_step_vec steps;
	struct resolver *first, *second; /* for each of two jobs */
};

/* Tables that grow in their final order need no sorting, and are read in sequence meanwhile. */
static void list_steps_by_place(void *context)
{
	struct folding *folding = context;
	const struct resolver *resolver = folding->first;

	raw_counts_list_steps(folding->counts, &folding->steps);
	vec_for_each(step, &folding->steps) {
		const struct space *space = resolver->contexts.v[step->context].key.space;

		step->end = locate(resolver, space, step->end.address).place;
	}
	vec_sort_by_place(&folding->steps, leading_place, compare_listed_steps);
}

static void fold_all_but_steps(void *context)
{
	const struct folding *folding = context;

	vec_for_each(detail, &folding->counts->details)
		fold_detail(folding->second, detail);
	fold_branches(folding->second, folding->counts);
	vec_for_each(hit, &folding->counts->hits)
		fold_hit(folding->second, hit);
}

static void fold_all_ranges(void *context)
{
	const struct folding *folding = context;

	listed_steps_visit(&folding->steps, fold_ranges, folding->first);
}

static void fold_all_edges(void *context)
{
	const struct folding *folding = context;

	if (!folding->second->profile->config.without_edges)
		listed_steps_visit(&folding->steps, fold_edges, folding->second);
}

/* In a first recording each binary stands for itself, so two threads need share no table. */
static void fold_pair(struct folding *folding, void (*first)(void *), void (*second)(void *))
{
	struct profile_recordings apart = { 0 };
	struct resolver copy = *folding->first;

	if (copy.recordings->nr) {
		folding->second = folding->first;
		first(folding);
		second(folding);
		return;
	}
	copy.recordings = &apart;
	folding->second = &copy;
	parallel_pair(first, second, folding);
	folding->second = NULL;
	recordings_take_binaries(folding->first->recordings, &apart);
}

void resolver_fold(struct resolver *resolver, struct raw_counts *counts)
{
	struct folding folding = { .counts = counts, .first = resolver };

	vec_for_each(tables, &resolver->tables) {
		if (*tables)
			event_tables_describe(*tables, &resolver->profile->notes);
	}
	fold_pair(&folding, list_steps_by_place, fold_all_but_steps);
	reserve_for_steps(resolver, folding.steps.nr);
	fold_pair(&folding, fold_all_ranges, fold_all_edges);
	vec_free(&folding.steps);
	raw_counts_free(counts);
}

static void resolve_chain(struct resolver *resolver, const struct session_item *item)
{
	resolver->chain.nr = 0;
	call_chain_read(&resolver->call_chain, resolver->session->header, item, UINT32_MAX);
	vec_for_each(frame, &resolver->call_chain.frames) {
		if (frame->cpumode == PERF_RECORD_MISC_USER)
			vec_push(&resolver->chain,
				 locate(resolver, item->space, frame->address).place);
	}
}

void resolver_visit(struct resolver *resolver, const struct session_item *item)
{
	const struct profile_config *config = &resolver->profile->config;
	const struct sample *sample = item->sample;

	resolver->steps.nr = 0;
	for (u32 i = sample->nr_branches; i--;) {
		const struct branch_entry *entry = &sample->branches[i];
		const struct branch_entry *before = entry_before(sample->branches,
								 sample->nr_branches, i);
		u64 start = before && sample->event->has_ranges ? before->to : 0;
		struct spot from;

		if (!entry_ends_range(entry))
			continue;
		from = locate(resolver, item->space, entry->from);
		vec_push(&resolver->steps,
			 { .range = range_to(resolver, item->space, start, &from),
			   .target = locate(resolver, item->space, entry->to).place,
			   .cycles = entry->cycles,
			   .type = entry->type,
			   .mispredicted = entry->mispred });
	}
	if (config->visit_chains)
		resolve_chain(resolver, item);
	config->visit_stack(config->visit_context,
			    &(struct resolved_stack){ sample, resolver->steps.v, resolver->steps.nr,
						      resolver->chain.v, resolver->chain.nr });
}

void resolver_free(struct resolver *resolver)
{
	vec_for_each(tables, &resolver->tables)
		event_tables_free(*tables);
	vec_free(&resolver->tables);
	hash_free(&resolver->contexts);
	vec_free(&resolver->steps);
	vec_free(&resolver->chain);
	call_chain_free(&resolver->call_chain);
}
