/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Traces a thread only for a moment: to stop it, and until the burst that it then runs is over. */
#ifndef BRPERF_SOFT_JIT_VISIT_H
#define BRPERF_SOFT_JIT_VISIT_H

#include <pthread.h>

#include "util/soft/jit/tracee.h"

/*
 * Each visit is a thread of the recorder, as the kernel lets go of a tracee that does not stop only
 * when its tracer ends. That thread has a descriptor table of its own (see trigger.h), so it can
 * neither use the recorder's files nor keep one open. It holds @lock except while it waits.
 */
struct visit {
	struct tracee *host;
	/*
	 * While the host is stopped, a signal for it that the process ignores wakes another thread.
	 * These sleep in calls that would notice, and are traced too, so that they can be repaired.
	 */
	VEC(struct tracee *) escorts;
	/*
	 * Then they are traced before the host stops, and not just after. That has its own risk: if
	 * we are killed, the trigger's SIGCONT wakes them.
	 */
	bool expects_signals;
	pthread_mutex_t *lock;
	u64 trigger_period_ns; /* 0 to interrupt it wherever it is */
	u32 most_trigger_periods; /* that may pass in the kernel, before it fires less often */
	bool works_while_job_stopped;
	bool shuns_parents; /* a child of the host may be about to trace it */
	/* Gets the stopped host. If that has started a burst, it sets @has_burst. */
	enum skip (*work)(struct visit *visit, struct registers *registers);
	/* Gets the host after a system call in its burst, and tells whether it has resumed that. */
	bool (*resume)(struct visit *visit, struct registers *registers);
	u32 most_crossings; /* of such calls */
	bool should_end; /* as soon as it safely can */

	bool has_worked, has_burst, is_over;
	enum skip skip;
	u32 trigger_periods; /* that have passed in vain */
	u32 crossings;
	u64 asked_at, released_at, ticks_in_calls; /* by the TSC */
	u64 cpu_ns_after_burst; /* of the host; 0 if unknown */
	pthread_t thread;
};

/* On @cpu, unless that is negative. False if no thread can be had. */
bool visit_start(struct visit *visit, int cpu);
/* Whether it may be tracing @tid. */
bool visit_holds(const struct visit *visit, pid_t tid);
/* Once it is over. */
void visit_join(struct visit *visit);

#endif
