/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SUMMARY_H
#define BRPERF_SOFT_SUMMARY_H

#include "util/soft/exact/compare-runs.h"
#include "util/soft/jit/engine.h"

/* What the user hears at the end of a software recording. */

/* Tells if the program at @path is one that cannot work while it is traced. */
void explain_failed_program(const char *path, struct notes *notes);
void summarise_sampling(const struct engine *engine, struct record_result *result);
/* Warns if the second run of --exact missed branches, and notes that in @runs. */
void summarise_exact(const struct engine *counted, struct two_runs *runs,
		     struct record_result *result);

#endif
