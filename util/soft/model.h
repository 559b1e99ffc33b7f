/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_MODEL_H
#define BRPERF_SOFT_MODEL_H

#include "util/soft/path.h"
#include "util/soft/predictor.h"

/*
 * Gives each hop, its edge and the path the predictor's verdicts. The first path->warm_up hops only
 * warm it up. Late in a long path, edges that it has seen are given theirs by lot.
 */
void model_mispredicts(struct predictor *predictor, const struct tally *tally, struct path *path);

#endif
