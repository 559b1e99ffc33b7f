/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of diff_compare(), in their order. */
#ifndef BRPERF_PROFILE_DIFF_STEPS_H
#define BRPERF_PROFILE_DIFF_STEPS_H

#include "util/base/statistics.h"
#include "util/profile/diff.h"

/* Fills diff->functions with their amounts, and finds the work that has moved. */
void diff_sum_functions(struct diff *diff);
/* The totals' and the functions' intervals and verdicts; and the functions' order. */
void diff_judge_functions(struct diff *diff);
void diff_match_blocks(struct diff *diff);
/* The blocks' amounts and verdicts, and their order under each function. */
void diff_judge_blocks(struct diff *diff);
/* A part of the last step. */
void diff_judge_by_stacks(struct diff *diff);

/* The variance that sampling adds to an @amount of time. */
double diff_sampling_variance(const struct diff *diff, enum side index, double amount);
/* What changes are fractions of. */
double diff_base(const struct diff *diff, enum metric metric);

#endif
