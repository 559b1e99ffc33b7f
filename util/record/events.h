/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syntax of -e and -j. Nothing here looks at the machine: plan.h does. */
#ifndef BRPERF_RECORD_EVENTS_H
#define BRPERF_RECORD_EVENTS_H

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/vec.h"

#define EVENTS_DEFAULT "{branch-instructions:ppp,branch-misses}:S"
#define BRANCH_FILTER_CALL_STACK "u,stack,no_cycles,no_flags,hw_index" /* --call-graph lbr */
#define BRANCH_FILTER_DEFAULT "any,counter"

/* What PGO wants to sample on. The software engine's stacks come by taken branches in any case. */
#define TAKEN_BRANCHES "taken-branches"

enum event_kind {
	EVENT_GENERIC, /* hardware, cache, software or rNNNN: @type and @config are known */
	EVENT_NAMED, /* a name that only sysfs or libpfm can know, such as mem-loads */
	EVENT_PMU, /* NAME/terms/, where @base is a PMU, or an event like those of EVENT_NAMED */
	EVENT_TRACEPOINT, /* @base is system:name */
};

struct event_term {
	const char *name;
	const char *value; /* NULL for a bare name */
};

/* An event's own modifiers together with its group's. */
struct event_modifiers {
	bool user, kernel, hypervisor; /* none of them: every level */
	bool guest, host;
	bool sample_read; /* S */
	bool precise_max; /* P */
	bool pinned; /* D */
	bool non_idle; /* I */
	u8 precise; /* how many p */
	const char *letters; /* the event's own, as typed; "" if it has none */
};

struct event_spec {
	enum event_kind kind;
	const char *name; /* for the file, as perf has it: "branch-instructions:ppp" */
	const char *base; /* without modifiers and terms: "branch-instructions" */
	u32 type; /* PERF_TYPE_* */
	u64 config;
	struct event_modifiers modifiers;

	/* From the terms that any event takes; 0 where not given. */
	u64 period, freq;
	bool has_branch_type;
	u64 branch_type;
	bool renamed; /* by name= */

	/* The other terms, which the PMU defines. */
	struct event_term *terms;
	size_t nr_terms;

	u32 leader; /* index of its group's first event, or its own */
	bool in_group; /* it stood between braces */
	const char *group_name; /* NULL if there is none */
};

/* In the order given, so a group's members follow their leader. Zeroed is empty. */
struct event_list {
	struct event_spec *v;
	size_t nr, cap;
	struct arena arena;
};

/* Appends the events of one -e. */
int events_parse(struct event_list *events, const char *text, struct error *err);
void events_free(struct event_list *events);

/* Gives PERF_SAMPLE_BRANCH_* bits; "any" is implied if only privilege levels are named. */
int branch_filter_parse(const char *text, u64 *branch_sample_type, struct error *err);
/* The reverse, as "any,counter". The caller frees it. */
char *branch_filter_text(u64 branch_sample_type);

#endif
