// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/header.h"

#include <time.h>

#include "util/base/text.h"
#include "util/data/layout.h"

#define DEFAULT_COUNTER_WIDTH 2 /* what every CPU with branch counters has */
#define NR_LETTERS (26 * 11)

const struct perf_event_attr timer_event_attr = {
	.type = PERF_TYPE_SOFTWARE,
	.size = sizeof(struct perf_event_attr),
	.config = PERF_COUNT_SW_CPU_CLOCK,
	.sample_period = 1000, /* nominal, as each sample has its own */
	.freq = 1,
	.sample_type = SOFT_SAMPLE_FIELDS | PERF_SAMPLE_CALLCHAIN,
	.exclude_kernel = 1,
	.exclude_hv = 1,
	.sample_id_all = 1,
	.use_clockid = 1,
	.clockid = CLOCK_MONOTONIC,
};

struct event *header_add_event(struct header *header, const struct perf_event_attr *attr,
			       const char *name)
{
	struct event *event = arena_alloc(&header->arena, sizeof(*event));

	event->attr = *attr;
	event->name = name ? arena_strdup(&header->arena, name) : NULL;
	event->leader = event;
	event->index = header->events.nr;
	vec_push(&header->events, event);
	return event;
}

void header_add_id(struct header *header, struct event *event, u64 id)
{
	vec_push(&event->ids, id);
	hash_get(&header->ids, id)->event = event;
}

struct recorded_pmu *header_pmu(struct header *header, const char *name)
{
	vec_for_each(pmu, &header->pmus) {
		if (!strcmp(pmu->name, name))
			return pmu;
	}
	vec_add(&header->pmus)->name = arena_strdup(&header->arena, name);
	return vec_last(&header->pmus);
}

void header_add_pmu_cap(struct header *header, const char *pmu, const char *name, const char *value)
{
	struct recorded_pmu *owner = header_pmu(header, pmu);

	vec_push(&owner->caps,
		 { arena_strdup(&header->arena, name), arena_strdup(&header->arena, value) });
}

void header_add_build_id(struct header *header, const char *path, u8 cpumode, const u8 *bytes,
			 size_t size)
{
	struct recorded_build_id *id = vec_add(&header->build_ids);

	id->path = arena_strdup(&header->arena, path);
	id->cpumode = cpumode;
	id->size = MIN(size, sizeof(id->bytes));
	memcpy(id->bytes, bytes, id->size);
}

void header_set_feature(struct header *header, unsigned int bit, const void *data, size_t size)
{
	header->features[bit] = (struct raw_feature){
		.data = size ? arena_memdup(&header->arena, data, size) : NULL,
		.size = size,
		.present = true,
	};
}

bool event_is_ours(const struct header *header, const struct event *event)
{
	return event->origin != ORIGIN_HARDWARE || starts_with(header->version ?: "", "brperf");
}

void header_free(struct header *header)
{
	vec_for_each(event, &header->events)
		vec_free(&(*event)->ids);
	vec_for_each(pmu, &header->pmus)
		vec_free(&pmu->caps);
	vec_free(&header->events);
	vec_free(&header->legend);
	vec_free(&header->cmdline);
	vec_free(&header->pmus);
	vec_free(&header->build_ids);
	hash_free(&header->ids);
	arena_free(&header->arena);
	memset(header, 0, sizeof(*header));
}

static bool is_counter(const struct event *event)
{
	return event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS;
}

static u32 pmu_counter_width(const struct recorded_pmu *pmu)
{
	u64 width;

	vec_for_each(cap, &pmu->caps) {
		if (!strcmp(cap->name, "branch_counter_width") && parse_u64(cap->value, &width) &&
		    width <= 32)
			return width;
	}
	return 0;
}

/* On AMD the kernel accepts -j counter and writes none, so the attributes alone do not tell. */
static bool lacks_counters(const struct recorded_pmu *pmu)
{
	bool has_branches = false;

	vec_for_each(cap, &pmu->caps) {
		if (starts_with(cap->name, "branch_counter_"))
			return false;
		has_branches |= !strcmp(cap->name, "branches");
	}
	return has_branches;
}

static u32 pmu_type(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return attr->type;
	return attr->config >> PERF_PMU_TYPE_SHIFT ?: PERF_TYPE_RAW;
}

struct pmu_width {
	u32 key; /* the PMU's type */
	u32 width; /* 0: it has branch records, and no counters */
};

