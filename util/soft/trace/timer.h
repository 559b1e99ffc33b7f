/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TRACE_TIMER_H
#define BRPERF_SOFT_TRACE_TIMER_H

#include "util/record/ring.h"

/* A thread's cpu-clock samples in user space, with news of the code that it maps. */
struct timer {
	u64 period_ns;
	u64 sampled_ns, taken_ns; /* since timer_take_times(), and the count at that moment */
	int fd; /* -1 if it has none */
	struct ring ring;
};

enum timer_news_kind {
	TIMER_SAMPLE,
	TIMER_CODE_MAPPING,
	TIMER_DATA_MAPPING,
	TIMER_RENAMING, /* of the thread whose id is in @address */
	TIMER_LOSS
};

struct timer_news {
	enum timer_news_kind kind;
	u64 address, size;
};

bool timer_open(struct timer *timer, pid_t tid, u64 period_ns);
/* Its samples so far must have been read. */
void timer_set_period(struct timer *timer, u64 period_ns);
void timer_close(struct timer *timer);
bool timer_next(struct timer *timer, struct timer_news *news);

struct timer_times {
	u64 all_ns, sampled_ns; /* the rest was in the kernel, or after a thread's last sample */
};

/* The CPU time since the last call. It interrupts a thread that is running. */
struct timer_times timer_take_times(struct timer *timer);

/* The shortest period that the kernel will not throttle, or @wanted_ns if that is longer. */
u64 timer_period(u64 wanted_ns);
/* What a sample costs its thread on this machine, or 0 if there are no timers. Takes some 2 ms. */
double timer_sample_cost_ns(void);

struct timer_losses {
	u64 all_ns, lost_ns;
};

/* Spins under a timer for so many @periods, and adds what interrupts took of them. */
void timer_measure_losses(struct timer_losses *losses, u64 period_ns, u32 periods);

#endif
