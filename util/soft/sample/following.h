/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the table of tasks up to date, by the kernel's events or else by procfs. */
#ifndef BRPERF_SOFT_SAMPLE_FOLLOWING_H
#define BRPERF_SOFT_SAMPLE_FOLLOWING_H

#include "util/soft/sample/sampler.h"

/* Of the command, which is still held, or of the processes and threads to attach to. */
int following_start(struct sampler *sampler, struct error *err);
/* Takes in all that has happened. */
void following_catch_up(struct sampler *sampler);
/* For a visit, which may write nothing: whether what we know of the process's code still holds. */
bool following_is_current(struct sampler *sampler, struct sampled_thread *thread);
/* When the timer last found @thread, by what is queued as well, before @time. */
u64 following_last_interrupt(struct sampler *sampler, const struct sampled_thread *thread,
			     u64 time);
/* The CPU time of the program so far, in the kernel too. */
u64 following_cpu_ns(struct sampler *sampler);
void following_stop(struct sampler *sampler);

#endif
