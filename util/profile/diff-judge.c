// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/profile/diff.h"

#define BURST_NS NSEC_PER_MSEC /* software stacks closer than this are of one burst */
#define FEWEST_CLUSTERS 8 /* that tell a variance */
#define TYPICAL_BAND 1.25 /* a ratio within this factor of the median is a typical block's */

/*
 * What differs between runs however long they are: the machine's state, and for the software
 * recorder its estimate of the branch rate. These are relative standard deviations of one run.
 */
#define MEASURED_FLOOR 0.02
#define ESTIMATED_FLOOR 0.08

static void settle(const struct scatters *scatters, struct scatter *scatter)
{
	if (!scatter->latest.n)
		return;
	scatter->ns += scatter->latest.n * (double)scatters->sizes.v[scatter->latest.number];
	scatter->n += scatter->latest.n;
	scatter->nn += scatter->latest.n * scatter->latest.n;
	scatter->tt += scatter->latest.t * scatter->latest.t;
	scatter->ty += scatter->latest.t * scatter->latest.y;
	scatter->yy += scatter->latest.y * scatter->latest.y;
	scatter->clusters++;
	scatter->latest.n = scatter->latest.t = scatter->latest.y = 0;
}

void scatters_add(void *context, const struct resolved_stack *stack)
{
	struct scatters *scatters = context;
	const struct sample *sample = stack->sample;
	double added = (double)stack->nr_steps;

	if (!scatters->sizes.nr || sample->event->origin == ORIGIN_HARDWARE || !sample->time ||
	    sample->time - scatters->cluster_time >= BURST_NS) {
		vec_push(&scatters->sizes, 0);
		scatters->cluster_time = sample->time;
	}
	scatters->s += added;
	scatters->ss += added * (added + 2 * (double)*vec_last(&scatters->sizes));
	*vec_last(&scatters->sizes) += stack->nr_steps;
	for (const struct step *step = stack->steps; step < stack->steps + stack->nr_steps;
	     step++) {
		struct scatter *scatter = hash_get(&scatters->table, range_end(&step->range));

		if (scatter->latest.number != scatters->sizes.nr - 1)
			settle(scatters, scatter);
		scatter->latest.number = scatters->sizes.nr - 1;
		scatter->latest.n++;
		scatter->latest.t += step->cycles > 0;
		scatter->latest.y += step->cycles;
	}
}

/* Zeroed for a block that no stack has. */
static struct scatter scatters_get(const struct scatters *scatters, struct place end)
{
	const struct scatter *found = hash_find(&scatters->table, end);
	struct scatter scatter = found ? *found : (struct scatter){ 0 };

	settle(scatters, &scatter);
	return scatter;
}

void scatters_free(struct scatters *scatters)
{
	hash_free(&scatters->table);
	vec_free(&scatters->sizes);
}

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
	scatter = scatters_get(side->scatters, range_end(&block->key));
	evidence.count = (double)block->stats.count;
	evidence.cycles = pass_stats_avg_cycles(&block->stats);
	evidence.clump = scatter.n ? clump_of(side->scatters, &scatter) : 0;
	evidence.recurs = scatter.clusters >= FEWEST_CLUSTERS;
	if (evidence.cycles <= 0)
		return evidence;
	if (side->event->cycles_source == CYCLES_MEASURED) {
		evidence.error = measured_error(block, &scatter);
		evidence.clusters = (double)scatter.clusters;
	} else if (block->error >= 0) {
		evidence.error = 1 / sqrt((double)MAX(block->timer_samples, 1));
	}
	return evidence;
}

/*
 * Code that runs in rare spells is seen either very often or barely, so a side that barely saw it
 * learns the size of a clump from the other. An estimated average is no surer than its count.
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
		const struct profile_event *event = diff->sides[side].event;
		const struct scatters *all = diff->sides[side].scatters;

		both[side]->clump = 1;
		if (event->exact)
			continue;
		/* For all that is known, one spell of it may fill a cluster. */
		both[side]->clump =
			fmax(clump, old->recurs || new->recurs ? 1 : all->ss / fmax(all->s, 1));
		if (event->cycles_source == CYCLES_ESTIMATED && both[side]->error > 0)
			both[side]->error = hypot(both[side]->error,
						  sqrt(clump / both[side]->count));
	}
}

static double cycles_floor(const struct diff_side *side)
{
	return side->event->cycles_source == CYCLES_ESTIMATED ? ESTIMATED_FLOOR : MEASURED_FLOOR;
}

static double count_floor(const struct diff_side *side)
{
	return side->event->exact ? MEASURED_FLOOR : cycles_floor(side);
}

/* A few samples may all miss a rare slow case, so a side is held to the other's spread too. */
static double pooled_error(const struct evidence *own, const struct evidence *other)
{
	if (!own->clusters)
		return own->error;
	return fmax(own->error, other->error * sqrt(other->clusters / own->clusters));
}

