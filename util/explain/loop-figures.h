/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The trips, cycles and misses of a loop, without those of its inner loops. */
#ifndef BRPERF_EXPLAIN_LOOP_FIGURES_H
#define BRPERF_EXPLAIN_LOOP_FIGURES_H

#include "util/explain/iteration.h"
#include "util/explain/rule.h"

struct loop_figures {
	struct region region;
	double iterations;
	double cycles; /* of one iteration */
	double trips; /* infinite if it was not seen to start or end */
	bool trips_are_sure;
	double exit_misses, inner_misses; /* in all iterations */
	bool exits_on_data; /* what it loads decides when it ends */
};

/* Free figures->region. */
void loop_figures_of(struct loop_figures *figures, const struct hot_code *code,
		     const struct hot_group *group, const struct loop *loop,
		     const struct iteration *iteration);
/* "an iteration has 9 instructions and takes 2.5 cycles", and the same when timed alone. */
void add_iteration_evidence(struct inquiry *inquiry, struct finding *finding,
			    const struct loop_figures *figures, const struct iteration *iteration);

#endif
