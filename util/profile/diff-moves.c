// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/diff-moves.h"

#include <math.h>

#include "util/base/text.h"
#include "util/profile/code-reader.h"
#include "util/profile/diff-names.h"

#define LEAST_SHARE 0.002 /* so a side has at most 500 candidates */
#define LEAST_LIKENESS 0.7
#define SOLE_CALLER_PART 0.9

/* A function that ran on one side only. */
struct loner {
	struct diff_function *function;
	u64_vec shingles; /* hashes of each two instructions in a row, sorted */
};

typedef VEC(struct loner) loner_vec;

static double amount_of(const struct diff *diff, const struct diff_function *function,
			enum side side)
{
	return function->amounts[diff->counted ? METRIC_INSTRUCTIONS : METRIC_TIME][side];
}

static int compare_hashes(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

static void read_shingles(const struct diff_side *side, struct place place, u64_vec *shingles)
{
	const struct code_reader code = code_reader_of(side->profile, side->event, place.binary);

	code_symbol_hashes(&code, place_symbol(place), shingles);
	for (size_t i = 0; i + 1 < shingles->nr; i++)
		shingles->v[i] = hash_mix(shingles->v[i] + 1, shingles->v[i + 1]);
	vec_sort(shingles, compare_hashes);
}

static void find_loners(struct diff *diff, enum side side, loner_vec *loners)
{
	double total = diff->sides[side].amounts[diff->counted ? METRIC_INSTRUCTIONS : METRIC_TIME];

	vec_for_each(each, &diff->functions) {
		struct diff_function *function = *each;
		struct place place = function->places[side];
		struct loner *loner;

		if (function->places[!side].binary || !place_symbol(place) ||
		    amount_of(diff, function, side) < LEAST_SHARE * total ||
		    namer_is_shared(diff->namer, side, place.binary))
			continue;
		loner = vec_add(loners);
		loner->function = function;
		read_shingles(&diff->sides[side], place, &loner->shingles);
	}
}

static double likeness(const u64_vec *a, const u64_vec *b)
{
	size_t common = 0;

	for (size_t i = 0, j = 0; i < a->nr && j < b->nr;) {
		int order = COMPARE(a->v[i], b->v[j]);

		common += !order;
		i += order <= 0;
		j += order >= 0;
	}
	return common ? 2.0 * (double)common / (double)(a->nr + b->nr) : 0;
}

static void merge(struct diff_function *into, struct diff_function *from, enum move move)
{
	for (int side = 0; side < NR_SIDES; side++) {
		for (int metric = 0; metric < NR_METRICS; metric++)
			into->amounts[metric][side] += from->amounts[metric][side];
		if (!into->places[side].binary)
			into->places[side] = from->places[side];
	}
	from->merged_into = into;
	into->move = move;
	into->other = move ? from->name : NULL;
}

static void merge_renamed(loner_vec *loners)
{
	vec_for_each(old, &loners[OLD]) {
		struct diff_function *best = NULL;
		double most = LEAST_LIKENESS;

		vec_for_each(new, &loners[NEW]) {
			double like = new->function->places[OLD].binary ?
					      0 :
					      likeness(&old->shingles, &new->shingles);

			if (like > most) {
				best = new->function;
				most = like;
			}
		}
		if (best)
			merge(best, old->function,
			      place_symbol(best->places[NEW])->is_unnamed ? MOVE_NONE :
									    MOVE_RENAMED);
	}
}

struct caller {
	struct diff_function *key;
	double calls;
};

static struct diff_function *sole_caller(struct diff *diff, enum side side, struct place place)
{
	u64 start = place_symbol(place)->start;
	HASH(struct caller) callers = { 0 };
	struct diff_function *sole = NULL;
	double calls = 0;

	vec_for_each(edge, &diff->sides[side].event->edges) {
		if (edge->key.to.binary != place.binary || edge->key.to.address != start ||
		    place_symbol(edge->key.from) == place_symbol(place))
			continue;
		hash_get(&callers, namer_function_at(diff->namer, side, edge->key.from))->calls +=
			(double)edge->count;
		calls += (double)edge->count;
	}
	vec_for_each(caller, &callers) {
		if (caller->calls >= SOLE_CALLER_PART * calls)
			sole = caller->key;
	}
	hash_free(&callers);
	return sole;
}

/* Where lines are known the debug information has spoken, and a callee that is gone is gone. */
static void merge_into_caller(struct diff *diff, enum side side, struct diff_function *function)
{
	struct diff_function *caller = sole_caller(diff, side, function->places[side]);
	struct source_line line;

	if (!caller || caller == function || !caller->places[!side].binary ||
	    place_line(caller->places[!side], &line) || ends_with(function->name, "@plt"))
		return;
	if (amount_of(diff, caller, !side) - amount_of(diff, caller, side) >=
	    amount_of(diff, function, side) / 2)
		merge(caller, function, side == OLD ? MOVE_ABSORBED : MOVE_SHED);
}

void diff_merge_moved(struct diff *diff)
{
	loner_vec loners[NR_SIDES] = { 0 };
	size_t kept = 0;

	for (int side = 0; side < NR_SIDES; side++)
		find_loners(diff, side, &loners[side]);
	merge_renamed(loners);
	for (int side = 0; side < NR_SIDES; side++) {
		vec_for_each(loner, &loners[side]) {
			if (!loner->function->merged_into && !loner->function->places[!side].binary)
				merge_into_caller(diff, side, loner->function);
			vec_free(&loner->shingles);
		}
		vec_free(&loners[side]);
	}
	vec_for_each(function, &diff->functions) {
		if (!(*function)->merged_into)
			diff->functions.v[kept++] = *function;
	}
	diff->functions.nr = kept;
}
