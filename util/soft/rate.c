// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/rate.h"

#include "util/data/abi.h"

/*
 * What the counting flavour adds, as measured on AMD Zen 3 against exact counts. An indirect branch
 * or a return takes as long as so many of the program's instructions, but no more than so many
 * cycles. An edge that has not run yet waits for memory as long as so many others take.
 */
#define PLAIN_SLOWDOWN 1.08
#define INDIRECT_INSTRUCTIONS 30.0
#define INDIRECT_MOST_CYCLES 24.0
#define COLD_EDGE_HOPS 22.0

/* The most that logging adds. */
#define MOST_WARM_HOP_NS 12.0
#define MOST_WARM_INDIRECT_NS 30.0
#define MOST_COLD_EDGE_NS 500.0
#define MOST_INTERRUPT_SHARE 0.15

#define TRUSTED_COUNT 500.0
#define MOST_IPC 5.0
#define UNTIMED_INSTRUCTIONS_PER_NS 4.0
/* In bursts: how much the mean speed counts for an edge, and the untimed speed for that mean. */
#define PRIOR_BURSTS 0.2
#define SEEN_EDGES 8192

struct content {
	double hops, instructions, points, indirect;
	double edges, late_edges; /* about how many differ, and are first met in the second half */
	u16 stripes; /* those that a count of the same path would use */
};

static struct content content_of(const struct tally *tally, const hop_vec *hops)
{
	struct content content = { .hops = hops->nr };
	bool seen[SEEN_EDGES] = { false };

	vec_for_each(hop, hops) {
		const struct edge *edge = hop_edge(tally, hop);

		if (!edge)
			continue;
		content.instructions += edge->instructions;
		content.points += edge->points;
		content.indirect += edge->type == PERF_BR_IND || edge->type == PERF_BR_IND_CALL ||
				    edge->type == PERF_BR_RET;
		if (!seen[hop->edge % SEEN_EDGES]) {
			seen[hop->edge % SEEN_EDGES] = true;
			content.edges++;
			content.late_edges += (size_t)(hop - hops->v) >= hops->nr / 2;
			content.stripes |= edge->stripes;
		}
	}
	return content;
}

/* From 0 to 1: the program may have moved on to other code after the log. */
static double trust_in_count(const struct content *content, const struct burst_timing *timing,
			     double counted)
{
	double length = MIN(counted / TRUSTED_COUNT, 1), alike = 0;

	if (!counted || !content->points || !timing->count_ns)
		return 0;
	for (int i = 0; i < NR_STRIPES; i++)
		alike += content->stripes & BIT(i) ? timing->counted[i] / counted : 0;
	return length * length * CLAMP((alike - 0.8) * 5, 0, 1);
}

static double native_ns(const struct content *content, double counting_ns,
			const struct burst_timing *timing)
{
	double cold = COLD_EDGE_HOPS * 2 * content->late_edges / content->hops;
	double indirect = INDIRECT_INSTRUCTIONS * content->indirect / content->instructions;
	double most_indirect_ns = content->indirect * INDIRECT_MOST_CYCLES / timing->cycles_per_ns;
	double ns = MAX(counting_ns / (PLAIN_SLOWDOWN + cold + indirect),
			(counting_ns - most_indirect_ns) / (PLAIN_SLOWDOWN + cold));

	return MAX(ns, MAX(content->instructions / MOST_IPC, content->hops / 2) /
			       timing->cycles_per_ns);
}

/* Bursts start evenly in time, so speeds average, and a preempted one does little harm. */
static void note_speed(struct rate *rate, struct tally *tally, const hop_vec *hops,
		       const struct content *content, double speed, double trust)
{
	double per_instruction = trust / content->instructions;

	rate->weight += trust;
	rate->speed_sum += trust * speed;
	vec_for_each(hop, hops) {
		struct edge *edge = hop_edge(tally, hop);

		if (!edge)
			continue;
		edge->speed_weight += per_instruction * edge->instructions;
		edge->speed_sum += per_instruction * edge->instructions * speed;
	}
}

static double remembered_ns(const struct rate *rate, const struct tally *tally, const hop_vec *hops)
{
	double mean = (rate->speed_sum + PRIOR_BURSTS * UNTIMED_INSTRUCTIONS_PER_NS) /
		      (rate->weight + PRIOR_BURSTS);
	double mean_weight = PRIOR_BURSTS / hops->nr, ns = 0;

	vec_for_each(hop, hops) {
		const struct edge *edge = hop_edge(tally, hop);

		if (edge)
			ns += edge->instructions * (edge->speed_weight + mean_weight) /
			      (edge->speed_sum + mean * mean_weight);
	}
	return ns;
}

/* For slow code, the log's own time is the better measure. */
static double within_log_time(double ns, const struct content *content,
			      const struct burst_timing *timing)
{
	double most_added_ns =
		timing->log_ns * MOST_INTERRUPT_SHARE + content->hops * MOST_WARM_HOP_NS +
		content->indirect * MOST_WARM_INDIRECT_NS + content->edges * MOST_COLD_EDGE_NS;

	return timing->log_ns ? CLAMP(ns, timing->log_ns - most_added_ns, timing->log_ns) : ns;
}

struct burst_rate rate_of_burst(struct rate *rate, struct tally *tally, const hop_vec *hops,
				const struct burst_timing *timing)
{
	struct content content = content_of(tally, hops);
	double counted = 0, trust, speed = 0, lost_share = 0.5, ns;

	if (!content.instructions)
		return (struct burst_rate){ .lost_ns = timing->log_ns };
	for (int i = 0; i < NR_STRIPES; i++)
		counted += timing->counted[i];
	trust = trust_in_count(&content, timing, counted);
	if (trust) {
		double counting_ns = timing->count_ns * content.points / counted;

		ns = native_ns(&content, counting_ns, timing);
		lost_share = MAX(1 - ns / counting_ns, 0);
		speed = content.instructions / within_log_time(ns, &content, timing);
		note_speed(rate, tally, hops, &content, speed, trust);
	}
	if (trust < 1)
		speed = trust * speed +
			(1 - trust) * content.instructions / remembered_ns(rate, tally, hops);
	ns = within_log_time(content.instructions / speed, &content, timing);
	return (struct burst_rate){
		.native_ns = ns,
		.lost_ns = MAX(timing->log_ns - ns, 0) +
			   (timing->warm_ns + timing->count_ns) * lost_share,
		.edges = content.edges,
	};
}
