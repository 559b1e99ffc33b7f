/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events that the kernel counts, open on every task or CPU of a request. */
#ifndef BRPERF_STAT_COUNTERS_H
#define BRPERF_STAT_COUNTERS_H

#include "util/record/plan.h"
#include "util/stat/counts.h"

struct counter_reading {
	u64 value, enabled_ns, running_ns;
};

struct counter_fd {
	int fd;
	u32 event; /* in the plan */
	struct counter_reading last;
};

/* Fill @plan with plan_resolve() first. */
struct counters {
	struct plan plan;
	VEC(struct counter_fd) fds;
	bool are_forbidden; /* perf_event_open() is, whatever the event */
};

void counters_init(struct counters *counters, const struct record_request *request);
void counters_free(struct counters *counters);

/* Whether a PMU counts instructions for us. */
bool counters_have_pmu(void);

/*
 * On the request's target, or else on @command from its exec on. An event that the machine lacks
 * is passed over, and one that may not see the kernel gets ":u". Close them after a failure too.
 */
int counters_open(struct counters *counters, pid_t command, struct error *err);
void counters_close(struct counters *counters);
/* Starts those that do not wait for an exec or for the control. */
void counters_start(const struct counters *counters);
/* As the request's control has just been told. */
void counters_switch(const struct counters *counters);

/* Appends what @event has counted since the last call, scaled to the time that it was enabled. */
struct count *counters_read(struct counters *counters, u32 event, struct counts *counts);

#endif
