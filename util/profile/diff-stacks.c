// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges blocks by the hardware's stacks, which measure each pass. */
#include <math.h>

#include "util/profile/diff-steps.h"

#define FEWEST_CLUSTERS 8 /* that tell a variance */
#define TYPICAL_BAND 1.25 /* a ratio within this factor of the median is a typical block's */
/* The relative standard deviation that the machine's state adds between two runs, however long. */
#define RUN_TO_RUN (0.02 * M_SQRT2)

/* What one side knows of a block. */
struct evidence {
	double count;
	double clump; /* passes that count as one independent sample; 0 if unknown */
	bool recurs; /* in enough clusters to tell the clump */
	double cycles; /* the average */
	double error; /* its relative standard error; negative if it cannot be judged */
	double clusters; /* behind measured cycles; else 0 */
};

static double measured_error(const struct block *block, const struct scatter *scatter)
{
	double average = pass_stats_avg_cycles(&block->stats);
	double residuals = scatter->yy - 2 * average * scatter->ty +
			   average * average * scatter->tt;
	double clusters = (double)scatter->clusters;

	if (scatter->clusters < FEWEST_CLUSTERS || block->error < 0)
		return -1;
	/* The factor widens it about as Student's t would, far out in the tail. */
	return fmax(sqrt(fmax(residuals, 0)) / block->stats.cycles, block->error) *
	       (1 + 8 / clusters);
}

/* From how much the block's count against that of all the others varies between clusters. */
static double clump_of(const struct scatters *all, const struct scatter *scatter)
{
	double share = scatter->n / all->s, others = fmax(1 - share, 0.1);
	double residuals = scatter->nn - 2 * share * scatter->ns + share * share * all->ss;
	double clusters = all->s * all->s / all->ss;

	if (clusters < FEWEST_CLUSTERS)
		return scatter->nn / scatter->n;
	return fmax(residuals / scatter->n / (others * others) * (1 + 8 / clusters), 1);
}

static struct evidence evidence_of(const struct diff_side *side, const struct block *block)
{
	struct evidence evidence = { .error = -1 };
	struct scatter scatter;

	if (!block)
		return evidence;
	scatter = scatters_get(&side->scatters, range_end(&block->key));
	evidence.count = (double)block->stats.count;
	evidence.cycles = pass_stats_avg_cycles(&block->stats);
	evidence.clump = scatter.n ? clump_of(&side->scatters, &scatter) : 0;
	evidence.recurs = scatter.clusters >= FEWEST_CLUSTERS;
	if (evidence.cycles > 0) {
		evidence.error = measured_error(block, &scatter);
		evidence.clusters = (double)scatter.clusters;
	}
	return evidence;
}

/*
 * Code that runs in rare spells is seen either very often or barely, so a side that barely saw it
 * learns the size of a clump from the other.
 */
static void weigh(const struct diff *diff, const struct block_pair *pair, struct evidence *old,
		  struct evidence *new)
{
	struct evidence *both[NR_SIDES] = { old, new };
	double clump;

	*old = evidence_of(&diff->sides[OLD], pair->blocks[OLD]);
	*new = evidence_of(&diff->sides[NEW], pair->blocks[NEW]);
	clump = fmax(old->clump, new->clump);
	for (int side = 0; side < NR_SIDES; side++) {
		const struct scatters *all = &diff->sides[side].scatters;

		/* For all that is known, one spell of it may fill a cluster. */
		both[side]->clump =
			fmax(clump, old->recurs || new->recurs ? 1 : all->ss / fmax(all->s, 1));
	}
}

/* A few samples may all miss a rare slow case, so a side is held to the other's spread too. */
static double pooled_error(const struct evidence *own, const struct evidence *other)
{
	if (!own->clusters)
		return own->error;
	return fmax(own->error, other->error * sqrt(other->clusters / own->clusters));
}

/* In standard deviations. */
static double cycles_score(const struct evidence *old, const struct evidence *new)
{
	if (old->error < 0 || new->error < 0)
		return 0;
	return log(new->cycles / old->cycles) /
	       hypot(hypot(pooled_error(old, new), pooled_error(new, old)), RUN_TO_RUN);
}

