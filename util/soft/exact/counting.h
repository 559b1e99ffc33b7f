/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps each thread of the counted run in translated code. */
#ifndef BRPERF_SOFT_EXACT_COUNTING_H
#define BRPERF_SOFT_EXACT_COUNTING_H

#include "util/soft/exact/threads.h"

/*
 * A thread leaves for each system call, which runs at its own address, and is put back at the stop
 * that follows. It logs at the start of the run, in code that may change, and for a window after
 * each trigger; otherwise it is in counting code.
 *
 * Each of these gets a stopped thread and resumes or parks it, unless it leaves its stop meanwhile.
 */
void counting_at_interrupt(struct counting *counting, struct counted_thread *thread,
			   struct registers *registers);
void counting_at_signal(struct counting *counting, struct counted_thread *thread,
			struct registers *registers, int signal);
void counting_at_syscall(struct counting *counting, struct counted_thread *thread,
			 struct registers *registers);

/* Every few milliseconds: for a thread that is parked or has strayed. */
void counting_retry(struct counting *counting, struct counted_thread *thread);

#endif
