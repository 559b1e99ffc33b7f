/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures the clock and the cost of timer samples, on a CPU of the program. */
#ifndef BRPERF_SOFT_SAMPLE_CALIBRATION_H
#define BRPERF_SOFT_SAMPLE_CALIBRATION_H

#include <sys/types.h>

#include "util/soft/trace/core-clock.h"
#include "util/soft/trace/timer-cost.h"

/*
 * For a run that only times. The core's clock and the cost of a timer sample differ between a
 * guest's CPUs and from one second to the next. So the recorder now and then borrows the CPU of a
 * running thread, and measures both there. Zeroed is empty.
 */
struct calibration {
	struct timer_losses losses;
	u64 due_at;
};

/* Does nothing until it is due. @period_ns is the timer's, or 0. */
void calibrate_beside(struct calibration *calibration, struct core_clock *clock, pid_t tid,
		      u64 period_ns);
/* What share of a timer period is the program's own time. */
double calibration_useful_share(struct calibration *calibration, u64 period_ns);

#endif
