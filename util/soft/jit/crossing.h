/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which system calls a thread may make in the middle of a burst. */
#ifndef BRPERF_SOFT_JIT_CROSSING_H
#define BRPERF_SOFT_JIT_CROSSING_H

#include "util/soft/jit/tracee.h"

/*
 * For a thread that is about to make one. It stays traced meanwhile, so the call must be one that a
 * needless wake-up cannot change, and must come back to the same code in the same thread. This may
 * wait for a moment, until that is so.
 */
bool call_can_be_crossed(const struct tracee *tracee, const struct registers *registers);

#endif
