/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts and ends the sampler's visits. */
#ifndef BRPERF_SOFT_SAMPLE_VISITS_H
#define BRPERF_SOFT_SAMPLE_VISITS_H

#include "util/soft/sample/sampler.h"

void visits_start(struct sampler *sampler, struct sampled_thread *thread);
/* Harvests those that are over. */
void visits_collect(struct sampler *sampler);
/* Waits for all to end. */
void visits_end(struct sampler *sampler);
/* After that: stops the thread for @work if it runs, or will not notice being woken, and waits. */
void visits_do_last_work(struct sampler *sampler, struct sampled_thread *thread,
			 enum skip (*work)(struct visit *visit, struct registers *registers));

#endif
