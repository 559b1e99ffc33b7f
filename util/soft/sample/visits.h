/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts the sampler's visits, and at the end takes its workspaces out of the program. */
#ifndef BRPERF_SOFT_SAMPLE_VISITS_H
#define BRPERF_SOFT_SAMPLE_VISITS_H

#include "util/soft/sample/sampler.h"

#define DEFAULT_BURST 8000

void visits_start(struct sampler *sampler, struct sampled_thread *thread);
/* Harvests those that are over. */
void visits_collect(struct sampler *sampler);
/* Waits for all to end. */
void visits_end(struct sampler *sampler);
void visits_remove_workspaces(struct sampler *sampler);

#endif
