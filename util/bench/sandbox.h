/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts, drives and stops the process that runs snippets. */
#ifndef BRPERF_BENCH_SANDBOX_H
#define BRPERF_BENCH_SANDBOX_H

#include <sys/types.h>

#include "util/bench/program.h"

/* The parent's side of the process that runs one snippet. */
struct sandbox {
	/* The caller's part. */
	const struct snippet *snippet, *setup;
	double timeout; /* seconds of CPU time for each sandbox_run() */
	u64_vec extra_regions;

	pid_t pid; /* 0 once it has ended */
	int channel;
	int cpu; /* the last that it was moved to */
	struct mailbox *mailbox;
	u8 *code;
	struct program programs[NR_SLOTS];
	u64 back_edges[NR_SLOTS];
};

/* Stop it after a failure too. It can then be started again. */
int sandbox_start(struct sandbox *sandbox, struct error *err);
void sandbox_stop(struct sandbox *sandbox);

void sandbox_load(struct sandbox *sandbox, enum code_slot slot, const struct program *program,
		  u32 loops);
/* Runs the @slots in turn, @rounds times, and fills mailbox->ticks. -1 if the child has ended. */
int sandbox_run(struct sandbox *sandbox, u32 slots, u32 rounds, struct error *err);
/* Binds the child to the next CPU that we may use. */
void sandbox_move(struct sandbox *sandbox);
/* After a failed run: asks for memory where the snippet found none. False if that cannot help. */
bool sandbox_add_missing_memory(struct sandbox *sandbox);

/* Gives -1, with the signal, the instruction and the likely cause of mailbox->fault. */
int sandbox_explain_fault(const struct sandbox *sandbox, struct error *err);

#endif