static double deviance(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

/* In standard deviations, by a likelihood-ratio test, which holds up for small counts. */
static double count_score(double scale, const struct evidence *old, const struct evidence *new)
{
	double old_seen = old->count / old->clump, new_seen = new->count / new->clump;
	double odds = scale * old->clump / new->clump, all = old_seen + new_seen;
	double expected = all * odds / (1 + odds);
	double sampling = 2 * (deviance(new_seen, expected) + deviance(old_seen, all - expected));
	double change = log(fmax(new_seen, 0.5) / fmax(old_seen, 0.5) / odds);

	if (sampling <= 0 || change == 0)
		return 0;
	return copysign(1 / sqrt(1 / sampling + RUN_TO_RUN * RUN_TO_RUN / (change * change)),
			new_seen - expected);
}

struct ratio {
	double old, new;
	double votes;
};

typedef VEC(struct ratio) ratio_vec;

static int compare_ratios(const void *left, const void *right)
{
	const struct ratio *a = left, *b = right;

	return COMPARE(a->new / a->old, b->new / b->old);
}

/* The ratio of the sums of those near the median, which a few changed blocks do not move. */
static double typical_ratio(ratio_vec *ratios, double otherwise)
{
	double votes = 0, median = otherwise, old = 0, new = 0;

	vec_sort(ratios, compare_ratios);
	vec_for_each(ratio, ratios)
		votes += ratio->votes / 2;
	vec_for_each(ratio, ratios) {
		if (votes > 0)
			median = ratio->new / ratio->old;
		votes -= ratio->votes;
	}
	vec_for_each(ratio, ratios) {
		if (fabs(log(ratio->new / ratio->old / median)) > log(TYPICAL_BAND))
			continue;
		old += ratio->old;
		new += ratio->new;
	}
	vec_free(ratios);
	return old > 0 ? new / old : otherwise;
}

/* A well-sampled block has one vote however hot it is, and a barely seen one almost none. */
static double votes_of(double samples)
{
	return samples * samples / (samples * samples + 30 * 30);
}

/* How much more often the new side saw the typical block. */
static double typical_scale(const struct diff *diff)
{
	const struct diff_side *sides = diff->sides;
	ratio_vec counts = { 0 };

	vec_for_each(pair, &diff->pairs) {
		struct evidence old, new;

		if (pair->match == MATCH_NONE)
			continue;
		weigh(diff, pair, &old, &new);
		if (old.count > 0 && new.count > 0)
			vec_push(&counts,
				 { old.count, new.count,
				   votes_of(sqrt(old.count / old.clump * new.count / new.clump)) });
	}
	return typical_ratio(&counts, (double)MAX(sides[NEW].blocks.total_count, 1) /
					      (double)MAX(sides[OLD].blocks.total_count, 1));
}

/* How often a side saw what one run does once. */
static double density_of(const struct diff_side *side)
{
	return side->blocks.total_cycles / side->amounts[METRIC_TIME];
}

static void judge_pair(const struct diff *diff, struct block_pair *pair, double scale,
		       double threshold)
{
	struct evidence old, new;
	double by_cycles, by_count;
	bool cycles_changed, count_changed;

	weigh(diff, pair, &old, &new);
	/* With a frequency, code whose branches lie further apart is seen more densely. */
	if (!diff->shares && pair->executions[OLD] > 0 && pair->executions[NEW] > 0)
		scale = new.count / pair->executions[NEW] / (old.count / pair->executions[OLD]);
	if (old.count > 0 && new.count > 0)
		pair->count_ratio = new.count / scale / old.count;
	by_cycles = cycles_score(&old, &new);
	by_count = count_score(scale, &old, &new);
	cycles_changed = fabs(by_cycles) > threshold;
	count_changed = fabs(by_count) > threshold;
	/* If both changed, name the one that goes the way of the time. */
	if (cycles_changed && (!count_changed || by_cycles * pair->change > 0))
		pair->verdict = by_cycles > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	else if (count_changed && pair->match == MATCH_NONE)
		pair->verdict = pair->blocks[NEW] ? VERDICT_NEW : VERDICT_VANISHED;
	else if (count_changed)
		pair->verdict = by_count > 0 ? VERDICT_MORE_OFTEN : VERDICT_LESS_OFTEN;
}

void diff_judge_by_stacks(struct diff *diff)
{
	/* Bonferroni's correction, for two tests of each block. */
	double chance = (1 - diff->config.confidence) / (2 * (double)MAX(diff->pairs.nr, 1));
	double threshold = student_threshold(INFINITY, chance);
	double scale = diff->shares || !diff->by_cycles ?
			       typical_scale(diff) :
			       density_of(&diff->sides[NEW]) / density_of(&diff->sides[OLD]);

	vec_for_each(pair, &diff->pairs)
		judge_pair(diff, pair, scale, threshold);
}
