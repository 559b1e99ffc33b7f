/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Identifies the event behind a branch counter. */
#ifndef BRPERF_PROFILE_BRANCH_COUNTER_H
#define BRPERF_PROFILE_BRANCH_COUNTER_H

#include "util/data/header.h"

enum counter_kind {
	COUNTER_OTHER,
	COUNTER_BRANCHES,
	COUNTER_TAKEN_BRANCHES,
	COUNTER_MISSES,
	COUNTER_INSTRUCTIONS,
	COUNTER_LOADS,
	COUNTER_STORES,
};

struct branch_counter {
	const struct event *event; /* for its full name, letter and origin */
	char name[96]; /* without PMU, modifiers and suffix: "branch-misses" */
	enum counter_kind kind;
};

void branch_counter_describe(struct branch_counter *counter, const struct event *event);
/* Whether the event counts branches: all, or the taken ones. */
bool event_counts_branches(const struct event *event);
/* By name; "branches" is "branch-instructions" too. */
bool branch_counter_is_same(const struct branch_counter *a, const struct branch_counter *b);

#endif
