// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the changes of the whole run and of its functions from noise. */
#include <math.h>

#include "util/profile/diff-steps.h"

/* A function that is smaller than this does not count as one more chance of a false verdict. */
#define NOTABLE_SHARE 0.01
/*
 * What makes runs differ also drifts, so runs in a row are more alike than two series are. The
 * drift's standard deviation is taken to be this part of the runs'.
 */
#define DRIFT 0.5

static double run_amount(const struct diff *diff, const struct run_totals *run, enum metric metric)
{
	if (metric != METRIC_TIME)
		return metric == METRIC_INSTRUCTIONS ? run->instructions : run->branches;
	return diff->unit == UNIT_NS ? run->user_ns + run->kernel_ns : run->cycles;
}

static double sum_of_functions(const struct diff *diff, enum side side, enum metric metric)
{
	double sum = 0;

	vec_for_each(function, &diff->functions)
		sum += (*function)->amounts[metric][side];
	return sum;
}

double diff_base(const struct diff *diff, enum metric metric)
{
	return diff->shares ? 1 : diff->totals[metric].amounts[OLD];
}

double diff_sampling_variance(const struct diff *diff, enum side index, double amount)
{
	const struct diff_side *side = &diff->sides[index];
	double total = diff->shares ? 1 : side->amounts[METRIC_TIME];
	/* As if one more sample had fallen inside and one outside, so that none is no certainty. */
	double share = total > 0 ?
			       (fmin(amount / total, 1) * side->samples + 1) / (side->samples + 2) :
			       0;

	return total * total * share * (1 - share) / fmax(side->samples, 1);
}

/* The relative variance of one run's time: as seen here, else on the other side, else assumed. */
static struct mean time_spread(const struct diff *diff, enum side side)
{
	for (int i = 0; i < NR_SIDES; i++) {
		const struct diff_side *source = &diff->sides[side ^ i];

		if (source->spread >= 0)
			return (struct mean){ .variance = pow(source->spread, 2),
					      .freedom = (double)source->runs.list.nr - 1 };
	}
	return (struct mean){ .variance = pow(ASSUMED_SPREAD, 2), .freedom = INFINITY };
}

/* @by_run is the part of each run that the amount has, up to a factor. NULL: the same in all. */
static struct mean mean_over_runs(const struct diff *diff, enum side side, enum metric metric,
				  double amount, const double *by_run)
{
	const struct runs *runs = &diff->sides[side].runs;
	double *values = xcalloc(runs->list.nr, sizeof(*values));
	struct mean mean;

	for (size_t i = 0; i < runs->list.nr; i++)
		values[i] = (by_run ? by_run[i] : 1) *
			    (diff->shares ? 1 : run_amount(diff, &runs->list.v[i], metric));
	mean = mean_of(values, runs->list.nr);
	free(values);
	mean.variance = mean.value > 0 ? mean.variance * pow(amount / mean.value, 2) : 0;
	mean.value = amount;
	if (metric == METRIC_TIME && runs->list.nr > runs->nr_recordings)
		mean.variance *= 1 + DRIFT * DRIFT * (double)runs->list.nr /
					     (double)runs->nr_recordings;
	if (metric == METRIC_TIME && diff->sides[side].spread < 0) {
		struct mean spread = time_spread(diff, side);

		/* Shares are taken to vary as times do. */
		mean.variance = fmax(mean.variance, spread.variance * amount * amount);
		mean.freedom = spread.freedom;
	}
	return mean;
}

/* A few runs may agree by chance, but sampling is known to add this much. */
static struct mean sampled_time(const struct diff *diff, enum side side, double amount,
				const double *by_run)
{
	struct mean mean = mean_over_runs(diff, side, METRIC_TIME, amount, by_run);
	double sampling = diff_sampling_variance(diff, side, amount);

	if (!by_run || diff->sides[side].runs.list.nr == 1) {
		mean.freedom *= pow(1 + sampling / fmax(mean.variance, 1e-30), 2);
		mean.variance += sampling;
	} else if (sampling > mean.variance) {
		mean.variance = sampling;
	}
	return mean;
}

static struct change change_between(const struct mean *means, double base, double chance)
{
	struct mean difference = mean_difference(means[OLD], means[NEW]);
	double margin = mean_margin(difference, chance);
	struct change change = { .amounts = { means[OLD].value, means[NEW].value } };

	if (base > 0) {
		change.change = difference.value / base;
		change.low = (difference.value - margin) / base;
		change.high = (difference.value + margin) / base;
	}
	return change;
}

/* The old total is uncertain too, so the interval is that of the ratio, by its logarithm. */
static struct change ratio_between(const struct mean *means, double chance)
{
	struct change change = change_between(means, means[OLD].value, chance);
	struct mean relative[NR_SIDES];
	double factor;

	if (means[OLD].value <= 0 || means[NEW].value <= 0)
		return change;
	for (int side = 0; side < NR_SIDES; side++)
		relative[side] = (struct mean){ 0, means[side].variance / pow(means[side].value, 2),
						means[side].freedom };
	factor = exp(fmin(mean_margin(mean_difference(relative[OLD], relative[NEW]), chance), 10));
	if (factor > 1) {
		change.low = (1 + change.change) / factor - 1;
		change.high = (1 + change.change) * factor - 1;
	}
	return change;
}

