/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample's branches as frames of a call graph, with each loop in it once. */
#ifndef BRPERF_PROFILE_BRANCH_HISTORY_H
#define BRPERF_PROFILE_BRANCH_HISTORY_H

#include "util/profile/profile.h"

struct history_step {
	u64 address; /* at run time */
	struct history_frame frame;
};

typedef VEC(struct history_step) history_step_vec;

/* Replaces the contents of @steps, newest first. */
void branch_history_of(const struct sample *sample, history_step_vec *steps);

#endif
