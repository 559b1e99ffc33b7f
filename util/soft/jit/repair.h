/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hides from a thread that being traced has woken it in a system call. */
#ifndef BRPERF_SOFT_JIT_REPAIR_H
#define BRPERF_SOFT_JIT_REPAIR_H

#include "util/soft/jit/tracee.h"

/*
 * The kernel wakes a traced thread for signals that it ignores, and for PTRACE_INTERRUPT. Most
 * calls then restart by themselves. Others give EINTR, and are restarted here. A transfer that was
 * cut short is finished from the thread's workspace: tracee.is_finishing is then set, and the
 * thread must be resumed up to the end of that call.
 *
 * Each of these gives false if the thread has left its stop meanwhile.
 */

/* At such a stop. With @stops_at_calls, it has been resumed to each system call. */
bool repair_call(struct tracee *tracee, struct registers *registers, bool stops_at_calls);
/* At the end of the call that finishes a transfer. It may have been cut short too. */
bool repair_after_finishing(struct tracee *tracee, struct registers *registers);
/* At the end of any other call, where the signal has not been reported yet. */
bool repair_before_signal(struct tracee *tracee, struct registers *registers);

#endif
