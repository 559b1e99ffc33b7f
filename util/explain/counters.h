/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a hardware recording's cycle distributions and other events say of a stalled block. */
#ifndef BRPERF_EXPLAIN_COUNTERS_H
#define BRPERF_EXPLAIN_COUNTERS_H

#include "util/explain/rule.h"

/* Adds nothing where the recording has none of them. */
void add_counter_evidence(struct inquiry *inquiry, struct finding *finding, u32 node);

#endif
