// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/event-tables.h"

#include "util/base/parallel.h"
#include "util/profile/branch-counter.h"
#include "util/profile/place-sort.h"

static void identify(struct event_tables *tables, const struct event *event)
{
	tables->samples_branches = event_counts_branches(event);
	tables->samples_time = event_is_clock(event) || event_counts_cycles(event);
	tables->own_counter = -1;
	for (u32 i = 0; i < event->nr_counters; i++) {
		if (event->counters[i] == event)
			tables->own_counter = (int)i;
	}
}

struct event_tables *event_tables_new(const struct event *event, const struct header *header)
{
	struct event_tables *tables = xcalloc(1, sizeof(*tables));

	tables->head.event = event;
	tables->head.header = header;
	identify(tables, event);
	return tables;
}

#define FOR_EACH_TABLE(action)  \
	action(ranges);         \
	action(edges);          \
	action(hits);           \
	action(bins);           \
	action(paths);          \
	action(stack_tallies);  \
	action(costs);          \
	action(sample_tallies); \
	action(branch_tallies)

void event_tables_free(struct event_tables *tables)
{
	if (!tables)
		return;
#define FREE_TABLE(name) (hash_free(&tables->name), vec_free(&tables->head.name))
	FOR_EACH_TABLE(FREE_TABLE);
	vec_free(&tables->head.timeline);
	vec_free(&tables->head.unsampled);
	free(tables);
}

void event_tables_add_range(struct event_tables *tables, const struct range *range)
{
	struct range *sum = hash_get(&tables->ranges, range->key);

	sum->filtered_out = range->filtered_out && (sum->filtered_out || !sum->stats.count);
	pass_stats_add(&sum->stats, &range->stats);
}

void event_tables_add_edge(struct event_tables *tables, const struct edge *edge)
{
	struct edge *sum = hash_get(&tables->edges, edge->key);

	sum->filtered_out = edge->filtered_out && (sum->filtered_out || !sum->count);
	sum->count += edge->count;
	sum->mispredicts += edge->mispredicts;
	/* The least known type, so that the order of adding does not matter. */
	if (edge->type && (!sum->type || edge->type < sum->type))
		sum->type = edge->type;
}

void event_tables_add_hit(struct event_tables *tables, const struct hit *hit)
{
	struct hit *sum = hash_get(&tables->hits, hit->key);

	sum->filtered_out = hit->filtered_out && (sum->filtered_out || !sum->samples);
	sum->samples += hit->samples;
	sum->period += hit->period;
}

void event_tables_add_path(struct event_tables *tables, const struct entry_path *path)
{
	struct entry_path *sum = hash_get(&tables->paths, path->key);

	sum->count += path->count;
	sum->timed += path->timed;
	sum->cycles += path->cycles;
}

void event_tables_add_stack(struct event_tables *tables, const struct stack_tally *tally)
{
	struct stack_tally *sum = hash_get(&tables->stack_tallies, tally->key);

	sum->samples += tally->samples;
	sum->period += tally->period;
}

void tallies_add(tally_table *tallies, const struct tally *tally)
{
	struct tally *sum = hash_get(tallies, tally->key);

	sum->filtered_out = tally->filtered_out && (sum->filtered_out || !sum->samples);
	sum->samples += tally->samples;
	sum->period += tally->period;
}

void costs_add(cost_table *costs, const struct cost_tally *tally)
{
	size_t nr = costs->nr;
	struct cost_tally *sum = hash_get(costs, tally->key);

	sum->filtered_out = tally->filtered_out && (sum->filtered_out || costs->nr > nr);
	cost_add(&sum->cost, &tally->cost);
	sum->mispredicts += tally->mispredicts;
}

int compare_cost_tallies(const void *left, const void *right)
{
	return cost_tally_order(left, right);
}

void event_tables_describe(struct event_tables *tables, struct notes *notes)
{
	struct profile_event *head = &tables->head;
	const struct event *event = head->event;

	head->modelled_mispredicts = event->origin != ORIGIN_HARDWARE;
	if (!event_has_stacks(head))
		return;
	head->nr_counters = MIN(event->nr_counters, PROFILE_MAX_COUNTERS);
	for (u32 i = 0; i < head->nr_counters; i++)
		branch_counter_describe(&head->counters[i], event->counters[i]);
	if (event->nr_counters > PROFILE_MAX_COUNTERS)
		notes_add(notes, "only the first %d branch counters of a group are summed",
			  PROFILE_MAX_COUNTERS);
}

