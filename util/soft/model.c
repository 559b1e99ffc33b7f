// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/model.h"

#include "util/base/random.h"
#include "util/data/abi.h"

#define WARM_UP_HOPS 100
/* Predicting is the dearest part of reading a burst, and more of the same teaches it little. */
#define HOPS_ALWAYS_PREDICTED 8192
#define WINDOW 2048
#define MOST_UNKNOWN_SHARE 0.1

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

static void predict(struct predictor *predictor, const struct tally *tally, struct hop *hop,
		    struct edge *edge, bool is_warm)
{
	for (u32 passed = 0; passed < edge->nr_not_taken; passed++)
		hop->misses += predictor_conditional(
			predictor, tally->not_taken.v[edge->first_not_taken + passed], false);
	hop->mispredicted = mispredicts_branch(predictor, edge);
	hop->misses += hop->mispredicted;
	if (is_warm && edge->modelled < INT32_MAX) {
		edge->modelled++;
		edge->mispredicts += hop->mispredicted;
		edge->misses += hop->misses;
	}
}

/* As often as the predictor has missed on this edge. */
static void draw(struct random *random, struct hop *hop, const struct edge *edge)
{
	u32 lot = (random_u64(random) >> 32) * edge->modelled >> 32;

	hop->mispredicted = lot < edge->mispredicts;
	if (edge->misses <= edge->modelled)
		hop->misses = lot < edge->misses;
	else
		hop->misses = (edge->misses + lot) / edge->modelled;
}

static bool is_familiar(const struct path *path, size_t first, size_t end)
{
	size_t unknown = 0;

	for (size_t i = first; i < end; i++) {
		const struct edge *edge = hop_step(path, &path->hops.v[i])->edge;

		unknown += edge && !edge->modelled;
	}
	return unknown <= (end - first) * MOST_UNKNOWN_SHARE;
}

void model_mispredicts(struct predictor *predictor, const struct tally *tally, struct path *path)
{
	struct random random = { tally->facts.bursts };
	size_t warm_from = path->warm_up = MIN(WARM_UP_HOPS, path->hops.nr / 8);
	bool draws = false;

	path->misses = 0;
	predictor_restart(predictor);
	for (size_t i = 0; i < path->hops.nr; i++) {
		struct hop *hop = &path->hops.v[i];
		struct edge *edge = hop_step(path, hop)->edge;

		if (i >= HOPS_ALWAYS_PREDICTED && !(i % WINDOW)) {
			bool drew = draws;

			draws = is_familiar(path, i, MIN(i + WINDOW, path->hops.nr));
			if (drew && !draws) {
				predictor_restart(predictor);
				warm_from = i + WARM_UP_HOPS;
			}
		}
		if (edge && draws)
			draw(&random, hop, edge);
		else if (edge)
			predict(predictor, tally, hop, edge, i >= warm_from);
		path->misses += hop->misses;
	}
}
