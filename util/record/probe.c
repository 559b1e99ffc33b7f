// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/probe.h"

#include <errno.h>
#include <unistd.h>

#include "util/record/ring.h"

int probe(struct perf_event_attr attr)
{
	int fd;

	attr.disabled = 1;
	attr.enable_on_exec = 0;
	fd = perf_event_open(&attr, 0, -1, -1);
	return fd < 0 ? errno : close(fd);
}

struct perf_event_attr timer_attr(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.sample_type = PERF_SAMPLE_TID,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

struct perf_event_attr attr_alone(const struct planned_event *event, u64 branches,
				  unsigned int precise)
{
	struct perf_event_attr attr = event->attr;

	attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	attr.sample_type |= branches ? PERF_SAMPLE_BRANCH_STACK : 0;
	attr.branch_sample_type = branches;
	attr.precise_ip = precise;
	return attr;
}

static bool needs_no_precision(const struct planned_event *event, u64 branches)
{
	return probe(attr_alone(event, branches, event->attr.precise_ip)) &&
	       !probe(attr_alone(event, branches, 0));
}

bool precision_is_at_fault(const struct planned_event *event)
{
	return event->attr.precise_ip &&
	       (needs_no_precision(event, 0) || needs_no_precision(event, planned_branches(event)));
}

bool timer_can_replace(const struct planned_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       event->attr.config == PERF_COUNT_HW_CPU_CYCLES && !planned_branches(event);
}
