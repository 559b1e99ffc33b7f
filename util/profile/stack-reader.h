/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the call chains of one recording's samples into the profile's call stacks. */
#ifndef BRPERF_PROFILE_STACK_READER_H
#define BRPERF_PROFILE_STACK_READER_H

#include "util/machine/call-chain.h"
#include "util/profile/branch-history.h"
#include "util/profile/resolve.h"

#define REMEMBERED_CHAINS 16

struct known_frame {
	struct {
		const struct space *space;
		u64 address;
		u32 cpumode, after_call;
	} key;
	u32 frame; /* plus 1 */
};

struct remembered_frame {
	struct chain_frame frame;
	u32 stack;
};

/* A thread's next sample mostly has the same outer frames. */
struct remembered_chain {
	const struct space *space;
	u32 root;
	VEC(struct remembered_frame) frames; /* outermost first */
};

/* Zeroed is empty. */
struct stack_reader {
	struct call_chain chain;
	history_step_vec history;
	HASH(struct known_frame) known;
	struct remembered_chain remembered[REMEMBERED_CHAINS];
};

/* The sample's stack in profile->call_stacks. Without a call chain it has one frame. */
u32 stack_reader_read(struct stack_reader *reader, const struct resolver *resolver,
		      const struct session_item *item);
void stack_reader_free(struct stack_reader *reader);

#endif
