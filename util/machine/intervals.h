/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of numbers or of times, as users write them. */
#ifndef BRPERF_MACHINE_INTERVALS_H
#define BRPERF_MACHINE_INTERVALS_H

#include "util/data/header.h"

struct interval {
	u64 first, last;
};

typedef VEC(struct interval) interval_vec;

/* "7" or "2-5". */
int intervals_add_numbers(interval_vec *intervals, const char *item, struct error *err);
/* The argument of --time. Percentages are of the time from the first sample to the last. */
int intervals_add_times(interval_vec *intervals, const char *text, const struct header *header,
			struct error *err);
/* Call it between adding and asking. */
void intervals_merge(interval_vec *intervals);
bool intervals_contain(const interval_vec *intervals, u64 value);

#endif
