/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TRACE_INJECT_H
#define BRPERF_SOFT_TRACE_INJECT_H

#include "util/soft/jit/workspace.h"
#include "util/soft/trace/tracer.h"

/*
 * Has a stopped thread make system calls for us. They run from a stub that also puts back the
 * thread's registers and signal mask, so the program goes on unharmed if we die halfway.
 */
struct injection {
	pid_t tid;
	struct code_map *map;
	bool left; /* the thread is no longer in the stop that it was in, but in @stop */
	struct stop stop;
};

/*
 * Has the process map a new file twice, at the addresses in @file if those are free. The caller
 * must close it.
 */
bool inject_mapping(struct injection *injection, u64 size, struct shared_file *file);
/* No thread of the process may be in a workspace. */
void inject_removal(struct injection *injection, const struct workspaces *workspaces);

#endif
