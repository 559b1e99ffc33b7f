/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a run's time divides among user space, the kernel and sleep. */
#ifndef BRPERF_EXPLAIN_RUN_TIME_H
#define BRPERF_EXPLAIN_RUN_TIME_H

#include "util/explain/explain.h"

/* Sets the seconds and the two shares. Gives the share that the profile's samples stand for. */
double divide_run_time(const struct profile *profile, struct explanation *explanation);
bool place_is_in_kernel(struct place place);

#endif
