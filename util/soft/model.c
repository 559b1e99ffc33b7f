// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/model.h"

#include "util/data/abi.h"

#define WARM_UP_HOPS 100

static bool mispredicts_branch(struct predictor *predictor, const struct edge *edge)
{
	if (edge->type == PERF_BR_CALL || edge->type == PERF_BR_IND_CALL)
		predictor_call(predictor, edge->key.end + edge->branch_size);
	switch (edge->type) {
	case PERF_BR_COND:
		return predictor_conditional(predictor, edge->key.end, true);
	case PERF_BR_IND:
	case PERF_BR_IND_CALL:
		return predictor_indirect(predictor, edge->key.end, edge->key.target);
	case PERF_BR_RET:
		return predictor_return(predictor, edge->key.target);
	default:
		return false;
	}
}

void model_mispredicts(struct predictor *predictor, const struct tally *tally, struct path *path)
{
	path->warm_up = MIN(WARM_UP_HOPS, path->hops.nr / 8);
	path->misses = 0;
	predictor_restart(predictor);
	for (size_t i = 0; i < path->hops.nr; i++) {
		struct hop *hop = &path->hops.v[i];
		struct edge *edge = hop_step(path, hop)->edge;

		if (!edge)
			continue;
		for (u32 passed = 0; passed < edge->nr_not_taken; passed++)
			hop->misses += predictor_conditional(
				predictor, tally->not_taken.v[edge->first_not_taken + passed],
				false);
		hop->mispredicted = mispredicts_branch(predictor, edge);
		hop->misses += hop->mispredicted;
		path->misses += hop->misses;
		if (i >= path->warm_up && edge->modelled < INT32_MAX) {
			edge->modelled++;
			edge->mispredicts += hop->mispredicted;
			edge->misses += hop->misses;
		}
	}
}