struct widths {
	HASH(struct pmu_width) by_type;
	u32 first; /* of the first PMU that has counters at all */
};

static void collect_widths(const struct header *header, struct widths *widths)
{
	vec_for_each(pmu, &header->pmus) {
		u32 width = pmu_counter_width(pmu);

		if (pmu->has_type && (width || lacks_counters(pmu)))
			hash_get(&widths->by_type, pmu->type)->width = width;
		widths->first = widths->first ?: width;
	}
}

static u32 counter_width(const struct widths *widths, const struct event *event)
{
	const struct pmu_width *own = hash_find(&widths->by_type, pmu_type(&event->attr));

	return own ? own->width : widths->first ?: DEFAULT_COUNTER_WIDTH;
}

static void assign_letter(struct header *header, struct event *event)
{
	size_t i;

	for (i = 0; i < header->legend.nr; i++) {
		if (i == NR_LETTERS || !strcmp(header->legend.v[i]->name, event->name))
			break;
	}
	if (i == header->legend.nr)
		vec_push(&header->legend, event);
	event->letter[0] = i == NR_LETTERS ? 'N' : 'A' + i % 26;
	event->letter[1] = i == NR_LETTERS ? 'A' : i < 26 ? 0 : '0' + i / 26 - 1;
}

static void add_counter(struct header *header, const struct widths *widths, struct event *event)
{
	struct event *leader = event->leader;

	if (!leader->nr_counters)
		leader->counter_width = counter_width(widths, event);
	if (leader->nr_counters < MIN(MAX_BRANCH_COUNTERS, 64 / leader->counter_width))
		leader->counters[leader->nr_counters++] = event;
	assign_letter(header, event);
}

static void describe_event(struct header *header, struct event *event)
{
	u64 branches = event->attr.branch_sample_type;
	bool has_stack = event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;

	if (!event->name)
		event->name = event_default_name(&event->attr, &header->arena);
	event->origin = ends_with(event->name, FACTS_MODEL_SUFFIX) ? ORIGIN_MODEL :
			ends_with(event->name, FACTS_SOFT_SUFFIX)  ? ORIGIN_SOFTWARE :
								     ORIGIN_HARDWARE;
	event->is_timer = !strcmp(event->name, TIMER_EVENT_NAME);
	event->has_call_stack = has_stack && (branches & PERF_SAMPLE_BRANCH_CALL_STACK);
	event->has_branches = has_stack && !event->has_call_stack;
	event->has_ranges = event->has_branches && (branches & PERF_SAMPLE_BRANCH_ANY);
	event->nr_members = 0;
	event->nr_counters = 0;
	event->letter[0] = 0;
}

static u32 common_time_offset(const struct header *header)
{
	u64 type = header->events.nr ? header->events.v[0]->attr.sample_type : 0;

	vec_for_each(event, &header->events) {
		if (((*event)->attr.sample_type ^ type) & (BEFORE_TIME | PERF_SAMPLE_TIME))
			return 0;
	}
	return type & PERF_SAMPLE_TIME ? 8 + 8 * __builtin_popcountll(type & BEFORE_TIME) : 0;
}

static const struct event *find_timer(struct header *header)
{
	struct event *timer;

	vec_for_each(event, &header->events) {
		if ((*event)->is_timer)
			return *event;
	}
	if (header->timer)
		return header->timer;
	timer = arena_alloc(&header->arena, sizeof(*timer));
	*timer = (struct event){ .attr = timer_event_attr,
				 .name = TIMER_EVENT_NAME,
				 .leader = timer,
				 .index = UNLISTED_EVENT,
				 .hidden = true };
	describe_event(header, timer);
	timer->nr_members = 1;
	return timer;
}

void header_link(struct header *header)
{
	struct widths widths = { 0 };

	collect_widths(header, &widths);
	header->legend.nr = 0;
	vec_for_each(event, &header->events)
		describe_event(header, *event);
	vec_for_each(event, &header->events) {
		(*event)->leader->nr_members++;
		if (is_counter(*event) && counter_width(&widths, *event))
			add_counter(header, &widths, *event);
	}
	hash_free(&widths.by_type);
	header->timer = find_timer(header);
	header->time_offset = common_time_offset(header);
	vec_for_each(slot, &header->events) {
		struct event *event = *slot;

		if (event == event->leader)
			continue;
		event->nr_counters = event->leader->nr_counters;
		event->counter_width = event->leader->counter_width;
		memcpy(event->counters, event->leader->counters, sizeof(event->counters));
	}
}
