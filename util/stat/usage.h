/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What getrusage() tells of a command, which needs no perf_event_open(). */
#ifndef BRPERF_STAT_USAGE_H
#define BRPERF_STAT_USAGE_H

#include "util/stat/counts.h"

struct usage {
	u64 user_ns, system_ns;
	u64 switches, minor_faults, major_faults;
};

/* The command must be the only child that is reaped between the two. */
void usage_begin(struct usage *usage);
void usage_end(struct usage *usage);
/* Sets @count, if it is of a software event that @usage knows too. */
void usage_stand_in(const struct usage *usage, struct count *count);

#endif
