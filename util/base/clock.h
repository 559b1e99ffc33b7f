/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system's clocks, in nanoseconds. */
#ifndef BRPERF_BASE_CLOCK_H
#define BRPERF_BASE_CLOCK_H

#include <sys/time.h>
#include <time.h>

#include "util/base/types.h"

static inline u64 timeval_ns(struct timeval time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + (u64)time.tv_usec * NSEC_PER_USEC;
}

/* 0 if there is no such clock. */
static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now) < 0)
		return 0;
	return (u64)now.tv_sec * NSEC_PER_SEC + (u64)now.tv_nsec;
}

static inline struct timespec timespec_of(u64 ns)
{
	return (struct timespec){ (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

static inline u64 monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
