/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of a software recording. */
#ifndef BRPERF_SOFT_OUTPUT_EVENTS_H
#define BRPERF_SOFT_OUTPUT_EVENTS_H

#include "util/data/abi.h"
#include "util/record/sink.h"
#include "util/soft/estimate/evidence.h"

#define STACK_DEPTH 32
#define SOFT_MAX_EVENTS 8

struct soft_event {
	u32 type, config; /* of the generic event that it stands for */
	enum soft_counter counter;
};

/* False if the software engine cannot count it. */
bool soft_event_of(const struct event_spec *spec, struct soft_event *event);

/* What the request's events and filter mean without a PMU. The first event leads the rest. */
struct soft_events {
	size_t nr;
	enum soft_counter counters[SOFT_MAX_EVENTS];
	struct perf_event_attr attrs[SOFT_MAX_EVENTS];
	char names[SOFT_MAX_EVENTS][128];
	u64 ids[SOFT_MAX_EVENTS];
	bool has_stacks; /* or else each event has plain samples of its own */
	bool reads; /* :S */
	bool has_default_rate;
	u32 counter_width; /* 0 without -j counter */
	u32 types; /* a bit for each PERF_BR_* that is recorded */
	bool all_types, saves_type, has_cycles, has_flags;
};

static inline bool soft_events_pass(const struct soft_events *events, const struct range_edge *edge)
{
	return events->types >> edge->type & 1;
}

int soft_events_plan(struct soft_events *events, const struct record_request *request,
		     struct error *err);
struct sink *soft_events_open_sink(const struct soft_events *events,
				   const struct record_request *request, struct error *err);

#endif
