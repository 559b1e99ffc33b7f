// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/profile.h"

#include "util/profile/event-tables.h"
#include "util/profile/place-sort.h"
#include "util/profile/recordings.h"

int binary_order(const struct binary *a, const struct binary *b)
{
	if (a == b)
		return 0;
	if (!a || !b)
		return a ? -1 : 1;
	return strcmp(binary_path(a), binary_path(b)) ?:
		       memcmp(binary_recorded_build_id(a), binary_recorded_build_id(b), sizeof(struct build_id)) ?:
		       COMPARE((uintptr_t)a, (uintptr_t)b);
}

int place_order(struct place a, struct place b)
{
	return binary_order(a.binary, b.binary) ?: COMPARE(a.address, b.address);
}

int range_order(const struct range_key *a, const struct range_key *b)
{
	return place_order(range_end(a), range_end(b)) ?: COMPARE(a->start, b->start);
}

int owner_order(const char *a_comm, const struct thread *a, const char *b_comm,
		const struct thread *b)
{
	int order = a_comm == b_comm ? 0 : strcmp(a_comm ?: "", b_comm ?: "");

	if (order || !a || !b || a == b)
		return order ?: COMPARE(!a, !b);
	return COMPARE(a->tid, b->tid) ?: strcmp(a->comm, b->comm);
}

int cost_tally_order(const struct cost_tally *a, const struct cost_tally *b)
{
	int order = range_order(&a->key.code, &b->key.code);

	order = order ?: owner_order(a->key.comm, a->key.thread, b->key.comm, b->key.thread);
	return order ?: COMPARE(a->key.cpu, b->key.cpu);
}

const struct symbol *place_symbol(struct place place)
{
	return place.binary ? binary_symbol_at(place.binary, place.address) : NULL;
}

bool place_line(struct place place, struct source_line *line)
{
	if (place.binary && binary_source_line(place.binary, place.address, line) && line->line)
		return true;
	*line = (struct source_line){ 0 };
	return false;
}

size_t place_frames(struct place place, struct source_frame frames[MAX_SOURCE_FRAMES])
{
	size_t nr = place.binary ? binary_source_frames(place.binary, place.address, frames) : 0;

	if (nr && frames[nr - 1].source.line)
		return nr;
	frames[0] = (struct source_frame){ 0 };
	return place_line(place, &frames[0].source);
}

bool place_own_line(struct place place, struct source_line *line)
{
	*line = (struct source_line){ 0 };
	return place.binary && binary_own_line(place.binary, place.address, line);
}

bool place_is_inlined(struct place place)
{
	struct source_line own, innermost;

	return place_own_line(place, &own) && place_line(place, &innermost) &&
	       (own.file != innermost.file || own.line != innermost.line);
}

static void prefetch_by_binary(struct place *places, size_t nr,
			       void (*prefetch)(struct binary *, const u64 *, size_t))
{
	u64_vec addresses = { 0 };

	sort_by_place(places, nr, sizeof(*places), leading_place, NULL);
	for (size_t i = 0; i < nr; i++) {
		vec_push(&addresses, places[i].address);
		if (i + 1 < nr && places[i + 1].binary == places[i].binary)
			continue;
		if (places[i].binary)
			prefetch(places[i].binary, addresses.v, addresses.nr);
		addresses.nr = 0;
	}
	vec_free(&addresses);
}

void places_prefetch_lines(struct place *places, size_t nr)
{
	prefetch_by_binary(places, nr, binary_prefetch_lines);
}

void places_prefetch_own_lines(struct place *places, size_t nr)
{
	prefetch_by_binary(places, nr, binary_prefetch_own_lines);
}

const char *binary_label(const struct binary *binary)
{
	return binary ? binary_name(binary) : "[unknown]";
}

const char *cycles_source_name(enum cycles_source source)
{
	static const char *const names[] = { "none", "measured", "estimated" };

	return names[source];
}

