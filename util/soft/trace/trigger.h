/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stops a traced thread at a moment when it is in user space. */
#ifndef BRPERF_SOFT_TRACE_TRIGGER_H
#define BRPERF_SOFT_TRACE_TRIGGER_H

#include "util/soft/trace/tracer.h"

/*
 * PTRACE_INTERRUPT would cut a system call short. A timer that leaves the kernel out cannot: it
 * sends its signal from an interrupt of user code. That is SIGSTOP, which no thread can block, and
 * which the tracer discards.
 *
 * Should the recorder be killed just then, the SIGSTOP would take effect. So a pipe stands by,
 * whose closing sends SIGCONT. If the tracing thread has a descriptor table of its own, that comes
 * before the kernel detaches the thread, and only cancels the stop.
 */
struct trigger {
	int pipe[2], timer;
	pid_t tid;
	bool is_armed;
};

#define NO_TRIGGER                              \
	{                                       \
		.pipe = { -1, -1 }, .timer = -1 \
	}

/* It will look at the thread after each @period_ns that it runs. Close it after a failure too. */
bool trigger_open(struct trigger *trigger, pid_t tid, u64 period_ns);
/* The thread must be traced from now until trigger_disarm() gives true. */
void trigger_arm(struct trigger *trigger);
void trigger_set_period(const struct trigger *trigger, u64 period_ns);
/* How long the thread has run since. */
u64 trigger_elapsed_ns(const struct trigger *trigger);
/* Whether this stop is its doing. It is then disarmed. */
bool trigger_caused(struct trigger *trigger, const struct stop *stop);
/* False if it has fired, and the thread is yet to take the signal. */
bool trigger_disarm(struct trigger *trigger);
/* A stop that it has caused is still known as such. */
void trigger_close(struct trigger *trigger);

#endif