/* Dithering rounds an estimate to 0 at times, which then is a value like any other. */
static void take_as_estimates(struct event_tables *tables)
{
	vec_for_each(range, &tables->ranges)
		range->stats.timed = range->stats.count;
	vec_for_each(path, &tables->paths)
		path->timed = path->count;
}

void event_tables_total(struct event_tables *tables)
{
	struct profile_event *head = &tables->head;

	vec_for_each(range, &tables->ranges)
		pass_stats_add(&head->total, &range->stats);
	vec_for_each(range, &head->unsampled)
		pass_stats_add(&head->total, &range->stats);
	if (head->total.cycles <= 0 && (head->total.count || head->total.run_cycles <= 0))
		return;
	head->time_source = head->time_source ?: TIME_FROM_STACKS;
	if (head->event->origin == ORIGIN_HARDWARE && !head->exact) {
		head->cycles_source = CYCLES_MEASURED;
		return;
	}
	head->cycles_source = CYCLES_ESTIMATED;
	head->total.timed = head->total.count;
	take_as_estimates(tables);
}

/* Where each of @more's counters goes in @head, which gains those that it lacks; or -1. */
static void match_counters(struct profile_event *head, const struct profile_event *more,
			   int *places, struct notes *notes)
{
	u32 nr_before = head->nr_counters;
	u64 taken = 0;

	for (u32 i = 0; i < more->nr_counters; i++) {
		u32 at = 0;

		while (at < head->nr_counters &&
		       (taken & BIT(at) ||
			!branch_counter_is_same(&head->counters[at], &more->counters[i])))
			at++;
		places[i] = at < PROFILE_MAX_COUNTERS ? (int)at : -1;
		if (places[i] < 0)
			continue;
		taken |= BIT(at);
		/* A sum is no truer than its least true part. */
		if (at == head->nr_counters ||
		    more->counters[i].event->origin > head->counters[at].event->origin)
			head->counters[at] = more->counters[i];
		head->nr_counters = MAX(head->nr_counters, at + 1);
	}
	if (event_has_stacks(head) && event_has_stacks(more) &&
	    (head->nr_counters != nr_before || more->nr_counters != nr_before))
		notes_add(
			notes,
			"not all stacks have the same branch counters, so those that some lack average too low");
}

static struct pass_stats move_counters(const struct pass_stats *stats, const int *places, u32 nr)
{
	struct pass_stats moved = *stats;

	memset(moved.counters, 0, sizeof(moved.counters));
	memset(moved.saturated, 0, sizeof(moved.saturated));
	for (u32 i = 0; i < nr; i++) {
		if (places[i] < 0)
			continue;
		moved.counters[places[i]] = stats->counters[i];
		moved.saturated[places[i]] = stats->saturated[i];
	}
	return moved;
}

static void merge_heads(struct profile_event *head, const struct profile_event *more,
			struct notes *notes)
{
	if (event_has_stacks(more) && !event_has_stacks(head)) {
		head->event = more->event;
		head->header = more->header;
		head->exact = more->exact;
		head->exact_tallies = more->exact_tallies;
		head->has_executions = more->has_executions;
	} else if (event_has_stacks(more)) {
		if (head->exact != more->exact)
			notes_add(notes,
				  "true counts are added to sampled ones, which they outweigh");
		head->exact &= more->exact;
		head->exact_tallies &= more->exact_tallies;
		head->has_executions &= more->has_executions;
	}
	head->mismatch = head->mismatch ?: more->mismatch;
	head->samples += more->samples;
	head->period += more->period;
	head->stacks += more->stacks;
	head->entries += more->entries;
	head->tallied_branches += more->tallied_branches;
	head->others.samples += more->others.samples;
	head->others.period += more->others.period;
	head->others.entries += more->others.entries;
	cost_add(&head->others.cost, &more->others.cost);
	head->time_source = MAX(head->time_source, more->time_source);
	head->run.lacks_facts |= more->run.lacks_facts;
	head->run.exact |= more->run.exact;
	head->run.is_known |= more->run.is_known;
	head->run.wall_ns += more->run.wall_ns;
	head->run.user_ns += more->run.user_ns;
	head->run.kernel_ns += more->run.kernel_ns;
	head->run.asleep_ns += more->run.asleep_ns;
	head->run.bursts += more->run.bursts;
	head->run.timer_samples += more->run.timer_samples;
	head->implausible += more->implausible;
	head->cycles_source = MAX(head->cycles_source, more->cycles_source);
	head->modelled_mispredicts |= more->modelled_mispredicts;
}

