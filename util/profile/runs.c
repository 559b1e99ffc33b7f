// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/runs.h"

#include "util/profile/recordings.h"
#include "util/profile/resolve.h"

static enum run_sample_kind kind_of(const struct event *event)
{
	return event_is_clock(event)	  ? BY_CLOCK :
	       event_counts_cycles(event) ? BY_CYCLES :
					    BY_OTHER_EVENT;
}

/* Only the kind of event that tells time best is kept, and of that kind the first in a group. */
void runs_add_sample(struct resolver *resolver, const struct session_item *item)
{
	struct runs *runs = resolver->profile->config.runs;
	const struct sample *sample = item->sample;
	struct run_sample taken = { .weight = 1, .time = sample->time };

	for (u32 i = 0; i < sample->nr_periods; i++) {
		if (kind_of(sample->periods[i].event) > taken.kind) {
			taken.kind = kind_of(sample->periods[i].event);
			taken.weight = (double)sample->periods[i].period;
		}
	}
	if (taken.kind == BY_OTHER_EVENT && sample->event->origin != ORIGIN_HARDWARE)
		return;
	if (runs->samples.nr > runs->nr_placed) {
		if (taken.kind < vec_last(&runs->samples)->kind)
			return;
		if (taken.kind > vec_last(&runs->samples)->kind)
			runs->samples.nr = runs->nr_placed;
	}
	runs->samples_kernel |= sample->cpumode == PERF_RECORD_MISC_KERNEL;
	taken.place = recordings_place(resolver->profile->recordings,
				       space_find_in_mode(item->space, sample->cpumode, sample->ip),
				       sample->ip);
	vec_push(&runs->samples, taken);
}

static void add_counted_work(struct resolver *resolver, const struct map *const *maps,
			     struct run_totals *sum)
{
	vec_for_each(edge, &resolver->session->header->facts->edges) {
		const struct map *map = maps[edge->object];
		u64 end = fact_run_time_address(map, edge->end), length = edge->end - edge->start;
		struct place place = recordings_place(resolver->profile->recordings, map, end);
		const struct counted_work work = {
			.code = { place.binary,
				  length <= MIN(place.address, LONGEST_RANGE) ?
					  place.address - length :
					  NO_START,
				  place.address },
			.instructions = (double)edge->count * edge->instructions,
			.branches = (double)edge->count * edge->branches,
			.filtered_out = resolver_filters_out(resolver, map, end),
		};

		sum->instructions += work.instructions;
		sum->branches += work.branches;
		vec_push(&resolver->profile->config.runs->work, work);
	}
}

/* What the stacks tell of the whole recording, where they stand for all of it. */
static void add_costs(const struct resolver *resolver, struct run_totals *sum)
{
	vec_for_each(tables, &resolver->tables) {
		if (!*tables || !(*tables)->head.has_executions)
			continue;
		vec_for_each(tally, &(*tables)->costs) {
			sum->user_ns += tally->cost.ns;
			sum->cycles += tally->cost.cycles;
		}
	}
}

/* Gives @run the samples before @end. They tell its time, unless that was measured. */
static void add_run(struct runs *runs, struct run_totals run, u64 end, bool measured)
{
	double sums[BY_CLOCK + 1] = { 0 };

	run.first_sample = runs->nr_placed;
	for (; runs->nr_placed < runs->samples.nr; runs->nr_placed++, run.nr_samples++) {
		const struct run_sample *sample = &runs->samples.v[runs->nr_placed];

		if (end && sample->time >= end)
			break;
		sums[sample->kind] += sample->weight;
	}
	if (sums[BY_CYCLES] > 0)
		run.cycles = sums[BY_CYCLES];
	if (sums[BY_CLOCK] > 0 && !measured)
		run.user_ns = sums[BY_CLOCK];
	if (runs->samples_kernel) {
		run.user_ns += run.kernel_ns;
		run.kernel_ns = 0;
	}
	vec_push(&runs->list, run);
}

/* @whole is of the recording; @unfiltered tells that measured times are of what is shown. */
static void add_repeats(struct runs *runs, const struct fact_repeat *repeats, size_t nr,
			const struct run_totals *whole, bool unfiltered)
{
	for (size_t i = 0; i < nr; i++) {
		const struct fact_repeat *repeat = &repeats[i];
		bool measured = unfiltered && repeat->user_ns + repeat->kernel_ns;
		bool counted = whole->instructions > 0 && repeat->instructions;
		const struct run_totals run = {
			.user_ns = measured ? (double)repeat->user_ns : whole->user_ns / (double)nr,
			.kernel_ns = measured ? (double)repeat->kernel_ns : 0,
			.wall_ns = measured ? (double)repeat->wall_ns : 0,
			.cycles = whole->cycles / (double)nr,
			.instructions = counted ? (double)repeat->instructions :
						  whole->instructions / (double)nr,
			.branches = counted ? (double)repeat->branches :
					      whole->branches / (double)nr,
		};

		runs->has_odd_run |= repeat->flags & REPEAT_ENDED_OTHERWISE;
		add_run(runs, run, i + 1 < nr ? repeat[1].start_time : 0, measured);
	}
}

void runs_end_recording(struct resolver *resolver, const struct map *const *fact_maps)
{
	const struct header *header = resolver->session->header;
	const struct facts *facts = header->facts;
	bool unfiltered = !resolver->session->nr_filtered_out;
	struct runs *runs = resolver->profile->config.runs;
	struct run_totals whole = { 0 };
	struct fact_repeat only = { 0 };

	add_costs(resolver, &whole);
	if (facts && facts->exact && unfiltered)
		add_counted_work(resolver, fact_maps, &whole);
	if (facts)
		only = (struct fact_repeat){ .wall_ns = facts->wall_ns,
					     .user_ns = facts->user_ns,
					     .kernel_ns = facts->kernel_ns };
	runs->nr_recordings++;
	runs->cycles_per_ns = facts ? facts->cycles_per_ns : 0;
	add_repeats(runs, header->nr_repeats ? header->repeats : &only, header->nr_repeats ?: 1,
		    &whole, unfiltered);
}

void runs_free(struct runs *runs)
{
	vec_free(&runs->list);
	vec_free(&runs->samples);
	vec_free(&runs->work);
}
