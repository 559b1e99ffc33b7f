/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a block costs when all its data is in the first cache. */
#ifndef BRPERF_EXPLAIN_WARM_COST_H
#define BRPERF_EXPLAIN_WARM_COST_H

#include "util/explain/iteration.h"
#include "util/explain/rule.h"

struct warm_cost {
	double cycles; /* a pass */
	enum basis basis;
	const char *how; /* follows "N cycles" */
};

/* @iteration goes through @node, or is NULL. */
struct warm_cost modelled_warm_cost(struct hot_code *code, u32 node,
				    const struct iteration *iteration);
/* Runs the block's code, if the user asked for that. False if not; or with a note if it cannot. */
bool measure_warm_cost(struct inquiry *inquiry, u32 node, struct warm_cost *cost);

#endif
