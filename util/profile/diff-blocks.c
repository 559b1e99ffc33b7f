// SPDX-License-Identifier: GPL-2.0-or-later
/* Divides each function's change among its blocks, and tells why each has changed. */
#include <math.h>

#include "util/profile/diff-steps.h"

#define NOTABLE_SHARE 0.005

struct block_count {
	struct place key;
	double amount;
};

static void divide_counts(struct diff *diff, enum side index)
{
	const struct diff_side *side = &diff->sides[index];
	enum metric metric = diff->config.metric;
	double runs = (double)side->runs.list.nr;
	HASH(struct block_count) counts = { 0 };

	vec_for_each(work, &side->runs.work)
		hash_get(&counts, range_end(&work->code))->amount += metric == METRIC_INSTRUCTIONS ?
									     work->instructions :
									     work->branches;
	vec_for_each(pair, &diff->pairs) {
		const struct block *block = pair->blocks[index];
		double amount = block ? hash_get(&counts, range_end(&block->key))->amount : 0;

		if (!block || amount <= 0)
			continue;
		pair->amounts[index] = amount / runs / (diff->shares ? side->amounts[metric] : 1);
		pair->per_pass[index] = amount / (double)MAX(block->stats.count, 1);
	}
	hash_free(&counts);
}

static double weight_of(const struct diff *diff, const struct block_pair *pair, enum side side)
{
	const struct block *block = pair->blocks[side];

	if (!block)
		return 0;
	return diff->unit == UNIT_PASSES ? (double)block->stats.count :
					   blocks_weight(&diff->sides[side].blocks, &block->stats);
}

static void divide_time(const struct diff *diff, const struct diff_function *function,
			enum side side)
{
	double sum = 0;

	vec_for_each(pair, &function->pairs)
		sum += weight_of(diff, *pair, side);
	for (size_t i = 0; i < function->pairs.nr && sum > 0; i++) {
		struct block_pair *pair = function->pairs.v[i];
		const struct pass_stats *stats;

		if (!pair->blocks[side])
			continue;
		stats = &pair->blocks[side]->stats;
		pair->amounts[side] = function->change.amounts[side] * weight_of(diff, pair, side) /
				      sum;
		pair->per_pass[side] = event_has_run_cycles(diff->sides[side].event) &&
						       stats->executions > 0 ?
					       stats->run_cycles / stats->executions :
					       pass_stats_avg_cycles(stats);
	}
}

static double executions_of(const struct diff_side *side, const struct block *block)
{
	if (!block || !(side->event->has_executions || side->event->exact))
		return 0;
	return (side->event->exact ? (double)block->stats.count : block->stats.executions) /
	       (double)side->runs.list.nr;
}

static void compare_counts(const struct diff *diff, struct block_pair *pair)
{
	const struct diff_side *sides = diff->sides;

	for (int side = 0; side < NR_SIDES; side++)
		pair->executions[side] = executions_of(&sides[side], pair->blocks[side]);
	if (pair->executions[OLD] > 0 && pair->executions[NEW] > 0 && !diff->shares)
		pair->count_ratio = pair->executions[NEW] / pair->executions[OLD];
	else if (pair->per_pass[OLD] > 0 && pair->per_pass[NEW] > 0 && pair->amounts[OLD] > 0)
		pair->count_ratio = pair->amounts[NEW] / pair->per_pass[NEW] /
				    (pair->amounts[OLD] / pair->per_pass[OLD]);
}

/* Of a block whose amount has changed: by the larger of its two factors. */
static enum verdict cause_of(const struct diff *diff, const struct block_pair *pair)
{
	bool grew = pair->change > 0;

	if (pair->match == MATCH_NONE)
		return pair->blocks[NEW] ? VERDICT_NEW : VERDICT_VANISHED;
	if (pair->count_ratio > 0 && pair->amounts[OLD] > 0 && pair->amounts[NEW] > 0 &&
	    log(pair->count_ratio) / log(pair->amounts[NEW] / pair->amounts[OLD]) > 0.5)
		return grew ? VERDICT_MORE_OFTEN : VERDICT_LESS_OFTEN;
	if (diff->config.metric == METRIC_TIME)
		return grew ? VERDICT_SLOWER : VERDICT_FASTER;
	return grew ? VERDICT_MORE : VERDICT_FEWER;
}

static void judge_by_counts(struct diff *diff)
{
	vec_for_each(pair, &diff->pairs) {
		const struct change *function = &pair->function->change;

		if (pair->change == 0)
			pair->verdict = VERDICT_SAME;
		else if (fabs(pair->change) > (function->high - function->low) / 2)
			pair->verdict = cause_of(diff, pair);
	}
}

/* A block is taken to vary between runs as the whole does, and by the luck of the timer. */
static double time_variance(const struct diff *diff, const struct block_pair *pair, enum side side)
{
	const struct diff_side *own = &diff->sides[side];
	double spread = own->spread >= 0 ? own->spread : ASSUMED_SPREAD;

	return pow(spread * pair->amounts[side], 2) / (double)own->runs.list.nr +
	       diff_sampling_variance(diff, side, pair->amounts[side]);
}

static void judge_by_time(struct diff *diff)
{
	double base = diff_base(diff, METRIC_TIME), notable = 0, threshold;

	vec_for_each(pair, &diff->pairs)
		notable += fmax(pair->amounts[OLD], pair->amounts[NEW]) > NOTABLE_SHARE * base;
	threshold = student_threshold(INFINITY, (1 - diff->config.confidence) / fmax(notable, 1));
	vec_for_each(pair, &diff->pairs) {
		double variance = time_variance(diff, pair, OLD) + time_variance(diff, pair, NEW);

		if (fabs(pair->change) * base > threshold * sqrt(variance))
			pair->verdict = cause_of(diff, pair);
	}
}

static int compare_pairs(const void *left, const void *right)
{
	const struct block_pair *a = *(struct block_pair *const *)left;
	const struct block_pair *b = *(struct block_pair *const *)right;

	return COMPARE(verdict_is_change(b->verdict), verdict_is_change(a->verdict)) ?:
		       COMPARE(fabs(b->change), fabs(a->change))		     ?:
										       COMPARE(a, b);
}

static bool has_hardware_stacks(const struct diff_side *side)
{
	return side->event->stacks && side->event->event->origin == ORIGIN_HARDWARE;
}

void diff_judge_blocks(struct diff *diff)
{
	bool by_time = diff->config.metric == METRIC_TIME;
	double base = diff_base(diff, diff->config.metric);

	vec_for_each(pair, &diff->pairs)
		vec_push(&pair->function->pairs, pair);
	for (int side = 0; side < NR_SIDES; side++) {
		if (!by_time)
			divide_counts(diff, side);
		for (size_t i = 0; by_time && i < diff->functions.nr; i++)
			divide_time(diff, diff->functions.v[i], side);
	}
	vec_for_each(pair, &diff->pairs) {
		pair->change = base > 0 ? (pair->amounts[NEW] - pair->amounts[OLD]) / base : 0;
		compare_counts(diff, pair);
	}
	if (!by_time)
		judge_by_counts(diff);
	else if (has_hardware_stacks(&diff->sides[OLD]) && has_hardware_stacks(&diff->sides[NEW]))
		diff_judge_by_stacks(diff);
	else
		judge_by_time(diff);
	vec_for_each(function, &diff->functions)
		vec_sort(&(*function)->pairs, compare_pairs);
}
