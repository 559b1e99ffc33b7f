/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a path through the modelled branch predictor. */
#ifndef BRPERF_SOFT_DECODE_MISPREDICTS_H
#define BRPERF_SOFT_DECODE_MISPREDICTS_H

#include "util/soft/decode/path.h"
#include "util/soft/decode/predictor.h"

/*
 * Gives each branch, its edge and the path the predictor's verdicts. The first path->warm_up
 * branches only warm it up. Late in a long path, edges that it has seen are given theirs by lot.
 */
void model_mispredicts(struct predictor *predictor, const struct evidence *evidence,
		       struct path *path);

#endif