static struct mean filtered_time(const struct diff *diff, enum side side)
{
	size_t nr = diff->sides[side].runs.list.nr;
	double *by_run = xcalloc(nr, sizeof(*by_run));
	bool sampled = false;
	struct mean mean;

	vec_for_each(each, &diff->functions) {
		const struct diff_function *function = *each;

		if (!function->by_run[side] || function->amounts[METRIC_TIME][side] <= 0)
			continue;
		sampled = true;
		for (size_t i = 0; i < nr; i++)
			by_run[i] += function->by_run[side][i];
	}
	mean = sampled_time(diff, side, sum_of_functions(diff, side, METRIC_TIME),
			    sampled ? by_run : NULL);
	free(by_run);
	return mean;
}

static void judge_total(struct diff *diff, enum metric metric)
{
	struct mean means[NR_SIDES];

	for (int i = 0; i < NR_SIDES; i++) {
		const struct diff_side *side = &diff->sides[i];

		if (side->filtered && metric == METRIC_TIME)
			means[i] = filtered_time(diff, i);
		else
			means[i] = mean_over_runs(diff, i, metric,
						  side->filtered ?
							  sum_of_functions(diff, i, metric) :
							  side->amounts[metric],
						  NULL);
	}
	diff->totals[metric] = ratio_between(means, 1 - diff->config.confidence);
}

static void measure_spread(const struct diff *diff, struct diff_side *side)
{
	size_t nr = side->runs.list.nr;
	double *values = xcalloc(nr, sizeof(*values));
	struct mean mean;

	for (size_t i = 0; i < nr; i++)
		values[i] = run_amount(diff, &side->runs.list.v[i], METRIC_TIME);
	mean = mean_of(values, nr);
	/* Equal times were not measured one by one. */
	side->spread = mean.variance > 0 ? sqrt(mean.variance * (double)nr) / mean.value : -1;
	free(values);
}

static struct mean function_mean(const struct diff *diff, const struct diff_function *function,
				 enum side side)
{
	enum metric metric = diff->config.metric;
	double amount = function->amounts[metric][side], total = diff->sides[side].amounts[metric];
	struct mean mean;

	if (diff->shares && total > 0)
		amount /= total;
	if (metric == METRIC_TIME)
		return sampled_time(diff, side, amount, function->by_run[side]);
	/* Counts are not kept by run and function, so all of the total's spread may be here. */
	mean = mean_over_runs(diff, side, metric, diff->shares ? 1 : total, NULL);
	mean.value = amount;
	return mean;
}

static enum verdict verdict_of(const struct diff *diff, const struct diff_function *function)
{
	const struct change *change = &function->change;
	bool by_time = diff->config.metric == METRIC_TIME;
	bool is_code = *function->binary;

	if (!change_is_real(change)) {
		if (function->move)
			return VERDICT_MOVED;
		return by_time || change->change != 0 ? VERDICT_NOISE : VERDICT_SAME;
	}
	if (is_code && change->amounts[OLD] <= 0 && !function->places[OLD].binary)
		return VERDICT_NEW;
	if (is_code && change->amounts[NEW] <= 0 && !function->places[NEW].binary)
		return VERDICT_VANISHED;
	if (by_time && !diff->shares)
		return change->change > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	return change->change > 0 ? VERDICT_MORE : VERDICT_FEWER;
}

static int compare_functions(const void *left, const void *right)
{
	const struct diff_function *a = *(struct diff_function *const *)left;
	const struct diff_function *b = *(struct diff_function *const *)right;

	return COMPARE(fabs(b->change.change), fabs(a->change.change))	       ?:
		       COMPARE(b->change.amounts[NEW], a->change.amounts[NEW]) ?:
		       strcmp(a->name, b->name)				       ?:
		       strcmp(a->binary, b->binary);
}

/* Bonferroni's correction. */
static double chance_for_each(const struct diff *diff)
{
	enum metric metric = diff->config.metric;
	double notable = 0;

	vec_for_each(function, &diff->functions) {
		const double *amounts = (*function)->amounts[metric];

		notable += amounts[OLD] > NOTABLE_SHARE * diff->sides[OLD].amounts[metric] ||
			   amounts[NEW] > NOTABLE_SHARE * diff->sides[NEW].amounts[metric];
	}
	return (1 - diff->config.confidence) / fmax(notable, 1);
}

void diff_judge_functions(struct diff *diff)
{
	double chance = chance_for_each(diff);

	for (int side = 0; side < NR_SIDES; side++)
		measure_spread(diff, &diff->sides[side]);
	for (int metric = 0; metric < (diff->counted ? NR_METRICS : 1) && !diff->shares; metric++)
		judge_total(diff, metric);
	vec_for_each(each, &diff->functions) {
		struct diff_function *function = *each;
		const struct mean means[] = { function_mean(diff, function, OLD),
					      function_mean(diff, function, NEW) };

		function->change = change_between(means, diff_base(diff, diff->config.metric),
						  chance);
		function->verdict = verdict_of(diff, function);
	}
	vec_sort(&diff->functions, compare_functions);
}
