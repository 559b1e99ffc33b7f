// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/call-chain.h"

static u8 mode_of_context(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

/* In LBR call-stack mode the entries are the open calls, and stand for the user's part. */
static void add_open_calls(const struct sample *sample, u32 room, chain_frame_vec *frames)
{
	vec_push(frames, { sample->branches[0].to, PERF_RECORD_MISC_USER, false });
	for (u32 i = 0; i < sample->nr_branches && i + 1 < room; i++)
		vec_push(frames, { sample->branches[i].from, PERF_RECORD_MISC_USER, false });
}

/* A walk without frame pointers can take junk for a marker. perf then shows nothing. */
static bool has_false_marker(const struct sample *sample, u32 room)
{
	for (u32 i = 0; i < sample->nr_callchain && room; i++) {
		u64 address = sample->callchain[i];

		if (address < PERF_CONTEXT_MAX)
			room--;
		else if (address == PERF_CONTEXT_USER_DEFERRED)
			break;
		else if (mode_of_context(address) == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
			return true;
	}
	return false;
}

void sample_call_chain(const struct sample *sample, u32 max_depth, chain_frame_vec *frames)
{
	u32 room = max_depth;
	u8 cpumode = PERF_RECORD_MISC_USER;
	bool after_call = false;

	frames->nr = 0;
	if (!sample->event->has_call_stack && has_false_marker(sample, room))
		return;
	for (u32 i = 0; i < sample->nr_callchain && room; i++) {
		u64 address = sample->callchain[i];

		if (address == PERF_CONTEXT_USER_DEFERRED)
			return;
		if (address == PERF_CONTEXT_USER && sample->event->has_call_stack &&
		    sample->nr_branches) {
			add_open_calls(sample, room, frames);
			return;
		}
		if (address >= PERF_CONTEXT_MAX) {
			cpumode = mode_of_context(address);
			after_call = false;
		} else {
			vec_push(frames, { address, cpumode, after_call });
			after_call = true;
			room--;
		}
	}
}

bool call_chain_is_cut(const struct sample *sample)
{
	u32 nr = sample->nr_callchain;

	return sample->event->origin != ORIGIN_HARDWARE && nr > 1 &&
	       sample->callchain[nr - 1] == CALL_CHAIN_CUT;
}
