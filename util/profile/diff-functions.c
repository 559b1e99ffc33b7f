// SPDX-License-Identifier: GPL-2.0-or-later
/* Divides each side's time and counts among the functions. */
#include "util/profile/code-reader.h"
#include "util/profile/cost-groups.h"
#include "util/profile/diff-moves.h"
#include "util/profile/diff-names.h"
#include "util/profile/diff-steps.h"

/* What some code did in the mean run. */
struct work {
	struct place place;
	double amounts[NR_METRICS];
	bool is_sample;
};

typedef VEC(struct work) work_vec;

/*
 * A sample names the instruction after the slow one. At the end of an inlined call that is often
 * the caller's, which would get much of the callee's time.
 */
static struct place cause_of_sample(struct place place)
{
	const struct symbol *symbol = place_symbol(place);

	place.address -= symbol && place.address > symbol->start;
	return place;
}

static struct place cause_of(const struct work *work)
{
	return work->is_sample ? cause_of_sample(work->place) : work->place;
}

static double time_of(const struct diff *diff, const struct cost *cost, const struct cost *total)
{
	if (diff->unit == UNIT_PASSES)
		return total->passes > 0 ? cost->passes / total->passes : 0;
	return cost_share(cost, total) / 100;
}

static double kernel_time(const struct diff *diff, const struct diff_side *side)
{
	double sum = 0;

	vec_for_each(run, &side->runs.list)
		sum += run->kernel_ns;
	return diff->unit == UNIT_NS ? sum / (double)side->runs.list.nr : 0;
}

/* Gives the time that no sample accounts for. */
static double list_time(const struct diff *diff, struct diff_side *side, work_vec *works)
{
	double user = side->amounts[METRIC_TIME] - kernel_time(diff, side);
	double per_run = side->event->has_executions && !diff->counted ?
				 1 / (double)side->runs.list.nr :
				 0;
	instruction_cost_vec parts = { 0 };
	struct cost total = { 0 };

	vec_for_each(tally, &side->event->costs)
		cost_add(&total, &tally->cost);
	vec_for_each(tally, &side->event->costs) {
		side->filtered |= tally->filtered_out;
		if (tally->filtered_out)
			continue;
		cost_by_instruction(side->profile, side->event, tally, &parts);
		vec_for_each(part, &parts)
			vec_push(works, { { tally->key.code.binary, part->address },
					  { user * time_of(diff, &part->cost, &total),
					    part->cost.instructions * per_run },
					  tally->cost.passes <= 0 &&
						  tally->key.code.start == tally->key.code.end });
	}
	vec_free(&parts);
	return time_of(diff, &total, &total) > 0 ? 0 : user;
}

/* Only the code of a rebuilt binary can have moved, so only that is taken apart. */
static void list_counted(struct diff *diff, enum side index, const struct counted_work *counted,
			 work_vec *works)
{
	const struct diff_side *side = &diff->sides[index];
	const struct range_key range = counted->code;
	const struct code_reader code = code_reader_of(side->profile, side->event, range.binary);
	u32 length = range.start == NO_START || namer_is_shared(diff->namer, index, range.binary) ?
			     0 :
			     code_nr_instructions(&code, range.start, range.end);
	struct work rest = { .place = range_end(&range),
			     .amounts = { 0, counted->instructions, counted->branches } };
	double passes = length ? counted->instructions / length : 0;
	struct insn insn;

	for (u64 at = range.start; length && at < range.end && code_decode(&code, at, &insn);
	     at += insn.length) {
		const struct work one = {
			.place = { range.binary, at },
			.amounts = { 0, passes, insn.kind == INSN_CONDITIONAL ? passes : 0 }
		};

		rest.amounts[METRIC_INSTRUCTIONS] -= one.amounts[METRIC_INSTRUCTIONS];
		rest.amounts[METRIC_BRANCHES] -= one.amounts[METRIC_BRANCHES];
		vec_push(works, one);
	}
	vec_push(works, rest);
}

static void list_work(struct diff *diff, enum side index, work_vec *works)
{
	struct diff_side *side = &diff->sides[index];
	double unsampled = list_time(diff, side, works), kernel = kernel_time(diff, side);

	for (size_t i = 0; diff->counted && i < side->runs.work.nr; i++) {
		side->filtered |= side->runs.work.v[i].filtered_out;
		if (!side->runs.work.v[i].filtered_out)
			list_counted(diff, index, &side->runs.work.v[i], works);
	}
	if (unsampled > 0 && !side->filtered)
		namer_special(diff->namer, "[unsampled]")->amounts[METRIC_TIME][index] = unsampled;
	if (kernel > 0 && !side->filtered)
		namer_special(diff->namer, "[kernel]")->amounts[METRIC_TIME][index] = kernel;
}

/* True counts are sums over all runs until they are in their functions, and so add exactly. */
static double runs_in(const struct diff *diff, enum side side, enum metric metric)
{
	return diff->counted && metric != METRIC_TIME ? (double)diff->sides[side].runs.list.nr : 1;
}

static double share_of(const struct diff *diff, enum side side, const struct work *work)
{
	enum metric metric = diff->counted ? METRIC_INSTRUCTIONS : METRIC_TIME;
	double total = diff->sides[side].amounts[metric] * runs_in(diff, side, metric);

	return total > 0 ? work->amounts[metric] / total : 0;
}

static void add_work(struct diff *diff, enum side side, const struct work *work)
{
	struct diff_function *function = namer_function_at(diff->namer, side, cause_of(work));
	double heat = work->amounts[diff->config.metric];

	for (int metric = 0; metric < NR_METRICS; metric++)
		function->amounts[metric][side] += work->amounts[metric];
	if (!function->places[side].binary || heat > function->hottest[side]) {
		function->places[side] = work->place;
		function->hottest[side] = heat;
	}
}

static void add_samples(struct diff *diff, enum side side)
{
	const struct runs *runs = &diff->sides[side].runs;

	for (size_t i = 0; i < runs->list.nr; i++) {
		const struct run_sample *samples = runs->samples.v + runs->list.v[i].first_sample;
		size_t nr = runs->list.v[i].nr_samples;
		double sum = 0;

		for (size_t j = 0; j < nr; j++)
			sum += samples[j].weight;
		for (size_t j = 0; j < nr && sum > 0; j++) {
			double **by_run = &namer_function_at(diff->namer, side,
							     cause_of_sample(samples[j].place))
						   ->by_run[side];

			if (!*by_run)
				*by_run = arena_array(&diff->arena, runs->list.nr, sizeof(double));
			(*by_run)[i] += samples[j].weight / sum;
		}
	}
}

void diff_sum_functions(struct diff *diff)
{
	work_vec works[NR_SIDES] = { 0 };

	for (int side = 0; side < NR_SIDES; side++) {
		list_work(diff, side, &works[side]);
		vec_for_each(work, &works[side]) {
			if (share_of(diff, side, work) > 0)
				namer_weigh_inlining(diff->namer, side, cause_of(work),
						     share_of(diff, side, work));
		}
	}
	namer_settle_inlining(diff->namer);
	for (int side = 0; side < NR_SIDES; side++) {
		vec_for_each(work, &works[side])
			add_work(diff, side, work);
		vec_free(&works[side]);
		vec_for_each(function, &diff->functions) {
			for (int metric = 0; metric < NR_METRICS; metric++)
				(*function)->amounts[metric][side] /= runs_in(diff, side, metric);
		}
	}
	diff_merge_moved(diff);
	for (int side = 0; side < NR_SIDES; side++)
		add_samples(diff, side);
}
