/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Maps workspaces into a process and out again, by way of a stopped thread. */
#ifndef BRPERF_SOFT_JIT_MAPPINGS_H
#define BRPERF_SOFT_JIT_MAPPINGS_H

#include "util/soft/jit/process.h"

/* Whether no limit of the process makes @size more bytes matter. */
bool mappings_can_spare(pid_t tid, u64 size);
/* Gives @workspace, which may have none yet, a new segment with streams of @stream_size. */
enum skip mappings_replace(struct tracee *tracee, struct workspace *workspace, u32 stream_size);
/* Removes the workspaces that no thread has taken, and those of recorders that were killed. */
enum skip mappings_remove(struct tracee *tracee);

#endif
