// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/speed-model.h"

#include <math.h>

#include "util/data/abi.h"

/*
 * The constants lie between fits to exact counts on AMD Zen 2 and Zen 5. These give the time that a
 * path is expected to take. A mispredict also stands for the cache misses that tend to come with
 * it, and a quicker clock does not shorten those.
 */
#define EXPECTED_IPC 3.3
#define MISS_NS 12.5
#define COLD_EDGE_NS 5.0
#define RARE_IPC 4.0 /* a higher one must be measured */

/* What translated code adds to those, in cycles. */
#define LOGGED_BRANCH_CYCLES 2.0
#define LOGGED_INDIRECT_CYCLES 12.0 /* or return */
#define COUNTED_MISS_CYCLES 6.0
#define COUNTED_INDIRECT_CYCLES 7.0
#define COUNTED_RETURN_CYCLES 14.0

/* And in fetches: see struct fetch_cost. */
#define LOGGED_TRANSLATION_FETCHES 0.5
#define COUNTED_COLD_EDGE_FETCHES 0.5
#define COUNTED_TRANSLATION_FETCHES 3.0

#define USUAL_FETCH_NS 150.0
#define CHEAPEST_FETCH_NS 20.0
#define DEAREST_FETCH_NS 900.0

/* Against what is expected. */
#define QUICKEST_LOG 0.5
#define SLOWEST_ADDITIONS 2.0

/* The most that logging adds. */
#define MOST_WARM_BRANCH_NS 12.0
#define MOST_WARM_INDIRECT_NS 30.0
#define MOST_COLD_EDGE_NS 500.0
#define MOST_INTERRUPT_SHARE 0.15

#define TRUSTED_SHARE_OF_BUDGET 0.33
#define DOUBTFUL_COLD_EDGES 500.0
#define DOUBTFUL_TRANSLATION_SHARE 0.6

struct content {
	double branches, edges, instructions, points, indirect, returns, misses;
	double cold_edges; /* how many more would be new, in as many branches again */
	double expected_cycles;
	u16 shards; /* those that a count of the same path would use */
	double left_behind; /* instructions in code that the count did not come to */
};

static struct content content_of(const struct path *path, const struct burst_timing *timing)
{
	struct content content = { .branches = path->branches.nr,
				   .edges = path->steps.nr,
				   .misses = path->misses };
	u16 unused = 0;

	for (int i = 0; i < NR_SHARDS; i++)
		unused |= timing->counted[i] ? 0 : BIT(i);
	vec_for_each(step, &path->steps) {
		const struct range_edge *edge = step->edge;
		double visits = step->visits;

		if (!edge)
			continue;
		content.instructions += visits * edge->instructions;
		content.points += visits * edge->points;
		content.indirect += visits *
				    (edge->type == PERF_BR_IND || edge->type == PERF_BR_IND_CALL);
		content.returns += visits * (edge->type == PERF_BR_RET);
		content.cold_edges += 2 * (step->first_visit >= path->branches.nr / 2);
		content.shards |= edge->shards;
		content.left_behind += edge->shards & unused ? visits * edge->instructions : 0;
	}
	content.expected_cycles = content.instructions / EXPECTED_IPC +
				  (content.misses * MISS_NS + content.cold_edges * COLD_EDGE_NS) *
					  timing->cycles_per_ns;
	return content;
}

/* From 1 down to 0, and a half where @value is @doubtful. */
static double confidence(double value, double doubtful)
{
	return 1 / (1 + value * value / (doubtful * doubtful));
}

/* A geometric mean, in which the usual cost weighs as much as one telling burst. */
static double fetch_ns(const struct fetch_cost *cost)
{
	return USUAL_FETCH_NS * exp(cost->sum / (cost->weight + 1));
}

static double logged_fetches(const struct content *content, const struct burst_timing *timing)
{
	return content->edges + timing->log_translations * LOGGED_TRANSLATION_FETCHES;
}

static double logged_branches_ns(const struct content *content, const struct burst_timing *timing)
{
	return (content->branches * LOGGED_BRANCH_CYCLES +
		(content->indirect + content->returns) * LOGGED_INDIRECT_CYCLES) /
	       timing->cycles_per_ns;
}

/* A log tells the more, the more of its time is for fetches. */
static void learn_fetch_cost(struct fetch_cost *cost, const struct content *content,
			     const struct burst_timing *timing, double native_ns)
{
	double fetches = logged_fetches(content, timing);
	double rest_ns = native_ns + logged_branches_ns(content, timing);
	double share = fetches / (fetches + rest_ns / USUAL_FETCH_NS);
	double ns = CLAMP((timing->log_ns - rest_ns) / fetches, CHEAPEST_FETCH_NS,
			  DEAREST_FETCH_NS);

	cost->weight += share * share;
	cost->sum += share * share * log(ns / USUAL_FETCH_NS);
}

