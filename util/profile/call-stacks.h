/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's call stacks, each stored once, and the samples that were taken in them. */
#ifndef BRPERF_PROFILE_CALL_STACKS_H
#define BRPERF_PROFILE_CALL_STACKS_H

#include "util/machine/machine.h"
#include "util/profile/place.h"

#define NO_FRAME UINT32_MAX

enum history_role { HISTORY_NONE, HISTORY_TARGET, HISTORY_SOURCE };

/* With config.branch_history, each branch of a sample is two frames: its target and its source. */
struct history_frame {
	u8 role;
	u8 prediction; /* enum prediction */
	u16 cycles;
	/* If this branch and the next older ones repeat, which the stack then has once. */
	u16 iterations, iteration_cycles;
};

/* An instruction that was running, or a call that was open. */
struct stack_frame {
	struct stack_frame_key {
		struct place place; /* inside the instruction, so its symbol and line are right */
		u32 after_call; /* 1 if the recording has the return address, which is place + 1 */
		u32 cpumode; /* where the place is not mapped; else 0 */
		struct history_frame history;
	} key;
	bool filtered_out; /* by --dsos or --symbols */
};

/*
 * A stack is an index into call_stacks.nodes: its innermost frame, and the stack of its callers,
 * whose index is lower. All stacks grow from one of two roots, which have no frame.
 */
struct stack_node {
	struct stack_node_key {
		u32 callers;
		u32 frame; /* an index into call_stacks.frames */
	} key;
};

enum {
	STACK_ROOT,
	STACK_CUT_ROOT, /* of stacks that are known to lack their outer frames */
	NR_STACK_ROOTS,
};

struct call_stacks {
	HASH(struct stack_frame) frames;
	HASH(struct stack_node) nodes;
	bool has_callers; /* some sample came with a call chain */
};

static inline bool stack_is_root(u32 stack)
{
	return stack < NR_STACK_ROOTS;
}

/* Neither takes a root. To walk: for (; !stack_is_root(s); s = stack_callers(stacks, s)). */
static inline u32 stack_callers(const struct call_stacks *stacks, u32 stack)
{
	return stacks->nodes.v[stack].key.callers;
}

static inline const struct stack_frame_key *stack_top(const struct call_stacks *stacks, u32 stack)
{
	return &stacks->frames.v[stacks->nodes.v[stack].key.frame].key;
}

/* The samples in one stack, whose top is their address. Fields as for struct tally, but for
 * the thread, which is always there. */
struct stack_tally {
	struct stack_tally_key {
		const char *comm;
		const struct thread *thread;
		u32 cpu;
		u32 stack;
	} key;
	u64 samples, period;
};

/* One sample, for a timeline. */
struct timeline_sample {
	u64 time, period;
	const struct thread *thread;
	const char *comm; /* at that time */
	u32 stack;
};

void call_stacks_init(struct call_stacks *stacks);
/* The index of @frame, which is added if it is new. */
u32 call_stacks_frame(struct call_stacks *stacks, struct stack_frame_key frame);
/* The stack that has @frame on top of @callers. */
u32 call_stacks_push(struct call_stacks *stacks, u32 callers, u32 frame);
bool stack_is_cut(const struct call_stacks *stacks, u32 stack);
void call_stacks_free(struct call_stacks *stacks);

#endif
