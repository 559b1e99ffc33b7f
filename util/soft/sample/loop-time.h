/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of the program's time each burst stands for. */
#ifndef BRPERF_SOFT_SAMPLE_LOOP_TIME_H
#define BRPERF_SOFT_SAMPLE_LOOP_TIME_H

#include "util/soft/sample/speed-model.h"

/*
 * How much of the program's time each burst stands for: as a rule, what its thread has had since
 * the burst before. But time in a loop that fills whole bursts, and is no part of other paths, is
 * kept for the next burst there. So such a loop gets its true share, however few bursts fall in it.
 */

/* 64 bytes of code. */
struct code_line {
	u64 key;
	float kept_ns;
	float branch_ns; /* the pace of the last burst there */
	bool is_shared; /* by a path of many edges */
};

struct shares {
	HASH(struct code_line) lines; /* those that bursts have passed */
	double orphaned_ns; /* of threads that have ended */
};

/* The timer has found a thread at @location. Gives what is not kept, and so is the thread's. */
double shares_add_time(struct shares *shares, location_t location, double ns);
/*
 * The time that a burst with this @path stands for. It may take from
 * @thread_ns. One that was cut short, @completeness below 1, leaves that much more to the next.
 */
double shares_claim(struct shares *shares, const struct path *path, const struct burst_rate *rate,
		    double completeness, double *thread_ns);
/* From one taken branch to the next, in such a loop at @location; else 0. */
double shares_loop_branch_ns(const struct shares *shares, location_t location);
void shares_free(struct shares *shares);

#endif
