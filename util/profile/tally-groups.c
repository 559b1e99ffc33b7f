// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/tally-groups.h"

#include "util/base/compare.h"
#include "util/base/intern.h"

#define ROUND_TALLIES 32

/* What puts a tally in its group. */
struct group_key {
	struct {
		u64 addresses[2]; /* by at_source, where there is no symbol */
		u64 values[MAX_SORT_KEYS]; /* those past the last axis are left out */
	} hashed;
	const struct symbol *symbols[2];
};

struct text_of_place {
	struct place key;
	const char *text;
};

struct grouper {
	const struct tally_grouping *request;
	struct arena *arena;
	tally_group_vec *found;
	u64 *totals;
	struct hash groups; /* the hashed part of a group_key, and then a pointer to the group */
	HASH(struct text_of_place) labels, lines;
	struct strings strings;
	/* Of the latest tally. The next one is often at the same places. */
	const struct tally_key *latest;
	struct group_key latest_key;
	size_t key_size, entry_size; /* in @groups */
};

static struct place axis_place(const struct tally_axis *axis, const struct tally_key *tally)
{
	return axis->at_source ? tally->from : tally->to;
}

/* Binaries and lines that read the same are the same, as in perf. */
static const char *text_of(struct grouper *grouper, const struct tally_axis *axis,
			   const struct tally_key *tally)
{
	struct place place = axis_place(axis, tally);
	struct text_of_place *known = axis->subject == KEY_LINE ?
					      hash_get(&grouper->lines, place) :
					      hash_get(&grouper->labels, { place.binary, 0 });

	if (!known->text) {
		struct out text = { 0 };

		grouper->request->print_axis(grouper->request->context,
					     axis - grouper->request->axes, tally, &text);
		known->text = strings_intern(&grouper->strings, out_string(&text));
		out_free(&text);
	}
	return known->text;
}

static u64 value_of(struct grouper *grouper, const struct tally_axis *axis,
		    const struct tally_key *tally)
{
	struct place place = axis_place(axis, tally);
	const struct symbol *symbol;

	switch (axis->subject) {
	case KEY_COMM:
		return (uintptr_t)tally->comm;
	case KEY_THREAD:
		return tally->thread ? tally->thread->tid : NO_PID;
	case KEY_CPU:
		return tally->cpu;
	case KEY_SYMBOL:
		symbol = grouper->latest_key.symbols[axis->at_source] = place_symbol(place);
		grouper->latest_key.hashed.addresses[axis->at_source] = symbol ? 0 : place.address;
		return symbol ? (uintptr_t)symbol : (uintptr_t)place.binary;
	case KEY_MISPREDICT:
		return tally->prediction;
	case KEY_CYCLES:
		return tally->cycles;
	default:
		return (uintptr_t)text_of(grouper, axis, tally);
	}
}

int tally_order(const struct tally_key *a, const struct tally_key *b)
{
	int order = owner_order(a->comm, a->thread, b->comm, b->thread);

	order = order ?: COMPARE(a->cpu, b->cpu);
	order = order ?: place_order(a->from, b->from);
	order = order ?: place_order(a->to, b->to);
	order = order ?: COMPARE(a->cycles, b->cycles);
	order = order ?: COMPARE(a->prediction, b->prediction);
	order = order ?: COMPARE(a->members, b->members);
	return order ?: COMPARE(a->cpumode, b->cpumode);
}

/* True only where that is plain without a lookup. */
static bool has_same_value(const struct tally_axis *axis, const struct tally_key *latest,
			   const struct tally_key *tally)
{
	struct place place = axis_place(axis, tally);

	if (!latest || axis_place(axis, latest).binary != place.binary)
		return false;
	return axis->subject == KEY_BINARY ||
	       (axis->subject == KEY_SYMBOL && axis_place(axis, latest).address == place.address);
}

static const struct group_key *key_of(struct grouper *grouper, const struct tally *tally)
{
	const struct tally_grouping *request = grouper->request;

	for (size_t i = 0; i < request->nr_axes; i++) {
		if (!has_same_value(&request->axes[i], grouper->latest, &tally->key))
			grouper->latest_key.hashed.values[i] = value_of(grouper, &request->axes[i],
									&tally->key);
	}
	grouper->latest = &tally->key;
	return &grouper->latest_key;
}

static struct tally_group *group_of(struct grouper *grouper, const struct tally *tally,
				    const struct group_key *key)
{
	char *entry = hash_get_raw(&grouper->groups, &key->hashed, grouper->key_size,
				   grouper->entry_size);
	struct tally_group **group = (void *)(entry + grouper->key_size);

	if (!*group) {
		*group = arena_alloc(grouper->arena,
				     sizeof(**group) + grouper->request->nr_events *
							       sizeof(struct tally_sum));
		(*group)->hottest = tally->key;
		memcpy((*group)->symbols, key->symbols, sizeof(key->symbols));
		vec_push(grouper->found, *group);
	}
	return *group;
}