double misses_of(const struct profile_event *event, const struct pass_stats *stats)
{
	for (u32 i = 0; i < event->nr_counters; i++) {
		if (event->counters[i].kind == COUNTER_MISSES)
			return stats->counters[i];
	}
	return stats->mispredicts;
}

struct profile *profile_new(const struct profile_config *config)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->config = *config;
	if (config->costs && !config->ranges)
		profile->config.ranges = profile->config.without_edges = true;
	profile->recordings = xcalloc(1, sizeof(*profile->recordings));
	call_stacks_init(&profile->call_stacks);
	return profile;
}

void profile_finish(struct profile *profile)
{
	vec_for_each(event, &profile->events)
		event_tables_finish(container_of(*event, struct event_tables, head));
	if (profile->timer)
		event_tables_finish(container_of(profile->timer, struct event_tables, head));
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_for_each(event, &profile->events)
		event_tables_free(container_of(*event, struct event_tables, head));
	if (profile->timer)
		event_tables_free(container_of(profile->timer, struct event_tables, head));
	call_stacks_free(&profile->call_stacks);
	vec_free(&profile->events);
	hash_free(&profile->threads);
	notes_free(&profile->notes);
	recordings_free(profile->recordings);
	free(profile->recordings);
	free(profile);
}

bool event_is_clock(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* On a hybrid CPU the upper half of the config names the PMU. */
bool event_counts_cycles(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       (u32)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
}

const struct profile_event *profile_time(const struct profile *profile)
{
	if (profile->timer)
		return profile->timer;
	vec_for_each(event, &profile->events) {
		if ((*event)->samples &&
		    (event_is_clock((*event)->event) || event_counts_cycles((*event)->event)))
			return *event;
	}
	return NULL;
}

/* The elements, each seen as @item, whose @where is in [low, high) of @owner. */
#define SLICE(vec, where, owner, low, high, nr)                                       \
	({                                                                            \
		const struct place first_ = { (struct binary *)(owner), low };        \
		const struct place limit_ = { (struct binary *)(owner), high };       \
		size_t from_ = vec_bisect(vec, item, place_order(where, first_) < 0); \
		size_t to_ = vec_bisect(vec, item, place_order(where, limit_) < 0);   \
		*(nr) = to_ > from_ ? to_ - from_ : 0;                                \
		*(nr) ? &(vec)->v[from_] : NULL;                                      \
	})

const struct range *profile_ranges_in(const struct profile_event *event,
				      const struct binary *binary, u64 low, u64 high, size_t *nr)
{
	return SLICE(&event->ranges, range_end(&item->key), binary, low, high, nr);
}

const struct range *profile_unsampled_in(const struct profile_event *event,
					 const struct binary *binary, u64 low, u64 high, size_t *nr)
{
	return SLICE(&event->unsampled, range_end(&item->key), binary, low, high, nr);
}

const struct cost_tally *profile_costs_in(const struct profile_event *event,
					  const struct binary *binary, u64 low, u64 high,
					  size_t *nr)
{
	return SLICE(&event->costs, range_end(&item->key.code), binary, low, high, nr);
}

const struct edge *profile_edges_in(const struct profile_event *event, const struct binary *binary,
				    u64 low, u64 high, size_t *nr)
{
	return SLICE(&event->edges, item->key.from, binary, low, high, nr);
}

const struct hit *profile_hits_in(const struct profile_event *event, const struct binary *binary,
				  u64 low, u64 high, size_t *nr)
{
	return SLICE(&event->hits, item->key, binary, low, high, nr);
}

const struct cycle_bin *profile_bins_at(const struct profile_event *event, struct place end,
					size_t *nr)
{
	return SLICE(&event->bins, range_end(&item->key.range), end.binary, end.address,
		     end.address + 1, nr);
}

const struct entry_path *profile_paths_at(const struct profile_event *event, struct place end,
					  size_t *nr)
{
	return SLICE(&event->paths, range_end(&item->key.range), end.binary, end.address,
		     end.address + 1, nr);
}
