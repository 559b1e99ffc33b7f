/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Backs large workspaces with huge pages. */
#ifndef BRPERF_SOFT_JIT_HUGE_PAGES_H
#define BRPERF_SOFT_JIT_HUGE_PAGES_H

#include "util/soft/jit/workspace.h"

/*
 * Page faults and TLB misses are a quarter of what a burst costs in large code. So the recorder
 * turns the pages of a workspace that has much code into huge ones, ahead of their use.
 */

/* Makes at most one, which may take milliseconds, and tells whether it has. */
bool huge_pages_advance(struct workspace *workspace);

#endif
