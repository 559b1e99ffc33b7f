/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample's call chain: as recorded, from LBR's open calls, or unwound from its stack. */
#ifndef BRPERF_MACHINE_CALL_CHAIN_H
#define BRPERF_MACHINE_CALL_CHAIN_H

#include "util/base/hash.h"
#include "util/machine/session.h"
#include "util/unwind/unwind.h"

struct chain_frame {
	u64 address;
	u8 cpumode; /* for space_find_in_mode() */
	bool after_call; /* a return address: the call lies before it */
};

typedef VEC(struct chain_frame) chain_frame_vec;

struct binary_frames {
	struct binary *key;
	struct frame_table *table; /* may be NULL */
	bool sought;
};

/* Zeroed is empty. It serves the samples of one session, and must be freed before that. */
struct call_chain {
	chain_frame_vec frames; /* innermost first; none if the chain is junk */
	bool cut; /* outer frames are known to be missing */

	struct unwinder unwinder;
	HASH(struct binary_frames) tables;
};

void call_chain_read(struct call_chain *chain, const struct header *header,
		     const struct session_item *item, u32 max_depth);
void call_chain_free(struct call_chain *chain);

/* For the session: takes in a sample that sample_is_context(). */
void thread_take_context(struct thread *thread, const struct sample *sample);

#endif
