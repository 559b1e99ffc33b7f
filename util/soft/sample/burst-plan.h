/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long a burst is, and what its timing tells. */
#ifndef BRPERF_SOFT_SAMPLE_BURST_PLAN_H
#define BRPERF_SOFT_SAMPLE_BURST_PLAN_H

#include "util/soft/decode/path.h"
#include "util/soft/trace/core-clock.h"

#define USUAL_BURST 64000

/* In 16 bytes of a loop. */
struct loop_speed {
	u64 key;
	float branches; /* that can be logged there in good time */
};

/* Zeroed is empty. */
struct loop_speeds {
	HASH(struct loop_speed) table;
};

/*
 * A burst crosses only some system calls, and only so many. If most bursts ended at one, the code
 * before it would be in all of them and the code after it in none. So a process's bursts shrink
 * until only one in five is cut short.
 */
struct burst_limit {
	float halvings; /* of the usual length */
};

void burst_limit_note(struct burst_limit *limit, bool was_cut_short);

/* For a thread at @location. @length is the user's, or 0. */
struct burst_plan burst_plan_at(const struct loop_speeds *speeds, struct burst_limit limit,
				location_t location, u32 length);
void loop_speeds_note(struct loop_speeds *speeds, const struct path *path, double log_ns);

struct burst_times {
	double log_ns; /* 0 if the log was cut short */
	double timed_ns; /* of the logged path near native speed; 0 unless it is a loop that was
			    timed */
	double work; /* all that the burst ran, as a multiple of its path */
};

/* @interrupted_at is when the timer last interrupted it, by the TSC. */
struct burst_times burst_times_of(const struct slot *slot, const struct burst_plan *plan,
				  const struct path *path, const struct core_clock *clock,
				  u64 interrupted_at);

#endif
