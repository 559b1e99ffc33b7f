/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Round figures, in cycles, for the big x86 cores of the last ten years. */
#ifndef BRPERF_EXPLAIN_CPU_MODEL_H
#define BRPERF_EXPLAIN_CPU_MODEL_H

#include "util/data/header.h"
#include "util/insn/effects.h"

#define ISSUE_WIDTH 4.0 /* instructions a cycle */
#define LOAD_LATENCY 5.0 /* from the first cache, or from an earlier store */
#define MISPREDICT_PENALTY 20.0
#define DEAR_MISPREDICT 30.0 /* of a branch that first waits for a load */
#define CALL_COST 5.0 /* two taken branches, the stack and the moves of the convention */
#define SLOWEST_DIVIDE 100.0
#define INSTRUCTION_CACHE_LINES 512
#define FETCH_MISS_COST 6.0 /* the part of the second cache's latency that is not hidden */

/* From its register operands to its result. */
double insn_latency(const struct insn_effects *effects);
/* The widest vectors that compilers use on the recorded CPU; 128 if it is unknown. */
unsigned int cpu_vector_bits(const struct header *header);

#endif
