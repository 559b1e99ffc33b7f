/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan's events, open on every thread and CPU, with one ring for each CPU. Zeroed is closed. */
#ifndef BRPERF_RECORD_EVENT_FDS_H
#define BRPERF_RECORD_EVENT_FDS_H

#include "util/record/plan.h"
#include "util/record/ring.h"

#define EVERY_TASK ((u32)-1)

struct event_fd {
	int fd;
	u32 event; /* index in the plan */
	u32 task;
	int cpu;
	u64 id;
};

struct cpu_ring {
	struct ring ring;
	int cpu, fd;
};

struct event_fds {
	VEC(struct event_fd) descriptors;
	VEC(struct cpu_ring) rings;
};

/*
 * @tasks are thread ids, or EVERY_TASK; one that has gone is passed over. Makes concessions in
 * @plan until the kernel accepts. Gives 0, -1 or HARDWARE_REFUSED; close them in any case.
 */
int event_fds_open(struct event_fds *event_fds, struct plan *plan, const u32_vec *tasks,
		   struct error *err);
void event_fds_close(struct event_fds *event_fds);

/* Starts the groups that do not start at an exec. */
void event_fds_enable(const struct event_fds *event_fds, const struct plan *plan);
void event_fds_disable(const struct event_fds *event_fds, const struct plan *plan);
/* As @control has just been told. The tracker stays on. */
void event_fds_switch(const struct event_fds *event_fds, const struct plan *plan,
		      const struct control *control);

struct descriptor_totals {
	u64 count;
	u64 lost; /* records that the kernel has dropped, if it tells */
};

struct descriptor_totals event_fds_totals(const struct event_fd *descriptor,
					  const struct plan *plan);

#endif
