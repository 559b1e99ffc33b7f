/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds out why the kernel refused an event, by opening simpler ones: its errno tells little. */
#ifndef BRPERF_RECORD_PROBE_H
#define BRPERF_RECORD_PROBE_H

#include "util/record/plan.h"

#define PRIVILEGED_BRANCHES (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)

/* Whether it opens on the recorder itself, outside any group: 0, or the errno. */
int probe(struct perf_event_attr attr);
/* The least that anyone may ask for. */
struct perf_event_attr timer_attr(void);
/* As the leader of a group of its own, with nothing but what is to be tried. */
struct perf_event_attr attr_alone(const struct planned_event *event, u64 branches,
				  unsigned int precise);
/* AMD hands precise events to IBS, which takes them, but not with a branch stack. */
bool precision_is_at_fault(const struct planned_event *event);
bool timer_can_replace(const struct planned_event *event);

#endif
