/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_JIT_REPAIR_H
#define BRPERF_SOFT_JIT_REPAIR_H

#include "util/soft/jit/engine.h"

/* Whether to wake a thread that sleeps in this call would cut a transfer short. */
bool repair_is_transfer(long call);
/* A quick look. */
bool repair_may_be_needed(const struct registers *registers);

/*
 * An interrupt of ours, or a signal that only a traced thread wakes for, can catch a thread in a
 * system call. Most calls restart by themselves. This hides it from the program where they do not:
 * an EINTR, or a blocking transfer that was cut short.
 *
 * Gives false if the thread has left its stop meanwhile.
 */
bool repair_system_call(struct engine *engine, struct thread *thread, struct registers *registers,
			bool may_inject);

#endif
