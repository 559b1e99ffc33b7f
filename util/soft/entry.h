/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_ENTRY_H
#define BRPERF_SOFT_ENTRY_H

#include "util/soft/engine.h"

/* What must hold before a stopped thread may enter translated code, and the step itself. */

/* The thread has been seen in another stop, which the engine will handle. Leave it alone. */
#define SKIP_THREAD_LEFT NR_SKIPS

/* Checks the thread's state, and gives it a cache and a slot. */
enum skip entry_prepare(struct engine *engine, struct thread *thread,
			const struct registers *registers);
/* The kernel restarts such a sequence by the thread's pc, so that must not be moved even briefly.
 */
bool in_restartable_sequence(struct thread *thread, u64 pc);

/*
 * Flushes the cache if it is full or out of date. False if that has to wait for threads to come
 * out of it, which have been interrupted.
 */
bool entry_renew_cache(struct engine *engine, struct code *code);

/* Starts a burst at @block, by thread->plan. The caller resumes the thread. */
void entry_start(struct thread *thread, const struct block *block, struct registers *registers);

#define ASKS_FOR_CODE (1 << LEAVE_MISS | 1 << LEAVE_STALE)

static inline struct slot *thread_slot(const struct thread *thread)
{
	return slots_at(&thread->code->slots, thread->slot);
}

/*
 * If the thread has come to code that is not translated, or no longer right, for @reason, has
 * @discover translate it. NULL if the thread cannot go on there.
 */
const struct block *entry_supply_code(struct thread *thread, enum leave_reason reason,
				      const struct block *(*discover)(struct cache *, u64));
/* After a burst. Keeps threads from asking for a while, if this one has had no answer. */
void entry_note_absence(struct engine *engine, const struct thread *thread, u64 patience_ns);

/* Gives a thread that stopped in the cache its native state. Tells whether a fault there is ours.
 */
bool entry_undo(struct thread *thread, struct registers *registers);

static inline bool gs_is_ours(u64 gs_base)
{
	return gs_base % 4096 == SLOT_SIGNATURE;
}

#endif
