/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the timing loop around a snippet. */
#ifndef BRPERF_BENCH_PROGRAM_H
#define BRPERF_BENCH_PROGRAM_H

#include "util/bench/child.h"
#include "util/bench/snippet.h"

/*
 * The code in a slot: the setup, a time stamp, a loop around copies of the snippet, a time stamp.
 * The copies begin at this offset.
 */
#define PROGRAM_BODY 0x20000
#define PROGRAM_MAX_BODY (SLOT_SIZE - PROGRAM_BODY - 0x1000)

struct program {
	const struct snippet *setup; /* may be NULL */
	const struct snippet *body;
	u32 copies;
	bool loops;
};

static inline u64 slot_address(enum code_slot slot)
{
	return CODE_BASE + (u64)slot * SLOT_SIZE;
}

/* @code is the parent's view of CODE_BASE. Gives the address of the loop's back edge. */
u64 program_write(const struct program *program, u8 *code, enum code_slot slot);

#endif
