// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/decode/mispredicts.h"

#include "util/base/random.h"
#include "util/data/abi.h"

#define WARM_UP_BRANCHES 100
/* Predicting is the dearest part of reading a burst, and more of the same teaches it little. */
#define WINDOW 2048 /* a burst's first is always predicted */
#define EARLY_BRANCHES 8192
#define WELL_MODELLED 4096 /* executions that spare an edge the rest of those */
#define MOST_UNKNOWN_SHARE 0.1
#define LOOK_EVERY 11

static bool mispredicts_branch(struct predictor *predictor, const struct range_edge *edge)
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

static void predict(struct predictor *predictor, const struct evidence *evidence,
		    struct taken_branch *branch, struct range_edge *edge, bool is_warm)
{
	for (u32 passed = 0; passed < edge->nr_not_taken; passed++)
		branch->misses += predictor_conditional(
			predictor, evidence->not_taken.v[edge->first_not_taken + passed], false);
	branch->mispredicted = mispredicts_branch(predictor, edge);
	branch->misses += branch->mispredicted;
	if (is_warm && edge->modelled < INT32_MAX) {
		edge->modelled++;
		edge->mispredicts += branch->mispredicted;
		edge->misses += branch->misses;
	}
}

/* As often as the predictor has missed on this edge. */
static void draw(struct random *random, struct taken_branch *branch, const struct range_edge *edge)
{
	u32 lot = (random_u64(random) >> 32) * edge->modelled >> 32;

	branch->mispredicted = lot < edge->mispredicts;
	if (edge->misses <= edge->modelled)
		branch->misses = lot < edge->misses;
	else
		branch->misses = (edge->misses + lot) / edge->modelled;
}

static bool is_familiar(const struct path *path, size_t first, size_t end)
{
	u32 enough = first < EARLY_BRANCHES ? WELL_MODELLED : 1;
	size_t unknown = 0;

	for (size_t i = first; i < end; i += LOOK_EVERY) {
		const struct range_edge *edge = path_step_of(path, &path->branches.v[i])->edge;

		unknown += edge && edge->modelled < enough;
	}
	return unknown * LOOK_EVERY <= (end - first) * MOST_UNKNOWN_SHARE;
}

static u32 draw_window(struct random random, struct path *path, size_t first, size_t end)
{
	u32 misses = 0;

	for (struct taken_branch *branch = path->branches.v + first;
	     branch < path->branches.v + end; branch++) {
		const struct range_edge *edge = path_step_of(path, branch)->edge;

		if (edge)
			draw(&random, branch, edge);
		misses += branch->misses;
	}
	return misses;
}

static u32 predict_window(struct predictor *predictor, const struct evidence *evidence,
			  struct path *path, size_t first, size_t end, size_t warm_from)
{
	u32 misses = 0;

	for (size_t i = first; i < end; i++) {
		struct taken_branch *branch = &path->branches.v[i];
		struct range_edge *edge = path_step_of(path, branch)->edge;

		if (edge)
			predict(predictor, evidence, branch, edge, i >= warm_from);
		misses += branch->misses;
	}
	return misses;
}

void model_mispredicts(struct predictor *predictor, const struct evidence *evidence,
		       struct path *path)
{
	struct random seeds = { evidence->facts.bursts };
	size_t warm_from = path->warm_up = MIN(WARM_UP_BRANCHES, path->branches.nr / 8);

	path->misses = 0;
	predictor_restart(predictor);
	for (size_t first = 0, predicted = 0; first < path->branches.nr; first += WINDOW) {
		size_t end = MIN(first + WINDOW, path->branches.nr);

		if (first && is_familiar(path, first, end)) {
			path->misses += draw_window((struct random){ random_u64(&seeds) }, path,
						    first, end);
			continue;
		}
		if (predicted != first) {
			predictor_restart(predictor);
			warm_from = first + WARM_UP_BRANCHES;
		}
		path->misses += predict_window(predictor, evidence, path, first, end, warm_from);
		predicted = end;
	}
}
