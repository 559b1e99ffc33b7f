/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_PROFILE_COUNTER_H
#define BRPERF_PROFILE_COUNTER_H

#include "util/data/header.h"

enum counter_kind {
	COUNTER_OTHER,
	COUNTER_BRANCHES,
	COUNTER_MISSES,
	COUNTER_INSTRUCTIONS,
	COUNTER_LOADS,
	COUNTER_STORES,
};

struct profile_counter {
	const struct event *event; /* for its full name, letter and origin */
	char name[96]; /* without PMU, modifiers and suffix: "branch-misses" */
	enum counter_kind kind;
};

void counter_describe(struct profile_counter *counter, const struct event *event);
/* By name; "branches" is "branch-instructions" too. */
bool counter_is_same(const struct profile_counter *a, const struct profile_counter *b);

#endif
