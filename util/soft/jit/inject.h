/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has a stopped thread make system calls for the recorder. */
#ifndef BRPERF_SOFT_JIT_INJECT_H
#define BRPERF_SOFT_JIT_INJECT_H

#include "util/soft/jit/process.h"
#include "util/soft/x86/call-stub.h"

/*
 * The calls run from a stub that also puts back the thread's registers and signal mask, so the
 * program goes on unharmed if we die halfway. A signal that the thread has stopped with is lost.
 * Calls that were not made have -ENOSYS in @results.
 */
enum skip inject_calls(struct tracee *tracee, const struct injected_call *calls, size_t nr_calls,
		       u64 *results);

/*
 * For a process that has stopped at the end of an exec: once it is let go, it executes the same
 * program again. None of that has run yet, so it cannot tell.
 */
void inject_exec_again(pid_t pid, struct objects *objects);

#endif
