/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sandboxed process that runs snippets. */
#ifndef BRPERF_BENCH_CHILD_H
#define BRPERF_BENCH_CHILD_H

#include "util/bench/snippet.h"

/*
 * The process that runs snippets, and what it shares with its parent. Its memory lies at fixed
 * addresses below 2 GiB, so that generated code reaches it without a register.
 */

#define CODE_BASE 0x50000000
#define SLOT_SIZE 0x400000 /* for each program */
#define CONTROL_BASE 0x58000000
#define SCRATCH_BASE 0x60000000
#define SCRATCH_SIZE 0x400000
#define SCRATCH_STACK (SCRATCH_BASE + 0x100000)
#define SCRATCH_POINTERS (SCRATCH_BASE + 0x200000)
#define SCRATCH_SEGMENTS (SCRATCH_BASE + 0x2c0000)
#define SCRATCH_GLOBALS (SCRATCH_BASE + 0x300000) /* for 1 MiB */
#define GLOBALS_SPAN 0x80000 /* a program's addresses are folded into this much of it */
#define GLOBALS_SYMBOL "brperf.globals" /* what assembly text calls that */
#define DATA_BASE 0x68000000 /* a snippet's own data */
#define DATA_SIZE 0x4000000
#define SETUP_DATA_BASE (DATA_BASE + 2 * DATA_SIZE)
#define EXTRA_REGION_SIZE 0x100000
#define MAX_EXTRA_REGIONS 24

/* Words that generated code uses. */
#define CONTROL_RAX (CONTROL_BASE + 0)
#define CONTROL_RDX (CONTROL_BASE + 8)
#define CONTROL_START (CONTROL_BASE + 16) /* the time stamp */
#define CONTROL_LOOPS (CONTROL_BASE + 24)
#define CONTROL_LEAVE (CONTROL_BASE + 32) /* where to jump at the end, straight after rdtsc */

enum code_slot {
	SLOT_SHORT,
	SLOT_LONG,
	SLOT_YARD_SHORT,
	SLOT_YARD_LONG,
	SLOT_CHECK,
	SLOT_CANARY,
	NR_SLOTS
};

#define CODE_SIZE ((size_t)NR_SLOTS * SLOT_SIZE)
#define MAX_ROUNDS 32

struct fault {
	int signo, code;
	u64 address, pc;
};

/* Shared memory. The parent sends a byte to have @slots run in turn, and gets one back. */
struct mailbox {
	u32 slots; /* a mask */
	u32 rounds;
	u32 loops[NR_SLOTS];
	u64 ticks[NR_SLOTS][MAX_ROUNDS];
	u64 ticks_with_setup[MAX_ROUNDS]; /* of the last slot that ran */
	struct fault fault;
	int start_errno;
	const char *start_step; /* what failed; a literal, so the parent has it too */
};

struct child_config {
	int channel;
	struct mailbox *mailbox;
	void *code; /* shared; it moves to CODE_BASE */
	const struct snippet *snippet, *setup; /* the setup may be NULL */
	const u64 *extra_regions;
	size_t nr_extra_regions;
};

/* Sends a byte when it is ready. A fault ends it, and so does SIGALRM: both fill the mailbox. */
_Noreturn void child_main(const struct child_config *config);

#endif
