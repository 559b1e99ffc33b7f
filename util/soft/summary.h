/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user hears at the end of a software recording. */
#ifndef BRPERF_SOFT_SUMMARY_H
#define BRPERF_SOFT_SUMMARY_H

#include "util/soft/exact/compare-runs.h"
#include "util/soft/output/run.h"

void summarise_sampling(const struct soft_run *run, struct record_result *result);
/* Warns if the second run of --exact missed branches, and notes that in @runs. */
void summarise_exact(const struct soft_run *counted, struct two_runs *runs,
		     struct record_result *result);
/* Warns of what a counted run has missed, and tells whether there is any. */
bool summarise_untranslated(const struct soft_run *counted);

#endif
