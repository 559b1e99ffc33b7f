// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/sums.h"

#include "util/base/parallel.h"
#include "util/profile/counter.h"
#include "util/profile/place-sort.h"

struct sums *sums_new(const struct event *event, const struct header *header)
{
	struct sums *sums = xcalloc(1, sizeof(*sums));

	sums->head.event = event;
	sums->head.header = header;
	return sums;
}

#define FOR_EACH_TABLE(action)  \
	action(ranges);         \
	action(edges);          \
	action(hits);           \
	action(bins);           \
	action(paths);          \
	action(sample_tallies); \
	action(branch_tallies)

void sums_free(struct sums *sums)
{
	if (!sums)
		return;
#define FREE_TABLE(name) (hash_free(&sums->name), vec_free(&sums->head.name))
	FOR_EACH_TABLE(FREE_TABLE);
	free(sums);
}

void sums_add_range(struct sums *sums, const struct range *range)
{
	struct range *sum = hash_get(&sums->ranges, range->key);

	sum->filtered_out = range->filtered_out && (sum->filtered_out || !sum->stats.count);
	stats_add(&sum->stats, &range->stats);
}

void sums_add_edge(struct sums *sums, const struct edge *edge)
{
	struct edge *sum = hash_get(&sums->edges, edge->key);

	sum->filtered_out = edge->filtered_out && (sum->filtered_out || !sum->count);
	sum->count += edge->count;
	sum->mispredicts += edge->mispredicts;
	/* The least known type, so that the order of adding does not matter. */
	if (edge->type && (!sum->type || edge->type < sum->type))
		sum->type = edge->type;
}

void sums_add_hit(struct sums *sums, const struct hit *hit)
{
	struct hit *sum = hash_get(&sums->hits, hit->key);

	sum->filtered_out = hit->filtered_out && (sum->filtered_out || !sum->samples);
	sum->samples += hit->samples;
	sum->period += hit->period;
}

void sums_add_path(struct sums *sums, const struct entry_path *path)
{
	struct entry_path *sum = hash_get(&sums->paths, path->key);

	sum->count += path->count;
	sum->timed += path->timed;
	sum->cycles += path->cycles;
}

void tallies_add(tally_table *tallies, const struct tally *tally)
{
	struct tally *sum = hash_get(tallies, tally->key);

	sum->filtered_out = tally->filtered_out && (sum->filtered_out || !sum->samples);
	sum->samples += tally->samples;
	sum->period += tally->period;
}

void sums_describe(struct sums *sums, struct notes *notes)
{
	struct profile_event *head = &sums->head;
	const struct event *event = head->event;

	head->modelled_mispredicts = event->origin != ORIGIN_HARDWARE;
	if (!event_has_stacks(head))
		return;
	head->nr_counters = MIN(event->nr_counters, PROFILE_MAX_COUNTERS);
	for (u32 i = 0; i < head->nr_counters; i++)
		counter_describe(&head->counters[i], event->counters[i]);
	if (event->nr_counters > PROFILE_MAX_COUNTERS)
		notes_add(notes, "only the first %d branch counters of a group are summed",
			  PROFILE_MAX_COUNTERS);
}

/* Dithering rounds an estimate to 0 at times, which then is a value like any other. */
static void take_as_estimates(struct sums *sums)
{
	vec_for_each(range, &sums->ranges)
		range->stats.timed = range->stats.count;
	vec_for_each(path, &sums->paths)
		path->timed = path->count;
}

void sums_total(struct sums *sums)
{
	struct profile_event *head = &sums->head;

	vec_for_each(range, &sums->ranges)
		stats_add(&head->total, &range->stats);
	if (head->total.cycles <= 0)
		return;
	if (head->event->origin == ORIGIN_HARDWARE && !head->exact) {
		head->cycles_source = CYCLES_MEASURED;
		return;
	}
	head->cycles_source = CYCLES_ESTIMATED;
	head->total.timed = head->total.count;
	take_as_estimates(sums);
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
			!counter_is_same(&head->counters[at], &more->counters[i])))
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

static struct stats move_counters(const struct stats *stats, const int *places, u32 nr)
{
	struct stats moved = *stats;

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
	} else if (event_has_stacks(more)) {
		if (head->exact != more->exact)
			notes_add(notes,
				  "true counts are added to sampled ones, which they outweigh");
		head->exact &= more->exact;
		head->exact_tallies &= more->exact_tallies;
	}
	head->samples += more->samples;
	head->period += more->period;
	head->stacks += more->stacks;
	head->entries += more->entries;
	head->tallied_branches += more->tallied_branches;
	head->others.samples += more->others.samples;
	head->others.period += more->others.period;
	head->others.entries += more->others.entries;
	head->implausible += more->implausible;
	head->cycles_source = MAX(head->cycles_source, more->cycles_source);
	head->modelled_mispredicts |= more->modelled_mispredicts;
}

void sums_merge(struct sums *sums, struct sums *more, struct notes *notes)
{
	u32 nr_counters = more->head.nr_counters;
	int places[PROFILE_MAX_COUNTERS] = { 0 };
	struct stats total;

	match_counters(&sums->head, &more->head, places, notes);
	merge_heads(&sums->head, &more->head, notes);
	total = move_counters(&more->head.total, places, nr_counters);
	stats_add(&sums->head.total, &total);
	vec_for_each(range, &more->ranges) {
		range->stats = move_counters(&range->stats, places, nr_counters);
		sums_add_range(sums, range);
	}
	vec_for_each(edge, &more->edges)
		sums_add_edge(sums, edge);
	vec_for_each(hit, &more->hits)
		sums_add_hit(sums, hit);
	vec_for_each(bin, &more->bins)
		hash_get(&sums->bins, bin->key)->count += bin->count;
	vec_for_each(path, &more->paths)
		sums_add_path(sums, path);
	vec_for_each(tally, &more->sample_tallies)
		tallies_add(&sums->sample_tallies, tally);
	vec_for_each(tally, &more->branch_tallies)
		tallies_add(&sums->branch_tallies, tally);
	sums_free(more);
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

enum { SORT_RANGES, SORT_THE_REST, NR_SORTS };

static void sort_tables(void *context, size_t item, unsigned int worker)
{
	struct profile_event *head = context;

	if (item == SORT_RANGES) {
		vec_sort_by_place(&head->ranges, end_of_range, compare_ranges);
		return;
	}
	vec_sort_by_place(&head->edges, leading_place, compare_edges);
	vec_sort_by_place(&head->hits, leading_place, NULL);
	vec_sort_by_place(&head->bins, end_of_range, compare_bins);
	vec_sort_by_place(&head->paths, end_of_range, compare_paths);
}

void sums_finish(struct sums *sums)
{
	struct profile_event *head = &sums->head;

	/* Estimates vary only by their dithering. */
	if (head->cycles_source != CYCLES_MEASURED) {
		hash_free(&sums->bins);
		stats_forget_spread(&head->total);
		vec_for_each(range, &sums->ranges)
			stats_forget_spread(&range->stats);
	}
#define MOVE_TABLE(name)                                        \
	({                                                      \
		head->name.v = sums->name.v;                    \
		head->name.nr = head->name.cap = sums->name.nr; \
		sums->name.v = NULL;                            \
		hash_free(&sums->name);                         \
	})
	FOR_EACH_TABLE(MOVE_TABLE);
	parallel_for(NR_SORTS, sort_tables, head);
}
