/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call stacks that stand for a profile's time, whatever kind of recording it is of. */
#ifndef BRPERF_EXPORT_WEIGHED_STACKS_H
#define BRPERF_EXPORT_WEIGHED_STACKS_H

#include "util/profile/profile.h"

#define UNIT_NANOSECONDS "nanoseconds"

struct weighed_stacks {
	struct profile *profile;
	const struct profile_event *event; /* whose samples they are; NULL if they are its costs */
	const char *unit; /* of the periods: UNIT_NANOSECONDS, "cycles", or an event's name */
	const char *origin; /* a phrase that says how they were got */
	VEC(struct stack_tally) list; /* without what is filtered out */
	struct arena arena;
};

/* Adds what they need. */
void weighed_stacks_configure(struct profile_config *config);
/* The one that tells most of time, of which formats with room for one event are made. */
const struct profile_event *main_event(const struct profile *profile);
/*
 * They are the samples of a clock or of cycles; or else the time of the branch stacks, without
 * callers; or else the samples of the first event.
 */
void weighed_stacks_build(struct weighed_stacks *stacks, struct profile *profile);
void weighed_stacks_free(struct weighed_stacks *stacks);
/* Whether --dsos and --symbols leave a stack of stacks->event: they go by its innermost frame. */
bool weighed_stacks_want(const struct weighed_stacks *stacks, u32 stack);

#endif
