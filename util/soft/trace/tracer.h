/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TRACE_TRACER_H
#define BRPERF_SOFT_TRACE_TRACER_H

#include <sys/types.h>

#include "util/soft/x86/registers.h"

/*
 * All use of ptrace. A thread can vanish at any moment; a call on it then gives false, and its
 * exit is reported as usual.
 */

enum stop_kind {
	STOP_GONE,
	STOP_INTERRUPT, /* ours, or a new thread's first, or the end of a job-control stop */
	STOP_JOB_CONTROL,
	STOP_SIGNAL,
	STOP_CLONE,
	STOP_EXEC,
	STOP_SYSCALL,
};

struct stop {
	enum stop_kind kind;
	pid_t tid;
	int status; /* as from wait() */
	int signal;
	pid_t other; /* the new thread of a clone; the id that a thread had before its exec */
};

enum resume {
	RESUME_FREELY,
	RESUME_TO_SYSCALL,
	RESUME_TO_HANDLER, /* stops, as if by SIGTRAP, at the start of the signal handler */
	RESUME_STOPPED, /* stays in its job-control stop */
	RESUME_DETACHED,
};

/* False if this build cannot trace. */
bool tracer_available(void);
/* Gives -1 with errno set. */
int tracer_seize(pid_t tid, bool with_offspring);
bool tracer_interrupt(pid_t tid);
bool tracer_resume(pid_t tid, enum resume how, int signal);

/* The thread that tracer_wait() would report next, or 0. */
pid_t tracer_peek(bool *gone);
/* The next stop of @tid, or of any thread if that is -1. False if there is none (yet). */
bool tracer_wait(pid_t tid, struct stop *stop);
/*
 * Waits for @tid, unless it dies as a leader: that is reported only after its other threads have
 * been waited for.
 */
bool tracer_wait_patiently(pid_t tid, struct stop *stop);

bool tracer_get(pid_t tid, struct registers *registers);
bool tracer_set(pid_t tid, const struct registers *registers);
bool tracer_get_signal_mask(pid_t tid, u64 *mask);
bool tracer_set_signal_mask(pid_t tid, u64 mask);

/* Whether the signal that it has stopped with is the CPU's doing. */
bool tracer_signal_is_fault(pid_t tid, int signal);
/* Where that signal names the instruction @from, makes it name @to. */
void tracer_move_fault(pid_t tid, u64 from, u64 to);
/* The address of its struct rseq, or 0. */
u64 tracer_rseq_area(pid_t tid);

#endif