static double translation_share(const struct fetch_cost *cost, const struct burst_timing *timing)
{
	return timing->count_translations * COUNTED_TRANSLATION_FETCHES * fetch_ns(cost) /
	       timing->count_ns;
}

/* From 0 to 1: the program may have moved on after the log, and cold code times the cache. */
static double trust_in_count(const struct fetch_cost *cost, const struct content *content,
			     const struct burst_timing *timing, double counted)
{
	double length, alike = 0;

	if (!counted || !content->points || !timing->count_ns)
		return 0;
	for (int i = 0; i < NR_SHARDS; i++)
		alike += content->shards & BIT(i) ? timing->counted[i] / counted : 0;
	alike = MIN(alike, 1 - content->left_behind / content->instructions);
	length = MIN(counted / (TRUSTED_SHARE_OF_BUDGET * timing->count_budget), 1);
	return length * length * CLAMP((alike - 0.8) * 5, 0, 1) *
	       confidence(content->cold_edges, DOUBTFUL_COLD_EDGES) *
	       confidence(translation_share(cost, timing), DOUBTFUL_TRANSLATION_SHARE);
}

/* For the path, which took @counting_ns in the counting flavour. */
static double ns_by_count(const struct fetch_cost *cost, const struct content *content,
			  const struct burst_timing *timing, double counting_ns)
{
	double cycles = counting_ns * timing->cycles_per_ns *
			MAX(1 - translation_share(cost, timing), 0.3);
	double added = content->misses * COUNTED_MISS_CYCLES +
		       content->indirect * COUNTED_INDIRECT_CYCLES +
		       content->returns * COUNTED_RETURN_CYCLES +
		       content->cold_edges * COUNTED_COLD_EDGE_FETCHES * fetch_ns(cost) *
			       timing->cycles_per_ns;
	double fewest = MIN(cycles, MAX(content->instructions / RARE_IPC, content->branches / 2));

	/* Where a path is quicker than expected, so are the additions. */
	cycles -= added * MIN(cycles / (content->expected_cycles + added), 1);
	return MAX(cycles, fewest) / timing->cycles_per_ns;
}

/* Without a count, the time of its log still tells a slow stretch from a quick one. */
static double speed_by_log(const struct fetch_cost *cost, const struct content *content,
			   const struct burst_timing *timing, double expected_ns)
{
	double added_ns = logged_branches_ns(content, timing) +
			  logged_fetches(content, timing) * fetch_ns(cost);
	/* Much of a log's variation is its own, and not the program's. */
	double slowness = sqrt(MAX(timing->log_ns / (expected_ns + added_ns), QUICKEST_LOG));

	if (!timing->log_ns)
		return 1;
	return 1 / MAX(slowness, (timing->log_ns - SLOWEST_ADDITIONS * added_ns) / expected_ns);
}

/* For slow code, the log's own time is the better measure. */
static double within_log_time(double ns, const struct content *content,
			      const struct burst_timing *timing)
{
	double most_added_ns = timing->log_ns * MOST_INTERRUPT_SHARE +
			       content->branches * MOST_WARM_BRANCH_NS +
			       (content->indirect + content->returns) * MOST_WARM_INDIRECT_NS +
			       content->edges * MOST_COLD_EDGE_NS;

	return timing->log_ns ? CLAMP(ns, timing->log_ns - most_added_ns, timing->log_ns) : ns;
}

struct burst_rate rate_of_burst(struct fetch_cost *cost, const struct path *path,
				const struct burst_timing *timing)
{
	struct content content = content_of(path, timing);
	double expected_ns = content.expected_cycles / timing->cycles_per_ns;
	double counted = 0, trust, speed = 0, useful_share = 0.5, ns;

	if (!content.instructions)
		return (struct burst_rate){ 0 };
	for (int i = 0; i < NR_SHARDS; i++)
		counted += timing->counted[i];
	trust = trust_in_count(cost, &content, timing, counted);
	if (trust) {
		double counting_ns = timing->count_ns * content.points / counted;

		ns = ns_by_count(cost, &content, timing, counting_ns);
		useful_share = MIN(ns / counting_ns, 1);
		speed = trust * expected_ns / within_log_time(ns, &content, timing);
	}
	if (timing->log_ns)
		learn_fetch_cost(cost, &content, timing, expected_ns / (speed + 1 - trust));
	/* Bursts start evenly in time, so speeds average, and a preempted one does little harm. */
	speed += (1 - trust) * speed_by_log(cost, &content, timing, expected_ns);
	ns = within_log_time(expected_ns / speed, &content, timing);
	return (struct burst_rate){
		.native_ns = ns,
		.useful_ns = ns + (timing->warm_ns + timing->count_ns) * useful_share,
		.edges = content.edges,
	};
}
