// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/estimate/anchor-fit.h"

#include <math.h>

#define ROUNDS 20
/* An anchor that so many bursts have seen has half a say. */
#define HALF_TRUSTED_BURSTS 5.0
/* Against the says of its anchors, a burst holds on to its weight with so much. */
#define OWN_SAY 1.0
#define OWN_SAY_IF_TIMED 3.0
/* Of an anchor that was not in place when the burst ran. */
#define SAY_FROM_OTHER_TIMES 0.1
/* A burst in rare code can happen to be the only one that sees a busy anchor. */
#define MOST_GROWTH 2.5

struct anchor_total {
	location_t key;
	double hits, user_ns; /* while it was in place */
	double sampled_ns, nr_bursts; /* of the bursts of that time */
	double sampled, sampled_squares; /* their hits, by their weights */
	double witnesses; /* how many equal bursts those hits are worth, before the fit */
	double pull, step; /* on the logarithm of a weight: so far, and in this round */
	size_t in_place_for; /* 1 + the last burst */
	float visits; /* in the burst at hand */
};

struct sighting {
	u32 burst, anchor;
	float visits, say;
	bool was_in_place;
};

struct burst_pull {
	double say, sum;
	double applied;
};

struct anchor_fit {
	weighed_burst_vec *all;
	HASH(struct anchor_total) anchors;
	VEC(struct sighting) sightings;
	struct burst_pull *pulls;
};

struct open_windows {
	VEC(const struct anchor_window *) list;
	size_t next;
};

/* Both the windows and the bursts are in the order of time. */
static void mark_anchors_in_place(struct anchor_fit *fit, const struct bursts *bursts,
				  struct open_windows *open, size_t number)
{
	const struct weighed_burst *weighed = &fit->all->v[number];
	u64 time = weighed->burst->time;

	while (open->next < bursts->windows.nr && bursts->windows.v[open->next].from <= time)
		vec_push(&open->list, &bursts->windows.v[open->next++]);
	for (size_t i = open->list.nr; i--;) {
		const struct anchor_window *window = open->list.v[i];
		struct anchor_total *anchor;

		if (window->until <= time) {
			open->list.v[i] = open->list.v[--open->list.nr];
		} else if (window->process == weighed->burst->process) {
			anchor = hash_get(&fit->anchors, window->site);
			anchor->in_place_for = number + 1;
			anchor->sampled_ns += weighed->ns;
			anchor->nr_bursts++;
		}
	}
}

/* Several edges end in one branch, if their ranges begin at different places. */
static void add_sightings(struct anchor_fit *fit, const u32 *anchor_of_edge, size_t number)
{
	size_t first = fit->sightings.nr;

	burst_for_each_edge(visited, fit->all->v[number].burst) {
		u32 index = anchor_of_edge[visited->edge];

		if (index == fit->anchors.nr)
			continue;
		if (!fit->anchors.v[index].visits)
			vec_push(&fit->sightings, { .burst = number, .anchor = index });
		fit->anchors.v[index].visits += (float)visited->visits;
	}
	for (size_t i = first; i < fit->sightings.nr; i++) {
		struct sighting *sighting = &fit->sightings.v[i];
		struct anchor_total *anchor = &fit->anchors.v[sighting->anchor];

		sighting->visits = anchor->visits;
		sighting->was_in_place = anchor->in_place_for == number + 1;
		anchor->visits = 0;
	}
}

static void find_sightings(struct anchor_fit *fit, const struct evidence *evidence,
			   const struct bursts *bursts)
{
	u32 *anchor_of_edge = xcalloc(evidence->edges.nr + 1, sizeof(u32));
	struct open_windows open = { 0 };

	vec_for_each(window, &bursts->windows) {
		struct anchor_total *anchor = hash_get(&fit->anchors, window->site);

		anchor->hits += window->hits;
		anchor->user_ns += window->user_ns;
	}
	for (size_t i = 0; i < evidence->edges.nr; i++) {
		const struct anchor_total *anchor = hash_find(&fit->anchors,
							      evidence->edges.v[i].key.end);

		anchor_of_edge[i] = anchor ? (size_t)(anchor - fit->anchors.v) : fit->anchors.nr;
	}
	for (size_t number = 0; number < fit->all->nr; number++) {
		mark_anchors_in_place(fit, bursts, &open, number);
		add_sightings(fit, anchor_of_edge, number);
	}
	vec_free(&open.list);
	free(anchor_of_edge);
}