static void prefer_if_hotter(struct tally_group *group, const struct tally *tally)
{
	if (tally->period > group->hottest_period ||
	    (tally->period == group->hottest_period &&
	     tally_order(&tally->key, &group->hottest) < 0)) {
		group->hottest = tally->key;
		group->hottest_period = tally->period;
	}
}

/* Tallies, and the neighbouring events of the request that they may count for. */
struct batch {
	const struct tally *tallies;
	size_t nr;
	size_t first_event, end_event;
};

static struct batch batch_from(const struct tally_grouping *request, size_t first_event)
{
	const struct profile_event *first = request->events[first_event];
	struct batch batch = { first->sample_tallies.v, first->sample_tallies.nr, first_event,
			       first_event + 1 };

	if (!request->branches)
		return batch;
	while (batch.end_event < request->nr_events &&
	       request->events[batch.end_event]->event->leader == first->event->leader)
		batch.end_event++;
	vec_for_each(event, &request->profile->events) {
		if ((*event)->event == first->event->leader) {
			batch.tallies = (*event)->branch_tallies.v;
			batch.nr = (*event)->branch_tallies.nr;
		}
	}
	return batch;
}

static void prefetch_lines(const struct batch *batch, const struct tally_axis *axis)
{
	struct place *places = xcalloc(batch->nr + 1, sizeof(*places));

	for (size_t i = 0; i < batch->nr; i++)
		places[i] = axis_place(axis, &batch->tallies[i].key);
	places_prefetch_lines(places, batch->nr);
	free(places);
}

static bool has_name(struct place place)
{
	return place.binary && binary_named_symbol_at(place.binary, place.address);
}

static bool is_unresolved(const struct tally *tally, bool branches)
{
	return !has_name(tally->key.to) || (branches && !has_name(tally->key.from));
}

static void add_tally(struct grouper *grouper, const struct batch *batch, const struct tally *tally,
		      const struct group_key *key)
{
	const struct tally_grouping *request = grouper->request;
	struct tally_group *group = NULL;

	if (request->hide_unresolved && is_unresolved(tally, request->branches))
		return;
	for (size_t i = batch->first_event; i < batch->end_event; i++) {
		if (request->branches &&
		    !(tally->key.members & member_bit(request->events[i]->event)))
			continue;
		if (!tally->filtered_out || !request->relative)
			grouper->totals[i] += tally->period;
		if (tally->filtered_out)
			continue;
		group = group ?: group_of(grouper, tally, key);
		group->sums[i].samples += tally->samples;
		group->sums[i].period += tally->period;
	}
	if (group)
		prefer_if_hotter(group, tally);
}

/* A stage at a time, so that the lookups' waits for memory overlap. */
static void add_round(struct grouper *grouper, const struct batch *batch, size_t first)
{
	const struct tally *tallies = batch->tallies + first;
	size_t nr = MIN(batch->nr - first, ROUND_TALLIES);
	struct group_key keys[ROUND_TALLIES];

	for (size_t i = 0; i < nr; i++) {
		/* One that is filtered out needs no key, and so no symbols. */
		keys[i] = tallies[i].filtered_out ? grouper->latest_key :
						    *key_of(grouper, &tallies[i]);
		hash_prefetch_raw(&grouper->groups, &keys[i].hashed, grouper->key_size,
				  grouper->entry_size, false);
	}
	for (size_t i = 0; i < nr; i++)
		add_tally(grouper, batch, &tallies[i], &keys[i]);
}

static void add_batch(struct grouper *grouper, const struct batch *batch)
{
	const struct tally_grouping *request = grouper->request;

	for (size_t i = 0; i < request->nr_axes; i++) {
		if (request->axes[i].subject == KEY_LINE)
			prefetch_lines(batch, &request->axes[i]);
	}
	hash_reserve_raw(&grouper->groups, batch->nr, grouper->key_size, grouper->entry_size);
	for (size_t first = 0; first < batch->nr; first += ROUND_TALLIES)
		add_round(grouper, batch, first);
}

void group_tallies(const struct tally_grouping *request, struct arena *arena,
		   tally_group_vec *groups, u64 *totals)
{
	size_t key_size = offsetof(struct group_key, hashed.values) +
			  request->nr_axes * sizeof(u64);
	struct grouper grouper = { .request = request,
				   .arena = arena,
				   .found = groups,
				   .totals = totals,
				   .key_size = key_size,
				   .entry_size = key_size + sizeof(struct tally_group *) };

	for (size_t i = 0;
	     i < request->nr_events && !request->relative && !request->profile->config.tally_cycles;
	     i++) {
		const struct profile_event *event = request->events[i];

		totals[i] = request->branches ? event->others.entries : event->others.period;
	}
	for (size_t first = 0; first < request->nr_events;) {
		struct batch batch = batch_from(request, first);

		add_batch(&grouper, &batch);
		first = batch.end_event;
	}
	hash_free_raw(&grouper.groups);
	hash_free(&grouper.labels);
	hash_free(&grouper.lines);
	strings_free(&grouper.strings);
}
