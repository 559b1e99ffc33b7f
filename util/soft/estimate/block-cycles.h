/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From counts and timer samples to the cycles of each block. */
#ifndef BRPERF_SOFT_ESTIMATE_BLOCK_CYCLES_H
#define BRPERF_SOFT_ESTIMATE_BLOCK_CYCLES_H

#include "util/soft/estimate/evidence.h"

/*
 * Divides the time that the timer found in each block by its executions. Fills in the cycles of
 * every edge, and the objects, blocks and (if facts.exact) edges of the facts.
 */
void estimate_cycles(struct evidence *evidence);
/* Only the cycles of every edge. */
void estimate_edge_cycles(struct evidence *evidence);

#endif
