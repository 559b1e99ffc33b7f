/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides whether the counts of the second run of --exact stand for the first. */
#ifndef BRPERF_SOFT_EXACT_COMPARE_RUNS_H
#define BRPERF_SOFT_EXACT_COMPARE_RUNS_H

#include "util/data/facts.h"
#include "util/record/effort.h"
#include "util/soft/exact/replay.h"

struct run_outcome {
	int wait_status;
	struct effort effort;
};

struct two_runs {
	struct run_outcome timed, counted;
	bool interrupted;
	bool lost_stretches; /* the second ran some code untranslated */
	bool lost_threads; /* and could not take up a thread again */
};

/* Sets facts->mismatch, and warns if there is one. The facts have their blocks by now. */
void compare_runs(const struct two_runs *runs, const struct replay *replay, struct facts *facts,
		  struct notes *notes);

#endif
