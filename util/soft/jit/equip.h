/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_JIT_EQUIP_H
#define BRPERF_SOFT_JIT_EQUIP_H

#include "util/soft/jit/engine.h"

/* Gives the process of a stopped thread the agent and its workspaces. May give SKIP_THREAD_LEFT. */
enum skip equip_process(struct engine *engine, struct thread *thread);

#endif
