/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_JIT_ENTRY_H
#define BRPERF_SOFT_JIT_ENTRY_H

#include "util/soft/jit/engine.h"

/* What must hold before a stopped thread may enter translated code, and the step itself. */

/* The thread has been seen in another stop, which the engine will handle. Leave it alone. */
#define SKIP_THREAD_LEFT NR_SKIPS

/* Checks the thread's state, and gives it a workspace. */
enum skip entry_prepare(struct engine *engine, struct thread *thread,
			const struct registers *registers);
/* The kernel restarts such a sequence by the thread's pc, so that must never be moved. */
bool in_restartable_sequence(struct thread *thread, u64 pc);

/*
 * Outdates the translations if the code has changed. False if that has to wait for threads to come
 * out of them, which have been interrupted.
 */
bool entry_renew_cache(struct engine *engine, struct code *code);

/* Whether the agent may translate what is at @pc. */
bool entry_knows_code(struct code *code, u64 pc);
/* Flushes the thread's workspace if it must, or has more than @most_blocks. */
void entry_tidy_workspace(struct engine *engine, struct thread *thread, u32 most_blocks);
/* Then this starts a burst by thread->plan. The caller resumes the thread. */
void entry_start(struct thread *thread, struct registers *registers);

static inline struct slot *thread_slot(const struct thread *thread)
{
	return thread->workspace->cache.slot;
}

/* For reading its log. Keeps the code that it has translated since the last time. */
struct path_source thread_path_source(struct engine *engine, struct thread *thread);

/* Gives a thread that stopped in the cache its native state. True if a fault there is ours. */
bool entry_undo(struct thread *thread, struct registers *registers);

static inline bool gs_is_ours(u64 gs_base)
{
	return gs_base % 4096 == SLOT_SIGNATURE;
}

#endif
