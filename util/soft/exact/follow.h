/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run that --exact counts: traces the command and its offspring throughout. */
#ifndef BRPERF_SOFT_EXACT_FOLLOW_H
#define BRPERF_SOFT_EXACT_FOLLOW_H

#include "util/soft/output/run.h"

/* Until the command ends or cannot be followed; then detaches. */
int count_command(struct soft_run *run, struct error *err);

#endif
