/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every heading says of a software recording: the run's time, and the evidence. */
#ifndef BRPERF_UI_RUN_HEADING_H
#define BRPERF_UI_RUN_HEADING_H

#include "util/base/out.h"
#include "util/profile/profile.h"

/* NULL unless the software recorder made the profile. */
const struct run_summary *profile_run(const struct profile *profile);

/* "2766 timer samples, 312 bursts" */
void format_evidence(struct out *out, const struct run_summary *run);
/* "3.02 s wall, 2.95 s user, 50.0 ms kernel". False, and nothing, if the file lacks them. */
bool format_run_time(struct out *out, const struct run_summary *run);
/* The first of describe_run_limits() in a few words, or NULL. */
const char *run_limit_in_brief(const struct run_summary *run);

/* These append lines, kept in @arena, or nothing. */

void describe_run_time(string_vec *lines, struct arena *arena, const struct run_summary *run);
/* What to do if the evidence is thin, or much time was in the kernel. */
void describe_run_limits(string_vec *lines, struct arena *arena, const struct run_summary *run);

#endif
