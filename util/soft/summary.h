/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SUMMARY_H
#define BRPERF_SOFT_SUMMARY_H

#include "util/soft/jit/engine.h"

/* What the user hears at the end of a software recording. */

/* Tells if the program at @path is one that cannot work while it is traced. */
void explain_failed_program(const char *path, struct notes *notes);
void summarise_sampling(const struct engine *engine, struct record_result *result);
/* Warns if the two runs of --exact evidently differ, or if the second missed branches. */
void summarise_exact(const struct engine *timed, const struct engine *counted,
		     struct record_result *result);

#endif