static void sum_sampled_hits(struct anchor_fit *fit)
{
	vec_for_each(anchor, &fit->anchors)
		anchor->sampled = anchor->sampled_squares = 0;
	vec_for_each(sighting, &fit->sightings) {
		struct anchor_total *anchor = &fit->anchors.v[sighting->anchor];
		double hits = sighting->visits * fit->all->v[sighting->burst].weight;

		if (sighting->was_in_place) {
			anchor->sampled += hits;
			anchor->sampled_squares += hits * hits;
		}
	}
}

/* Of the true rate of hits to the one that the bursts give. */
static double log_ratio(const struct anchor_total *anchor)
{
	return log(anchor->hits / anchor->user_ns / (anchor->sampled / anchor->sampled_ns));
}

/* An anchor has its full say in a burst that hits it as often as those do that hit it at all. */
static void give_says(struct anchor_fit *fit)
{
	vec_for_each(anchor, &fit->anchors) {
		if (anchor->sampled && anchor->hits && anchor->user_ns)
			anchor->witnesses = anchor->sampled * anchor->sampled /
					    anchor->sampled_squares;
	}
	vec_for_each(sighting, &fit->sightings) {
		const struct anchor_total *anchor = &fit->anchors.v[sighting->anchor];
		const struct weighed_burst *weighed = &fit->all->v[sighting->burst];
		double rate = sighting->visits * weighed->weight / weighed->ns, usual_rate;

		if (!anchor->witnesses)
			continue;
		usual_rate = anchor->sampled / anchor->sampled_ns * anchor->nr_bursts /
			     anchor->witnesses;
		sighting->say = (float)(MIN(rate / usual_rate, 1) * anchor->witnesses /
					(anchor->witnesses + HALF_TRUSTED_BURSTS) *
					(sighting->was_in_place ? 1 : SAY_FROM_OTHER_TIMES));
		fit->pulls[sighting->burst].say += sighting->say;
	}
}

/* A guess at the speed is wrong in much the same way throughout a program. */
static void correct_all_guesses(struct anchor_fit *fit)
{
	double sum = 0, say = OWN_SAY;

	vec_for_each(sighting, &fit->sightings) {
		if (sighting->say && !fit->all->v[sighting->burst].is_timed) {
			sum += sighting->say * log_ratio(&fit->anchors.v[sighting->anchor]);
			say += sighting->say;
		}
	}
	vec_for_each(weighed, fit->all) {
		if (weighed->is_timed)
			continue;
		weighed->weight *= exp(sum / say);
		weighed->anchored = (1 - OWN_SAY / say) / 2;
	}
}

/* An anchor with few witnesses stops pulling before it is met, as its ratio is mostly chance. */
static void pull_once(struct anchor_fit *fit)
{
	sum_sampled_hits(fit);
	vec_for_each(anchor, &fit->anchors) {
		if (!anchor->witnesses)
			continue;
		anchor->step = (anchor->witnesses * log_ratio(anchor) - anchor->pull) /
			       (anchor->witnesses + 1);
		anchor->pull += anchor->step;
	}
	vec_for_each(sighting, &fit->sightings)
		fit->pulls[sighting->burst].sum += sighting->say *
						   fit->anchors.v[sighting->anchor].step;
	for (size_t i = 0; i < fit->all->nr; i++) {
		struct weighed_burst *weighed = &fit->all->v[i];
		struct burst_pull *pull = &fit->pulls[i];
		double wanted = MIN(
			pull->sum / (pull->say + (weighed->is_timed ? OWN_SAY_IF_TIMED : OWN_SAY)),
			log(MOST_GROWTH));

		weighed->weight *= exp(wanted - pull->applied);
		pull->applied = wanted;
	}
}

void fit_to_anchors(weighed_burst_vec *all, const struct evidence *evidence,
		    const struct bursts *bursts)
{
	struct anchor_fit fit = { .all = all, .pulls = xcalloc(all->nr + 1, sizeof(*fit.pulls)) };

	find_sightings(&fit, evidence, bursts);
	sum_sampled_hits(&fit);
	give_says(&fit);
	correct_all_guesses(&fit);
	for (int round = 0; round < ROUNDS; round++)
		pull_once(&fit);
	for (size_t i = 0; i < all->nr; i++)
		all->v[i].anchored = MAX(all->v[i].anchored, 1 - exp(-2 * fit.pulls[i].say));
	hash_free(&fit.anchors);
	vec_free(&fit.sightings);
	free(fit.pulls);
}
