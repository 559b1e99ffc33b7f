/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Scales a software recording's ranges to the whole run, and gives them the timer's time. */
#ifndef BRPERF_PROFILE_WHOLE_RUN_H
#define BRPERF_PROFILE_WHOLE_RUN_H

#include "util/profile/resolve.h"

/*
 * The stacks are a thin sample of the bursts, so a slow block with few branches may have none.
 * Counts therefore come from the facts, and time from the timer: the stacks only tell how these
 * divide among the ranges that overlap, and among threads. @fact_maps is NULL without facts.
 */
void estimate_whole_run(struct resolver *resolver, const struct map *const *fact_maps);

#endif