/* In standard deviations. A change must also stand out from the drift of all blocks. */
static double cycles_score(const struct diff *diff, const struct evidence *old,
			   const struct evidence *new)
{
	double change, beyond_drift;

	if (!diff->by_cycles || old->error < 0 || new->error < 0)
		return 0;
	change = log(new->cycles / old->cycles);
	beyond_drift = change - log(diff->drift);
	if (change * beyond_drift <= 0)
		return 0;
	return copysign(fmin(fabs(change), fabs(beyond_drift)), change) /
	       hypot(hypot(pooled_error(old, new), cycles_floor(&diff->sides[OLD])),
		     hypot(pooled_error(new, old), cycles_floor(&diff->sides[NEW])));
}

static double deviance(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

/* In standard deviations, by a likelihood-ratio test, which holds up for small counts. */
static double count_score(const struct diff *diff, const struct evidence *old,
			  const struct evidence *new)
{
	double old_seen = old->count / old->clump, new_seen = new->count / new->clump;
	double odds = diff->scale * old->clump / new->clump, all = old_seen + new_seen;
	double expected = all * odds / (1 + odds);
	double floor = hypot(count_floor(&diff->sides[OLD]), count_floor(&diff->sides[NEW]));
	double sampling = 2 * (deviance(new_seen, expected) + deviance(old_seen, all - expected));
	double change = log(fmax(new_seen, 0.5) / fmax(old_seen, 0.5) / odds);

	if (sampling <= 0 || change == 0)
		return 0;
	return copysign(1 / sqrt(1 / sampling + floor * floor / (change * change)),
			new_seen - expected);
}

static double weight(const struct diff *diff, const struct block *block)
{
	return !block ? 0 : diff->by_cycles ? block->stats.cycles : (double)block->stats.count;
}

static void judge_pair(const struct diff *diff, struct block_pair *pair, double threshold)
{
	const struct blocks *all = &diff->sides[OLD].blocks;
	struct evidence old, new;
	double by_cycles, by_count;
	bool cycles_changed, count_changed;

	weigh(diff, pair, &old, &new);
	by_cycles = cycles_score(diff, &old, &new);
	by_count = count_score(diff, &old, &new);
	cycles_changed = fabs(by_cycles) > threshold;
	count_changed = fabs(by_count) > threshold;
	pair->impact = percent_of(weight(diff, pair->blocks[NEW]) / diff->scale -
					  weight(diff, pair->blocks[OLD]),
				  diff->by_cycles ? all->total_cycles : (double)all->total_count);
	/* If both changed, name the one that goes the way of the impact. */
	if (cycles_changed && (!count_changed || by_cycles * pair->impact > 0))
		pair->verdict = by_cycles > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	else if (count_changed && pair->match == MATCH_NONE)
		pair->verdict = pair->blocks[NEW] ? VERDICT_NEW : VERDICT_VANISHED;
	else if (count_changed)
		pair->verdict = by_count > 0 ? VERDICT_MORE_OFTEN : VERDICT_LESS_OFTEN;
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

static void find_typical(struct diff *diff)
{
	const struct diff_side *sides = diff->sides;
	ratio_vec counts = { 0 }, cycles = { 0 };

	vec_for_each(pair, &diff->pairs) {
		struct evidence old, new;

		if (pair->match == MATCH_NONE)
			continue;
		weigh(diff, pair, &old, &new);
		vec_push(&counts,
			 { old.count, new.count,
			   votes_of(sqrt(old.count / old.clump * new.count / new.clump)) });
		if (old.error > 0 && new.error > 0)
			vec_push(&cycles, { old.cycles * old.count, new.cycles *old.count,
					    votes_of(1 / (old.error * new.error)) });
	}
	diff->scale = typical_ratio(&counts, (double)MAX(sides[NEW].blocks.total_count, 1) /
						     (double)MAX(sides[OLD].blocks.total_count, 1));
	diff->drift = typical_ratio(&cycles, 1);
	if (sides[OLD].event->cycles_source != CYCLES_ESTIMATED &&
	    sides[NEW].event->cycles_source != CYCLES_ESTIMATED)
		diff->drift = 1;
}

/* The score that a normal variable exceeds, either way, with @chance. */
static double threshold_for(double chance)
{
	double low = 0, high = 40;

	while (high - low > 1e-6)
		*(erfc((low + high) / 2 / M_SQRT2) > chance ? &low : &high) = (low + high) / 2;
	return high;
}

void diff_judge(struct diff *diff, double confidence)
{
	/* Bonferroni's correction, for two tests of each block. */
	double threshold = threshold_for((1 - confidence) / (2 * (double)MAX(diff->pairs.nr, 1)));

	find_typical(diff);
	vec_for_each(pair, &diff->pairs)
		judge_pair(diff, pair, threshold);
}
