// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stat/recording.h"

#include "util/data/facts.h"

#define L1D_STORES 0x100

struct sums {
	VEC(double) periods; /* by event->index */
	double timer_ns;
	u64 first_time, last_time;
};

static void add_sample(struct sums *sums, const struct sample *sample)
{
	if (sample->time) {
		sums->first_time = MIN(sums->first_time ?: sample->time, sample->time);
		sums->last_time = MAX(sums->last_time, sample->time);
	}
	if (sample->event->is_timer) {
		sums->timer_ns += (double)sample->period;
		return;
	}
	for (u32 i = 0; i < sample->nr_periods; i++) {
		u32 index = sample->periods[i].event->index;

		if (index >= sums->periods.nr)
			vec_extend(&sums->periods, index + 1 - sums->periods.nr);
		sums->periods.v[index] += (double)sample->periods[i].period;
	}
}

static void add_count(struct counts *counts, const char *name, u32 type, u64 config, double value,
		      enum count_source source)
{
	vec_for_each(count, &counts->list) {
		if (source != SOURCE_SAMPLED && count->type == type && count->config == config)
			return;
	}
	count_set(counts_add(counts, name, type, config), value, source);
}

static void add_estimates(struct counts *counts, const struct facts *facts, double timer_ns)
{
	double cycles = 0, instructions = 0;

	vec_for_each(block, &facts->blocks) {
		cycles += block->executions * block->cycles;
		instructions += block->executions * block->instructions;
	}
	timer_ns = timer_ns ?: (double)facts->timer_samples * (double)facts->timer_period_ns;
	add_count(counts, "task-clock:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, timer_ns,
		  SOURCE_SAMPLED);
	add_count(counts, "cycles:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, cycles,
		  SOURCE_ESTIMATED);
	if (!facts->exact)
		add_count(counts, "instructions:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS,
			  instructions, SOURCE_ESTIMATED);
}

static void add_exact(struct counts *counts, const struct facts *facts)
{
	enum count_source source = facts->mismatch ? SOURCE_INCOMPLETE : SOURCE_EXACT;
	double instructions = 0, branches = 0, misses = 0, loads = 0, stores = 0;

	vec_for_each(edge, &facts->edges) {
		instructions += (double)edge->count * edge->instructions;
		branches += (double)edge->count * edge->branches;
		loads += (double)edge->count * edge->loads;
		stores += (double)edge->count * edge->stores;
		misses += edge->misses;
	}
	add_count(counts, "instructions:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS,
		  instructions, source);
	add_count(counts, "branches:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		  branches, source);
	add_count(counts, "branch-misses:u", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES,
		  misses, SOURCE_MODELLED);
	add_count(counts, "mem-loads:u", PERF_TYPE_HW_CACHE, 0, loads, source);
	add_count(counts, "mem-stores:u", PERF_TYPE_HW_CACHE, L1D_STORES, stores, source);
}

static void add_event(struct counts *counts, const struct event *event, double period)
{
	static const enum count_source sources[] = { [ORIGIN_HARDWARE] = SOURCE_SAMPLED,
						     [ORIGIN_SOFTWARE] = SOURCE_ESTIMATED,
						     [ORIGIN_MODEL] = SOURCE_MODELLED };
	const struct perf_event_attr *attr = &event->attr;
	const char *name = event->name;

	if (event->is_timer ||
	    (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY))
		return;
	if (event->origin != ORIGIN_HARDWARE)
		name = arena_printf(&counts->arena, "%.*s:u", (int)strcspn(name, ":["), name);
	add_count(counts, name, attr->type, attr->config, period, sources[event->origin]);
}

int stat_recording(struct session *session, struct counts *counts, struct error *err)
{
	const struct header *header;
	struct session_item item;
	struct sums sums = { 0 };
	int ret;

	session->hidden_samples = true;
	while ((ret = session_next(session, &item, err)) > 0)
		add_sample(&sums, item.sample);
	header = session->header;
	if (header->facts)
		add_estimates(counts, header->facts, sums.timer_ns);
	if (header->facts && header->facts->exact)
		add_exact(counts, header->facts);
	for (size_t i = 0; i < header->events.nr; i++)
		add_event(counts, header->events.v[i], i < sums.periods.nr ? sums.periods.v[i] : 0);
	/* The samples of --exact span two runs, and those of a region more than that. */
	if (sums.last_time > sums.first_time &&
	    !(header->facts && (header->facts->exact || header->facts->region)))
		mean_add(&counts->elapsed_ns, (double)(sums.last_time - sums.first_time));
	vec_free(&sums.periods);
	return ret;
}
