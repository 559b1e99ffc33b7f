/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up an event's costs by function, binary, source line, command, thread or CPU. */
#ifndef BRPERF_PROFILE_COST_GROUPS_H
#define BRPERF_PROFILE_COST_GROUPS_H

#include "util/profile/profile.h"

/* The last three need their TALLY_ bit in config.tally_fields. */
enum cost_axis {
	COST_BY_BINARY = 1 << 0,
	COST_BY_FUNCTION = 1 << 1, /* code without a symbol: by stretches that ran */
	COST_BY_LINE =
		1 << 2, /* in the function that holds the code, so inlined work is its caller's */
	COST_BY_INNERMOST_LINE = 1 << 3, /* as the line table has it */
	COST_BY_INLINED_CHAIN = 1 << 4, /* the lines of all inlined calls, down to the innermost */
	COST_BY_COMM = 1 << 5,
	COST_BY_THREAD = 1 << 6,
	COST_BY_CPU = 1 << 7,
};

struct cost_grouping {
	unsigned int axes;
	bool relative; /* the total is of what --dsos and --symbols leave */
	bool hide_unresolved;
	/* If @end is not 0: only the code from @start up to there, which the total is then of. */
	const struct binary *binary;
	u64 start, end;
};

struct cost_group {
	struct cost cost;
	/* Its hottest code and that code's owner, which stand for the group. */
	struct place place;
	const char *comm;
	const struct thread *thread;
	u32 cpu;
	const struct symbol *symbol; /* at @place; may be NULL */
	u64 start; /* of the symbol, or of the stretch */
	/* Of a line: of its busiest instruction; if all are inlined, of the first, or else 0. */
	double executions;
};

struct cost_groups {
	VEC(struct cost_group) list; /* the most time first; without what is filtered out */
	struct cost total; /* for cost_share() */
};

/*
 * The profile needs config.costs. event->time_source says where the time comes from. For the
 * functions: cost_groups_build(&groups, profile, event, &(struct cost_grouping){ .axes =
 * COST_BY_FUNCTION }).
 */
void cost_groups_build(struct cost_groups *groups, const struct profile *profile,
		       const struct profile_event *event, const struct cost_grouping *grouping);
void cost_groups_free(struct cost_groups *groups);

struct instruction_cost {
	u64 address;
	struct cost cost;
};

typedef VEC(struct instruction_cost) instruction_cost_vec;

/*
 * Replaces @parts by the tally's cost at each of its instructions; without the code, all at the
 * last. A range's cycles fall evenly on its instructions, and its misses on the branches that miss.
 */
void cost_by_instruction(const struct profile *profile, const struct profile_event *event,
			 const struct cost_tally *tally, instruction_cost_vec *parts);

#endif
