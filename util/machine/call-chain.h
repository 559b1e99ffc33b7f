/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample's call chain, as addresses without the kernel's context markers. */
#ifndef BRPERF_MACHINE_CALL_CHAIN_H
#define BRPERF_MACHINE_CALL_CHAIN_H

#include "util/base/vec.h"
#include "util/data/record.h"

struct chain_frame {
	u64 address;
	u8 cpumode; /* for space_find_in_mode() */
	bool after_call; /* a return address: the call lies before it */
};

typedef VEC(struct chain_frame) chain_frame_vec;

/* Replaces the contents of @frames, innermost first. A chain that is junk gives none. */
void sample_call_chain(const struct sample *sample, u32 max_depth, chain_frame_vec *frames);
/* Whether the recorder says that outer frames are missing. */
bool call_chain_is_cut(const struct sample *sample);

#endif
