/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds and ranks the functions that can be annotated. */
#ifndef BRPERF_PROFILE_ANNOTATOR_H
#define BRPERF_PROFILE_ANNOTATOR_H

#include "util/profile/code-reader.h"

/* What is annotated in one piece: a symbol, or else a stretch of code that was seen to run. */
struct function {
	struct binary *binary;
	const struct symbol *symbol; /* or NULL */
	u64 start, end; /* instructions start below @end */
	double percent; /* of all time; if nothing tells that, of the first event's period */
	u64 passes;
	bool wanted; /* by --dsos and --symbols */
	bool chosen; /* for a view to set */
};

typedef VEC(struct function) function_vec;

struct annotator_config {
	enum insn_syntax syntax;
	const char *prefix, *symfs; /* for sources that have moved */
	bool all_events; /* take all events for one group */
};

/* Annotates the functions of one group of events. The profile needs config.ranges and .hits. */
struct annotator {
	const struct profile *profile;
	VEC(const struct profile_event *) events;
	const struct profile_event *stacks; /* the event that has the stacks; else the first */
	const struct profile_event *timer; /* the software recorder's; may be NULL */
	const char *name; /* of the event or group */
	function_vec functions; /* all that ran, the hottest first */
	struct insn_printer *printer;
	struct sources *sources;
	struct arena arena;
};

/* For the group that @event belongs to. */
struct annotator *annotator_new(const struct profile *profile, const struct profile_event *event,
				const struct annotator_config *config);
void annotator_free(struct annotator *annotator);

#define NO_EVENT SIZE_MAX

/* Those with samples at instructions: the group's events, and then the timer. */
static inline size_t annotator_nr_sampled(const struct annotator *annotator)
{
	return annotator->events.nr + !!annotator->timer;
}

static inline const struct profile_event *annotator_sampled(const struct annotator *annotator,
							    size_t index)
{
	return index < annotator->events.nr ? annotator->events.v[index] : annotator->timer;
}

/* The index of the one whose samples stand for time, or NO_EVENT. */
size_t annotator_time_event(const struct annotator *annotator);

/* The function around @place, also one that never ran. False if nothing tells its bounds. */
bool annotator_find(const struct annotator *annotator, struct place place,
		    struct function *function);

/* @name is a symbol's, or an address in the function, as "0x1a2b". */
bool function_is_named(const struct function *function, const char *name);
/* Appends its name, or its address; safe for a terminal. */
void function_print_name(const struct function *function, struct out *out);

static inline struct code_reader annotator_code(const struct annotator *annotator,
						struct binary *binary)
{
	return code_reader_of(annotator->profile, annotator->stacks, binary);
}

#endif
