/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_ATTEND_H
#define BRPERF_SOFT_ATTEND_H

#include "util/soft/engine.h"

/*
 * The recorder spins during a burst, so that code which the thread comes to can be translated while
 * it waits. Else the burst would end there, and only well-known code would be seen.
 */

/* Before a thread that runs on @cpu is stopped: it cannot be attended from there. */
void attend_step_aside(const struct engine *engine, const struct thread *thread, int cpu);
/* Decides whether its next burst may ask, and puts that in its plan. */
void attend_plan(const struct engine *engine, struct thread *thread);
/* As strategy.attend. */
bool attend_bursts(struct engine *engine);
/* Its burst is over: translates what it lacked, for the next. */
void attend_review(struct engine *engine, struct thread *thread);

#endif
