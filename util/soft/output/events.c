// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/output/events.h"

#include <stdio.h>
#include <time.h>

#include "util/base/text.h"
#include "util/data/header.h"
#include "util/record/vendor.h"

/* Above perf's 4,000, since time in the kernel and short bursts bring fewer. */
#define DEFAULT_STACKS_PER_SECOND 4500
#define WIDEST_COUNTER 16
#define L1D_ACCESS(operation) ((operation) << 8)

static const struct {
	const char *name; /* for those that only a PMU would define */
	struct soft_event event;
} known_events[] = {
	{ NULL, { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, SOFT_BRANCHES } },
	{ NULL, { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, SOFT_MISSES } },
	{ NULL, { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, SOFT_INSTRUCTIONS } },
	{ NULL, { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, SOFT_CYCLES } },
	{ TAKEN_BRANCHES, { PERF_TYPE_RAW, FACTS_TAKEN_BRANCHES, SOFT_TAKEN_BRANCHES } },
	{ "mem-loads", { PERF_TYPE_HW_CACHE, L1D_ACCESS(0), SOFT_LOADS } },
	{ "mem-stores", { PERF_TYPE_HW_CACHE, L1D_ACCESS(1), SOFT_STORES } },
};

static const struct {
	u64 filter;
	u32 types;
} filters[] = {
	{ PERF_SAMPLE_BRANCH_ANY, UINT32_MAX },
	{ PERF_SAMPLE_BRANCH_ANY_CALL, BIT(PERF_BR_CALL) | BIT(PERF_BR_IND_CALL) },
	{ PERF_SAMPLE_BRANCH_ANY_RETURN, BIT(PERF_BR_RET) },
	{ PERF_SAMPLE_BRANCH_CALL, BIT(PERF_BR_CALL) },
	{ PERF_SAMPLE_BRANCH_IND_CALL, BIT(PERF_BR_IND_CALL) },
	{ PERF_SAMPLE_BRANCH_IND_JUMP, BIT(PERF_BR_IND) },
	{ PERF_SAMPLE_BRANCH_COND, BIT(PERF_BR_COND) },
	{ PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_SAMPLE_BRANCH_COUNTERS |
		  PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS |
		  PERF_SAMPLE_BRANCH_PRIV_SAVE,
	  0 },
};

static int plan_filter(struct soft_events *events, u64 filter, struct error *err)
{
	u64 unknown = filter;
	char *words;

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (filter & filters[i].filter)
			events->types |= filters[i].types;
		unknown &= ~filters[i].filter;
	}
	if (unknown & PERF_SAMPLE_BRANCH_PLM_ALL)
		return error_set(
			err,
			"the software engine cannot see into the kernel: leave out -j k and hv");
	if (unknown) {
		words = branch_filter_text(unknown);
		error_format(
			err,
			"the software engine has no -j %s; it takes any, any_call, any_ret, call, ind_call, ind_jmp, cond, u, save_type and counter",
			words);
		free(words);
		return -1;
	}
	events->types = events->types ?: UINT32_MAX;
	events->all_types = events->types == UINT32_MAX;
	events->saves_type = filter & PERF_SAMPLE_BRANCH_TYPE_SAVE;
	events->has_cycles = events->all_types && !(filter & PERF_SAMPLE_BRANCH_NO_CYCLES);
	events->has_flags = !(filter & PERF_SAMPLE_BRANCH_NO_FLAGS);
	return 0;
}

bool soft_event_of(const struct event_spec *spec, struct soft_event *event)
{
	const char *base = vendor_event_is_taken_branches(spec) ? TAKEN_BRANCHES : spec->base;

	for (size_t i = 0; i < ARRAY_SIZE(known_events); i++) {
		const char *name = known_events[i].name;

		*event = known_events[i].event;
		if (spec->kind == EVENT_GENERIC ?
			    spec->type == event->type && spec->config == event->config :
			    name && !strcmp(name, base))
			return true;
	}
	return false;
}

static int identify(struct soft_events *events, size_t index, const struct event_spec *spec,
		    struct error *err)
{
	struct soft_event event;

