/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the samples of a timer cost on this machine. */
#ifndef BRPERF_SOFT_TRACE_TIMER_COST_H
#define BRPERF_SOFT_TRACE_TIMER_COST_H

#include "util/base/types.h"

/* The shortest period that the kernel will not throttle, or @wanted_ns if that is longer. */
u64 timer_period(u64 wanted_ns);
/* What a sample costs its thread on this machine, or 0 if there are no timers. Takes some 3 ms. */
double timer_sample_cost_ns(bool with_stack);

struct timer_losses {
	u64 all_ns, lost_ns;
};

/* Spins under a timer for so many @periods, and adds what interrupts took of them. */
void timer_measure_losses(struct timer_losses *losses, u64 period_ns, u32 periods);

#endif
