/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the events of a command or a target: with the PMU, or else in translated code. */
#ifndef BRPERF_STAT_STAT_H
#define BRPERF_STAT_STAT_H

#include "util/record/request.h"
#include "util/stat/counts.h"

enum stat_engine { STAT_ENGINE_AUTO, STAT_ENGINE_HW, STAT_ENGINE_SOFT };

struct stat_request {
	struct record_request target; /* whom to count, which events, and the region */
	enum stat_engine engine;
	int detail; /* -d */
	bool without_events;
	bool wants_cycles; /* among the default events, even at the price of a second run */
	bool keeps_aslr;
	unsigned int repeat; /* 0: until a signal */
	unsigned int interval_ms, interval_count, timeout_ms; /* 0: none */
	const char *before, *after; /* shell commands around each run; may be NULL */

	/* The @number-th interval, from 0, has ended @ns after the start. */
	void (*take_interval)(void *context, u64 number, u64 ns, const struct counts *counts);
	void *context;
};

/* Adds the default events to the request. Of @result it fills the statuses and the signal. */
int stat_count(struct stat_request *request, struct counts *counts, struct record_result *result,
	       struct notes *notes, struct error *err);

#endif
