/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The software engine without a recording: the totals of one run, for `stat`. */
#ifndef BRPERF_SOFT_TOTALS_H
#define BRPERF_SOFT_TOTALS_H

#include "util/record/request.h"
#include "util/record/workload.h"
#include "util/soft/estimate/evidence.h"

struct soft_totals {
	double counts[NR_SOFT_COUNTERS]; /* but for the cycles */
	bool has_counted; /* false if the region never began, or nothing could be translated */
	bool is_whole;
};

/* Releases the prepared @command, and follows it until it ends or cannot be followed. */
int soft_count(const struct record_request *request, struct workload *command,
	       struct signals *signals, struct soft_totals *totals, struct notes *notes,
	       struct error *err);

struct soft_time {
	double user_ns, cycles;
};

/* The same, natively under a timer, which finds the time in the request's region. */
int soft_time(const struct record_request *request, struct workload *command,
	      struct signals *signals, struct soft_time *time, int *exec_status,
	      struct notes *notes, struct error *err);

/* The core's clock just now. */
double soft_cycles_per_ns(void);

#endif
