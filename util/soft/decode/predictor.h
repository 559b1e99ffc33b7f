/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The branch predictor that stands in for a PMU. */
#ifndef BRPERF_SOFT_DECODE_PREDICTOR_H
#define BRPERF_SOFT_DECODE_PREDICTOR_H

#include "util/base/types.h"

/*
 * The model behind branch-misses where no PMU counts them: a TAGE-like predictor of directions
 * and of indirect targets, and a return stack. It is a model of no particular CPU.
 *
 * It sees only stretches of the run, in which the real predictor has long been warm. So a branch
 * that it has never seen, and a return whose call it did not see, count as predicted.
 */
struct predictor;

struct predictor *predictor_new(void);
void predictor_free(struct predictor *predictor);

/* A new stretch of path begins: forget the history and the return stack, keep what was learnt. */
void predictor_restart(struct predictor *predictor);

/* Each learns from one executed branch. True means that the branch was mispredicted. */
bool predictor_conditional(struct predictor *predictor, u64 pc, bool taken);
bool predictor_indirect(struct predictor *predictor, u64 pc, u64 target);
bool predictor_return(struct predictor *predictor, u64 target);

/* For every call; an indirect one goes to predictor_indirect() as well. */
void predictor_call(struct predictor *predictor, u64 return_address);

#endif
