/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All use of ptrace. */
#ifndef BRPERF_SOFT_TRACE_TRACER_H
#define BRPERF_SOFT_TRACE_TRACER_H

#include <signal.h>
#include <sys/types.h>

#include "util/base/error.h"
#include "util/soft/x86/registers.h"

/*
 * A thread can vanish at any moment; a call on it then gives false, and its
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
	RESUME_TO_DUMMY_SYSCALL, /* which the kernel then neither filters nor makes */
	RESUME_TO_HANDLER, /* stops, as if by SIGTRAP, at the start of the signal handler */
	RESUME_STOPPED, /* stays in its job-control stop */
	RESUME_DETACHED,
};

/* Gives -1 with errno set. */
int tracer_seize(pid_t tid, bool with_offspring);
/* Gives -1, with the reason that ptrace failed for @tid, by errno, and the way out. */
int tracer_explain_refusal(pid_t tid, struct error *err);
/* Tells whether @tid can be traced, and disturbs it in no way. */
int tracer_probe(pid_t tid, struct error *err);
bool tracer_interrupt(pid_t tid);
bool tracer_resume(pid_t tid, enum resume how, int signal);

/* A thread that the calling thread traces, and that has stopped or is @gone; or 0. */
pid_t tracer_peek(bool *gone);
bool tracer_take_stop(pid_t tid, struct stop *stop);

/* How long to wait. Spinning is quicker than being woken, if a CPU is free. */
struct patience {
	u64 spin_ns, sleep_ns;
};

#define PATIENCE_ENDLESS UINT64_MAX

enum wait_outcome { WAIT_STOPPED, WAIT_TIMED_OUT, WAIT_ALL_DEAD };

/* For @tid, or any if that is -1. It reaps nothing, so a parent still gets its child's status. */
enum wait_outcome tracer_await_stop(pid_t tid, struct patience patience, struct stop *stop);

struct tracer_signals {
	struct sigaction timeout, child;
};

/* Lets tracer_await_stop() sleep for a limited time. Stops then raise no SIGCHLD. */
void tracer_enable_timeouts(struct tracer_signals *saved);
void tracer_disable_timeouts(const struct tracer_signals *saved);

bool tracer_get(pid_t tid, struct registers *registers);
bool tracer_set(pid_t tid, const struct registers *registers);
bool tracer_get_signal_mask(pid_t tid, u64 *mask);
bool tracer_set_signal_mask(pid_t tid, u64 mask);

/* Whether a signal for any thread of its process is pending. */
bool tracer_process_has_signal(pid_t tid);
/* The si_code of the signal that it has stopped with. */
int tracer_signal_code(pid_t tid);
/* Whether the signal that it has stopped with is the CPU's doing. */
bool tracer_signal_is_fault(pid_t tid, int signal);
/* Where that signal names the instruction @from, makes it name @to. */
void tracer_move_fault(pid_t tid, u64 from, u64 to);
/* The address of its struct rseq, or 0. */
u64 tracer_rseq_area(pid_t tid);

#endif
