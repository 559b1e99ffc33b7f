// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/rate.h"

#include <math.h>

#include "util/data/abi.h"

/*
 * The constants were fitted on AMD Zen 3, against exact counts. These give the cycles that a path
 * is expected to take. A mispredict also stands for the cache misses that tend to come with it.
 */
#define EXPECTED_IPC 3.0
#define MISS_CYCLES 40.0
#define COLD_EDGE_CYCLES 12.0

/* What the counting flavour adds to those. Its branches are new to the CPU's predictor. */
#define PLAIN_SLOWDOWN 1.02
#define ADDED_FOR_MISS 13.0
#define ADDED_FOR_INDIRECT 11.0
#define ADDED_FOR_RETURN 5.0
#define ADDED_FOR_COLD_EDGE 38.0
#define ADDED_FOR_TRANSLATION 600.0
/* Where a path is slower than expected, so are the additions, but by no more than this. */
#define MOST_ADDED 2.5

/*
 * Cold code cannot be counted in earnest, but the time of its log still tells a slow stretch from a
 * quick one. These give the usual time of a log, and the speed that goes with it.
 */
#define LOGGED_HOP_NS 6.0
#define LOGGED_EDGE_NS 105.0
#define LOGGED_TRANSLATION_NS 100.0
#define USUAL_SPEED 0.78
#define QUICKEST_LOG 0.4
#define SLOWEST_LOG 4.0

/*
 * On Intel, new code costs a log so much more than it costs the program that only time well above
 * the usual tells anything. These were fitted on Ice Lake.
 */
#define INTEL_COLD_SPEED 1.15
#define INTEL_LOGGED_HOP_NS 2.0
#define INTEL_LOGGED_EDGE_NS 200.0
#define INTEL_LOGGED_TRANSLATION_NS 1200.0
#define INTEL_SHARE_OF_EXCESS 0.7

/* The most that logging adds. */
#define MOST_WARM_HOP_NS 12.0
#define MOST_WARM_INDIRECT_NS 30.0
#define MOST_COLD_EDGE_NS 500.0
#define MOST_INTERRUPT_SHARE 0.15

#define TRUSTED_COUNT 500.0
#define DOUBTFUL_COLD_EDGES 70.0
#define DOUBTFUL_TRANSLATION_SHARE 0.25
#define MOST_IPC 5.0
#define UNMEMORABLE_COLD_EDGES 300.0
#define LOG_WEIGHT 0.2 /* for an edge, against one counted burst */

struct content {
	double hops, edges, instructions, points, indirect, returns, misses;
	double cold_edges; /* how many more would be new, in as many hops again */
	double expected_cycles;
	u16 stripes; /* those that a count of the same path would use */
};

static struct content content_of(const struct path *path)
{
	struct content content = { .hops = path->hops.nr,
				   .edges = path->steps.nr,
				   .misses = path->misses };

	vec_for_each(step, &path->steps) {
		const struct edge *edge = step->edge;
		double visits = step->visits;

		if (!edge)
			continue;
		content.instructions += visits * edge->instructions;
		content.points += visits * edge->points;
		content.indirect += visits *
				    (edge->type == PERF_BR_IND || edge->type == PERF_BR_IND_CALL);
		content.returns += visits * (edge->type == PERF_BR_RET);
		content.cold_edges += 2 * (step->first_visit >= path->hops.nr / 2);
		content.stripes |= edge->stripes;
	}
	content.expected_cycles = content.instructions / EXPECTED_IPC +
				  content.misses * MISS_CYCLES +
				  content.cold_edges * COLD_EDGE_CYCLES;
	return content;
}

/* From 1 down to 0, and a half where @value is @doubtful. */
static double confidence(double value, double doubtful)
{
	return 1 / (1 + value * value / (doubtful * doubtful));
}

static double translation_share(const struct burst_timing *timing)
{
	return timing->count_translations * ADDED_FOR_TRANSLATION /
	       (timing->count_ns * timing->cycles_per_ns);
}

/* From 0 to 1: the program may have moved on after the log, and cold code times the cache. */
static double trust_in_count(const struct content *content, const struct burst_timing *timing,
			     double counted)
{
	double length = MIN(counted / TRUSTED_COUNT, 1), alike = 0;

	if (!counted || !content->points || !timing->count_ns)
		return 0;
	for (int i = 0; i < NR_STRIPES; i++)
		alike += content->stripes & BIT(i) ? timing->counted[i] / counted : 0;
	return length * length * CLAMP((alike - 0.8) * 5, 0, 1) *
	       confidence(content->cold_edges, DOUBTFUL_COLD_EDGES) *
	       confidence(translation_share(timing), DOUBTFUL_TRANSLATION_SHARE);
}