void event_tables_merge(struct event_tables *tables, struct event_tables *more, struct notes *notes)
{
	u32 nr_counters = more->head.nr_counters;
	int places[PROFILE_MAX_COUNTERS] = { 0 };
	struct pass_stats total;

	match_counters(&tables->head, &more->head, places, notes);
	merge_heads(&tables->head, &more->head, notes);
	total = move_counters(&more->head.total, places, nr_counters);
	pass_stats_add(&tables->head.total, &total);
	vec_for_each(range, &more->ranges) {
		range->stats = move_counters(&range->stats, places, nr_counters);
		event_tables_add_range(tables, range);
	}
	vec_for_each(range, &more->head.unsampled)
		vec_push(&tables->head.unsampled, *range);
	vec_for_each(tally, &more->costs)
		costs_add(&tables->costs, tally);
	vec_for_each(edge, &more->edges)
		event_tables_add_edge(tables, edge);
	vec_for_each(hit, &more->hits)
		event_tables_add_hit(tables, hit);
	vec_for_each(bin, &more->bins)
		hash_get(&tables->bins, bin->key)->count += bin->count;
	vec_for_each(path, &more->paths)
		event_tables_add_path(tables, path);
	vec_for_each(tally, &more->sample_tallies)
		tallies_add(&tables->sample_tallies, tally);
	vec_for_each(tally, &more->branch_tallies)
		tallies_add(&tables->branch_tallies, tally);
	vec_for_each(tally, &more->stack_tallies)
		event_tables_add_stack(tables, tally);
	vec_for_each(sample, &more->head.timeline)
		vec_push(&tables->head.timeline, *sample);
	event_tables_free(more);
}

/* Each of these takes the key for the entry that it begins. */
static int compare_ranges(const void *left, const void *right)
{
	return range_order(left, right);
}

static int compare_edges(const void *left, const void *right)
{
	const struct edge_key *a = left, *b = right;

	return place_order(a->from, b->from) ?: place_order(a->to, b->to);
}

static int compare_bins(const void *left, const void *right)
{
	const struct cycle_bin_key *a = left, *b = right;

	return range_order(&a->range, &b->range) ?: COMPARE(a->cycles, b->cycles);
}

static int compare_paths(const void *left, const void *right)
{
	const struct entry_path_key *a = left, *b = right;

	return range_order(&a->range, &b->range) ?: place_order(a->from, b->from);
}

static struct place end_of_range(const void *range)
{
	return range_end(range);
}

static void sort_ranges(void *context)
{
	struct profile_event *head = context;

	vec_sort_by_place(&head->ranges, end_of_range, compare_ranges);
}

static void sort_the_rest(void *context)
{
	struct profile_event *head = context;

	vec_sort_by_place(&head->unsampled, end_of_range, compare_ranges);
	vec_sort_by_place(&head->costs, end_of_range, compare_cost_tallies);
	vec_sort_by_place(&head->edges, leading_place, compare_edges);
	vec_sort_by_place(&head->hits, leading_place, NULL);
	vec_sort_by_place(&head->bins, end_of_range, compare_bins);
	vec_sort_by_place(&head->paths, end_of_range, compare_paths);
}

void event_tables_finish(struct event_tables *tables)
{
	struct profile_event *head = &tables->head;

	/* Estimates vary only by their dithering. */
	if (head->cycles_source != CYCLES_MEASURED) {
		hash_free(&tables->bins);
		pass_stats_forget_spread(&head->total);
		vec_for_each(range, &tables->ranges)
			pass_stats_forget_spread(&range->stats);
	}
#define MOVE_TABLE(name)                                          \
	({                                                        \
		head->name.v = tables->name.v;                    \
		head->name.nr = head->name.cap = tables->name.nr; \
		tables->name.v = NULL;                            \
		hash_free(&tables->name);                         \
	})
	FOR_EACH_TABLE(MOVE_TABLE);
	parallel_pair(sort_ranges, sort_the_rest, head);
}
