/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds loops, their nesting and their trip counts. */
#ifndef BRPERF_PROFILE_LOOPS_H
#define BRPERF_PROFILE_LOOPS_H

#include "util/base/random.h"
#include "util/profile/flow.h"

#define NO_LOOP UINT32_MAX
#define LOOP_MAX_DEPTH 16

/* What the stacks saw of a loop's runs, each from an entry to an exit. */
struct loop_runs {
	u64 whole; /* that lay within one stack */
	u64 pieces; /* whole or not */
	u64 outlasting; /* pieces that show neither the entry nor the exit */
	u64 iterations; /* in all pieces */
	u64 fewest, most; /* in a whole run */
	double weight, weighted_iterations; /* of the whole runs; longer ones fit less often */
};

/*
 * An iteration is a pass that starts over, or that leaves after most of the body. So a test at the
 * top that fails is none, and a loop has the same trip count wherever the compiler put the test.
 */
struct loop {
	u32 parent; /* or NO_LOOP */
	u32 depth; /* 1 for an outermost loop */
	u32 header; /* the node where iterations start */
	u32 test; /* the node that decides whether to go on; it has the line of the statement */
	double iterations, entries, exits;

	/* Of its blocks and its inner loops, but not of the functions that it calls. */
	struct pass_stats stats;
	double cycles; /* also for the passes that were not timed */
	double instructions; /* 0 without the code */
	bool unsure; /* the cycles are estimated from too few samples */
	bool calls;
	double share_of_calls; /* of all time, in percent; see loops_time_calls() */

	struct loop_runs runs;
};

struct loop_exit {
	struct {
		u32 loop, node;
	} key;
};

struct loops {
	struct flow flow;
	VEC(struct loop) list; /* parents before their children */
	u32 *innermost; /* for each node; or NO_LOOP */
	HASH(struct loop_exit) late_exits;
};

/* The profile needs config.ranges. */
void loops_find(struct loops *loops, const struct profile *profile,
		const struct profile_event *event);
void loops_free(struct loops *loops);

/* False unless the profile has samples of time, with call stacks and config.stack_tallies. */
bool loops_time_calls(struct loops *loops);

bool loop_holds(const struct loops *loops, u32 loop, u32 node);
/* Whether a pass that leaves the loop from @node is an iteration. */
bool loop_exit_is_late(const struct loops *loops, u32 loop, u32 node);

/* The mean number of iterations for each entry. */
struct trips {
	double count; /* 0 if unknown */
	bool lower_bound; /* the loop outlasts the stack */
	double estimate; /* for a lower bound: iterations over exits; 0 if too few were seen */
};

struct trips loop_trips(const struct loops *loops, const struct loop *loop);

struct logged_step {
	struct range_key key;
};

struct logged_stack {
	const struct event *event;
	u32 first, nr; /* words */
	u32 rank; /* it stays for this many halvings */
};

/* Stacks, kept until the loops are known; of very many, an even sample. Zeroed is empty. */
struct stack_log {
	HASH(struct logged_step) steps;
	u32_vec words; /* indexes into @steps */
	VEC(struct logged_stack) stacks;
	struct random random;
	unsigned int halvings;
};

/* For config.visit_stack, with the log as the context. */
void stack_log_add(void *context, const struct resolved_stack *stack);
void stack_log_free(struct stack_log *log);
/* Fills in each loop's runs. */
void loops_follow_stacks(struct loops *loops, const struct stack_log *log);

#endif