/* For the path, which took @counting_ns in the counting flavour. */
static double native_ns(const struct content *content, double counting_ns,
			const struct burst_timing *timing)
{
	double cycles = counting_ns * timing->cycles_per_ns / PLAIN_SLOWDOWN *
			MAX(1 - translation_share(timing), 0.3);
	double added = content->misses * ADDED_FOR_MISS + content->indirect * ADDED_FOR_INDIRECT +
		       content->returns * ADDED_FOR_RETURN +
		       content->cold_edges * ADDED_FOR_COLD_EDGE;

	cycles -= added * MIN(cycles / (content->expected_cycles + added), MOST_ADDED);
	return MAX(cycles, MAX(content->instructions / MOST_IPC, content->hops / 2)) /
	       timing->cycles_per_ns;
}

/* Bursts start evenly in time, so speeds average, and a preempted one does little harm. */
static void note_speed(const struct path *path, const struct content *content, double speed,
		       double trust)
{
	vec_for_each(step, &path->steps) {
		struct edge *edge = step->edge;
		double weight;

		if (!edge)
			continue;
		weight = trust * step->visits * edge->instructions / content->instructions;
		edge->speed_weight += weight;
		edge->speed_sum += weight * speed;
	}
}

static double speed_by_excess(const struct content *content, const struct burst_timing *timing)
{
	double expected_ns = content->expected_cycles / timing->cycles_per_ns;
	double excess_ns = timing->log_ns - content->hops * INTEL_LOGGED_HOP_NS -
			   content->edges * INTEL_LOGGED_EDGE_NS -
			   timing->log_translations * INTEL_LOGGED_TRANSLATION_NS;

	return 1 / (1 / INTEL_COLD_SPEED +
		    CLAMP(INTEL_SHARE_OF_EXCESS * excess_ns / expected_ns, 0, SLOWEST_LOG));
}

static double speed_by_ratio(const struct content *content, const struct burst_timing *timing)
{
	double usual_ns = content->hops * LOGGED_HOP_NS + content->edges * LOGGED_EDGE_NS +
			  timing->log_translations * LOGGED_TRANSLATION_NS;

	if (!timing->log_ns)
		return USUAL_SPEED;
	/* Much of a log's variation is its own, and not the program's. */
	return USUAL_SPEED / sqrt(CLAMP(timing->log_ns / usual_ns, QUICKEST_LOG, SLOWEST_LOG));
}

static double speed_by_log(const struct content *content, const struct burst_timing *timing)
{
#ifdef __x86_64__
	if (__builtin_cpu_is("intel"))
		return speed_by_excess(content, timing);
#endif
	return speed_by_ratio(content, timing);
}

/* What the edges of a cold path remember is from the loops that they are also part of. */
static double speed_without_count(const struct path *path, const struct content *content,
				  const struct burst_timing *timing)
{
	double by_log = speed_by_log(content, timing), weight = LOG_WEIGHT / content->hops;
	double trust = confidence(content->cold_edges, UNMEMORABLE_COLD_EDGES), remembered = 0;

	vec_for_each(step, &path->steps) {
		const struct edge *edge = step->edge;

		if (edge)
			remembered += (double)step->visits * edge->instructions *
				      (edge->speed_sum + by_log * weight) /
				      (edge->speed_weight + weight);
	}
	return trust * remembered / content->instructions + (1 - trust) * by_log;
}

/* For slow code, the log's own time is the better measure. */
static double within_log_time(double ns, const struct content *content,
			      const struct burst_timing *timing)
{
	double most_added_ns = timing->log_ns * MOST_INTERRUPT_SHARE +
			       content->hops * MOST_WARM_HOP_NS +
			       (content->indirect + content->returns) * MOST_WARM_INDIRECT_NS +
			       content->edges * MOST_COLD_EDGE_NS;

	return timing->log_ns ? CLAMP(ns, timing->log_ns - most_added_ns, timing->log_ns) : ns;
}

struct burst_rate rate_of_burst(const struct path *path, const struct burst_timing *timing)
{
	struct content content = content_of(path);
	double expected_ns = content.expected_cycles / timing->cycles_per_ns;
	double counted = 0, trust, speed = 0, useful_share = 0.5, ns;

	if (!content.instructions)
		return (struct burst_rate){ 0 };
	for (int i = 0; i < NR_STRIPES; i++)
		counted += timing->counted[i];
	trust = trust_in_count(&content, timing, counted);
	if (trust) {
		double counting_ns = timing->count_ns * content.points / counted;

		ns = native_ns(&content, counting_ns, timing);
		useful_share = MIN(ns / counting_ns, 1);
		speed = expected_ns / within_log_time(ns, &content, timing);
		note_speed(path, &content, speed, trust);
	}
	speed = trust * speed + (1 - trust) * speed_without_count(path, &content, timing);
	ns = within_log_time(expected_ns / speed, &content, timing);
	return (struct burst_rate){
		.native_ns = ns,
		.useful_ns = ns + (timing->warm_ns + timing->count_ns) * useful_share,
		.edges = content.edges,
	};
}
