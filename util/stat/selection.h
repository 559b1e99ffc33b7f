/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of a `stat`, and who counts each of them. */
#ifndef BRPERF_STAT_SELECTION_H
#define BRPERF_STAT_SELECTION_H

#include "util/soft/output/events.h"
#include "util/stat/counters.h"
#include "util/stat/stat.h"

enum counted_by {
	BY_NOBODY,
	BY_KERNEL,
	BY_TRANSLATION,
	BY_TIMER, /* the software engine's, or the user time, of a native run */
	BY_ELAPSED,
	BY_USER_TIME,
	BY_SYSTEM_TIME,
};

struct selected_event {
	const struct event_spec *spec;
	enum counted_by by;
	u32 planned; /* BY_KERNEL: its index in the counters' plan */
	struct soft_event soft; /* BY_TRANSLATION, BY_TIMER */
};

/* In the order in which they are shown. */
struct selection {
	VEC(struct selected_event) events;
	struct counters counters;
};

/* Free it after a failure too. */
int selection_make(struct selection *selection, struct stat_request *request, struct notes *notes,
		   struct error *err);
void selection_free(struct selection *selection);
bool selection_has(const struct selection *selection, enum counted_by by);

#endif
