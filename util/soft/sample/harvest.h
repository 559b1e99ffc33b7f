/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SAMPLE_HARVEST_H
#define BRPERF_SOFT_SAMPLE_HARVEST_H

#include "util/soft/jit/engine.h"

/* Makes weighted stacks of a sampled burst that is over, and tells the governor what it cost. */
void harvest_burst(struct engine *engine, struct thread *thread);
/* Reads the bursts that have ended by themselves. */
void harvest_finished(struct engine *engine);

#endif
