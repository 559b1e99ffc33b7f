/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Estimates how often each edge ran, by giving each burst a weight. */
#ifndef BRPERF_SOFT_ESTIMATE_BURST_WEIGHTS_H
#define BRPERF_SOFT_ESTIMATE_BURST_WEIGHTS_H

#include "util/soft/estimate/bursts.h"
#include "util/soft/estimate/evidence.h"

/* Where nothing is measured: the middle, on a ratio scale, of what programs reach. */
#define GUESSED_IPC 2.0

/* The native time of a path that was not timed, until anchors correct it. */
double guess_path_ns(const struct burst *burst, double instructions, double cycles_per_ns);

/*
 * The run is taken to be each burst's path, repeated so many times. Fills in the count of every
 * edge and its error, and @weights for the bursts. Documentation/internals.md has the method.
 */
void weigh_bursts(struct evidence *evidence, const struct bursts *bursts, double *weights);

#endif
