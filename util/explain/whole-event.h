/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All the code that an event knows to have run, whether or not it is in a stack. */
#ifndef BRPERF_EXPLAIN_WHOLE_EVENT_H
#define BRPERF_EXPLAIN_WHOLE_EVENT_H

#include "util/profile/profile.h"

/* Whether it has the software engine's executions and cycles, which go beyond the stacks. */
static inline bool event_counts_whole_run(const struct profile_event *event)
{
	return event->has_executions && event_has_run_cycles(event);
}

/*
 * Stacks sample branches, so a slow loop may be in none, although a burst has counted it. Makes
 * @wide a copy of @event with such code among its ranges. Free wide->ranges alone.
 *
 * It leaves out functions with less than @least_share of both the cycles and the passes, and gives
 * the part of the cycles that it has kept.
 */
double event_widen(struct profile_event *wide, const struct profile *profile,
		   const struct profile_event *event, double least_share);

#endif
