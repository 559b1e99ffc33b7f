/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves a stopped thread into a workspace, and out of it. */
#ifndef BRPERF_SOFT_JIT_TRACEE_H
#define BRPERF_SOFT_JIT_TRACEE_H

#include "util/soft/jit/process.h"
#include "util/soft/x86/burst.h"

/* The kernel restarts such a sequence by the thread's pc, so that must never be moved. */
bool tracee_is_in_restartable_sequence(struct tracee *tracee, u64 pc);

/* Checks the thread's state, and sees that it has a workspace, which may be a spent one. */
enum skip tracee_take_workspace(struct tracee *tracee, const struct registers *registers);
void tracee_release_workspace(struct tracee *tracee);
/* Empties its workspace; or if it @may_grow, and it can, swaps that for a larger one. */
enum skip tracee_renew_workspace(struct tracee *tracee, bool may_grow);

static inline struct slot *tracee_slot(const struct tracee *tracee)
{
	return tracee->workspace->cache.slot;
}

static inline bool tracee_is_in_workspace(const struct tracee *tracee, u64 pc)
{
	return tracee->workspace && workspace_holds(tracee->workspace, pc);
}

/* The caller resumes the thread. Only counting code needs the @range_start. */
void tracee_start_burst(struct tracee *tracee, const struct burst_plan *plan, u64 range_start,
			struct registers *registers);
/* After a system call that has broken it off. False if its translations or its thread cannot. */
bool tracee_resume_burst(struct tracee *tracee, struct registers *registers);
/* Gives a thread that stopped in its workspace its native state. True if a fault there is ours. */
bool tracee_rewind(struct tracee *tracee, struct registers *registers);
/* The same at a signal. False if that was our doing, and must be discarded. */
bool tracee_rewind_for_signal(struct tracee *tracee, struct registers *registers, int signal);

#endif
