/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A planted program has one fault, in the function hot(), and its twin is built with -DMENDED. It
 * is named for the kind of finding. Comments that begin "flags:" or "mended flags:" add to -O2 -g.
 */
#ifndef BRPERF_BENCH_PLANTED_H
#define BRPERF_BENCH_PLANTED_H

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* hot() is global, so that no compiler builds its arguments into it. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
/* Hides a value from the compiler, and makes it work one out. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

static inline uint64_t next_random(void)
{
	static uint64_t state = 1;

	state ^= state << 13;
	state ^= state >> 7;
	return state ^= state << 17;
}

/* For @seconds of @clock from the first call; one second if that is NULL. */
static inline int goes_on_by(clockid_t clock, const char *seconds)
{
	static __thread double end;
	struct timespec time;
	double now;

	clock_gettime(clock, &time);
	now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
	if (!end)
		end = now + (seconds ? strtod(seconds, NULL) : 1);
	return now < end;
}

static inline int goes_on(const char *seconds)
{
	return goes_on_by(CLOCK_PROCESS_CPUTIME_ID, seconds);
}

#endif
