// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/branch-counter.h"

#include <stdio.h>

#include "util/base/text.h"

static const struct {
	const char *name;
	u64 config;
	enum counter_kind kind;
} generic_events[] = {
	{ "branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, COUNTER_BRANCHES },
	{ "branch-misses", PERF_COUNT_HW_BRANCH_MISSES, COUNTER_MISSES },
	{ "instructions", PERF_COUNT_HW_INSTRUCTIONS, COUNTER_INSTRUCTIONS },
};

/* The length of the terms that say what is counted, up to the first that says how to sample it. */
static size_t span_counted(const char *terms)
{
	static const char *const sampling[] = { "branch_type=", "call-graph=", "freq=", "period=" };
	const char *end = terms;

	for (const char *term = terms; term == terms || *end == ','; term = end + 1) {
		for (size_t i = 0; i < ARRAY_SIZE(sampling); i++) {
			if (starts_with(term, sampling[i]))
				return end - terms;
		}
		end = term + strcspn(term, ",:/[");
	}
	return end - terms;
}

/* Of "NAME:ppp", "NAME/period=3/" or "PMU/NAME,period=3/". */
static void set_name(struct branch_counter *counter, const char *full)
{
	const char *slash = strchr(full, '/');
	int len = slash ? (int)span_counted(slash + 1) : 0;

	snprintf(counter->name, sizeof(counter->name), "%.*s", len ?: (int)strcspn(full, ":/["),
		 len ? slash + 1 : full);
}

/* Where a PMU is named, as on a hybrid CPU, a generic event may be opened by its raw code. */
static enum counter_kind kind_of(const struct perf_event_attr *attr, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (attr->type == PERF_TYPE_HARDWARE ?
			    (attr->config & PERF_HW_EVENT_MASK) == generic_events[i].config :
			    !strcmp(name, generic_events[i].name))
			return generic_events[i].kind;
	}
	if (attr->type == PERF_TYPE_RAW && attr->config == FACTS_TAKEN_BRANCHES)
		return COUNTER_TAKEN_BRANCHES;
	if (strstr(name, "loads"))
		return COUNTER_LOADS;
	return strstr(name, "stores") ? COUNTER_STORES : COUNTER_OTHER;
}

void branch_counter_describe(struct branch_counter *counter, const struct event *event)
{
	counter->event = event;
	set_name(counter, event->name);
	counter->kind = kind_of(&event->attr, counter->name);
}

bool event_counts_branches(const struct event *event)
{
	struct branch_counter self;

	branch_counter_describe(&self, event);
	return self.kind == COUNTER_BRANCHES || self.kind == COUNTER_TAKEN_BRANCHES ||
	       strcasestr(self.name, "taken");
}

bool branch_counter_is_same(const struct branch_counter *a, const struct branch_counter *b)
{
	bool aliases = a->kind == COUNTER_BRANCHES && b->kind == COUNTER_BRANCHES;

	return aliases || !strcmp(a->name, b->name);
}