	if (!soft_event_of(spec, &event))
		return error_set(
			err,
			"the software engine cannot count %s; it has branch-instructions, taken-branches, branch-misses (a model), instructions, mem-loads, mem-stores and cycles",
			spec->name);
	events->counters[index] = event.counter;
	events->attrs[index].type = event.type;
	events->attrs[index].config = event.config;
	snprintf(events->names[index], sizeof(events->names[index]), "%.100s%s", spec->name,
		 event.counter == SOFT_MISSES ? FACTS_MODEL_SUFFIX : FACTS_SOFT_SUFFIX);
	return 0;
}

static void fill_attr(struct soft_events *events, size_t index,
		      const struct record_request *request)
{
	const struct event_spec *spec = &request->events.v[index];
	struct perf_event_attr *attr = &events->attrs[index];
	u64 period = spec->period ?: request->user_period ? request->period : 0;

	attr->size = sizeof(*attr);
	attr->sample_type = SOFT_SAMPLE_FIELDS | (request->call_graph ? PERF_SAMPLE_CALLCHAIN : 0) |
			    (events->has_stacks ? PERF_SAMPLE_BRANCH_STACK : 0) |
			    (events->reads ? PERF_SAMPLE_READ : 0);
	attr->read_format = PERF_FORMAT_ID | (events->reads ? PERF_FORMAT_GROUP : 0);
	if (events->has_stacks)
		attr->branch_sample_type = request->branch_sample_type | PERF_SAMPLE_BRANCH_USER;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->precise_ip = spec->modifiers.precise;
	events->ids[index] = index + 1;
	if (index) {
		attr->freq = !events->reads && events->attrs[0].freq;
		attr->sample_period = events->reads ? 0 : events->attrs[0].sample_period;
		return;
	}
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->freq = !period;
	events->has_default_rate = !period && !spec->freq && !request->user_freq;
	attr->sample_period = period			 ?:
				      spec->freq	 ?:
				      request->user_freq ? request->freq :
							   DEFAULT_STACKS_PER_SECOND;
}

int soft_events_plan(struct soft_events *events, const struct record_request *request,
		     struct error *err)
{
	*events = (struct soft_events){ .nr = request->events.nr };
	if (plan_filter(events, request->branch_sample_type, err) < 0)
		return -1;
	if (!events->nr || events->nr > SOFT_MAX_EVENTS)
		return error_set(err, "the software engine takes 1 to %d events", SOFT_MAX_EVENTS);
	/* Members have no samples of their own, so without the reads they would seem idle. */
	events->has_stacks = request->branch_sample_type || request->events.v[0].branch_type;
	events->reads = events->has_stacks &&
			(request->events.v[0].modifiers.sample_read || events->nr > 1);
	if (request->branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS)
		events->counter_width = MIN(64 / events->nr, WIDEST_COUNTER);

	for (size_t i = 0; i < events->nr; i++) {
		const struct event_spec *spec = &request->events.v[i];

		if (identify(events, i, spec, err) < 0)
			return -1;
		if (spec->leader && events->has_stacks)
			return error_set(
				err,
				"the software engine records one group: write the events as -e '{a,b}:S'");
		if (spec->modifiers.kernel && !spec->modifiers.user)
			return error_set(
				err,
				"the software engine cannot see into the kernel: leave out the :k of %s",
				spec->name);
		fill_attr(events, i, request);
	}
	return 0;
}

struct sink *soft_events_open_sink(const struct soft_events *events,
				   const struct record_request *request, struct error *err)
{
	struct sink_event described[SOFT_MAX_EVENTS];
	const struct sink_config config = {
		.request = request,
		.events = described,
		.nr_events = events->nr,
		.branches = STACK_DEPTH,
		.branch_counter_nr = events->counter_width ? events->nr : 0,
		.branch_counter_width = events->counter_width,
	};

	for (size_t i = 0; i < events->nr; i++) {
		described[i] = (struct sink_event){
			.name = events->names[i],
			.attr = &events->attrs[i],
			.ids = &events->ids[i],
			.nr_ids = 1,
			.leader = request->events.v[i].leader,
			.group_name = request->events.v[i].group_name,
		};
	}
	return sink_open(&config, err);
}
