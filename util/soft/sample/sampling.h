/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one-run strategy: the program runs natively, but for a short burst now and then. */
#ifndef BRPERF_SOFT_SAMPLE_SAMPLING_H
#define BRPERF_SOFT_SAMPLE_SAMPLING_H

#include "util/soft/output/run.h"

enum sampling_goal { SAMPLE_TIME_AND_BRANCHES, SAMPLE_TIME_ONLY };

/*
 * Until the command ends, nothing is left to follow, or a signal comes. Fills in the timing in the
 * facts. @exec_status is as for workload_check_exec().
 */
int sample_program(struct soft_run *run, enum sampling_goal goal, int *exec_status,
		   struct error *err);

#endif
