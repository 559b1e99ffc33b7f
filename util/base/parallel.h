/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops whose iterations run on all cores. */
#ifndef BRPERF_BASE_PARALLEL_H
#define BRPERF_BASE_PARALLEL_H

#include "util/base/types.h"

#define PARALLEL_MAX_WORKERS 16

/* The CPUs that we may run on, or $BRPERF_THREADS; at most PARALLEL_MAX_WORKERS. */
unsigned int parallel_workers(void);

/* Calls @work once for each item in [0, nr), and waits. @worker is below parallel_workers(). */
void parallel_for(size_t nr, void (*work)(void *context, size_t item, unsigned int worker),
		  void *context);

/* Runs two jobs, side by side if there are two workers, and waits. */
void parallel_pair(void (*first)(void *context), void (*second)(void *context), void *context);

#endif
