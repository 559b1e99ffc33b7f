// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/estimate/burst-weights.h"

#include <math.h>

#include "util/soft/estimate/anchor-fit.h"
#include "util/soft/estimate/block-cycles.h"

#define NEIGHBOURS 3 /* on each side */
/* Logging adds at most so many guessed times, and a miss to memory for each edge. */
#define MOST_LOGGING_COST 6
#define COLD_EDGE_NS 200.0
#define TIMED_SHARE 0.95 /* of its instructions, for a burst to count as timed */
#define TIMER_ROUNDS 2

/* Relative standard errors. */
#define ERROR_IF_MEASURED 0.05
#define ERROR_IF_GUESSED 0.5
#define SPREAD_OF_TIMINGS 0.2
/* A core that two threads share fetches for each only every second cycle. */
#define MOST_CYCLES_PER_FETCH 2.0

struct estimator {
	struct evidence *evidence;
	weighed_burst_vec all;
	double total_ns;
};

static struct range_edge *edge_of(const struct estimator *estimator,
				  const struct edge_visits *visited)
{
	return &estimator->evidence->edges.v[visited->edge];
}

static double instructions_in(const struct estimator *estimator, const struct edge_visits *visited)
{
	return (double)visited->visits * edge_of(estimator, visited)->instructions;
}

/* Brief processes that got no burst run other programs, as a rule. */
static double time_in_seen_objects(const struct evidence *evidence)
{
	bool *is_seen = xcalloc(UINT16_MAX + 1, sizeof(*is_seen));
	double ns = 0;

	vec_for_each(edge, &evidence->edges)
		is_seen[location_object(edge->key.start)] = true;
	vec_for_each(time, &evidence->times)
		ns += is_seen[location_object(time->key)] ? time->ns : 0;
	free(is_seen);
	return ns;
}

/* One gap alone is mostly the scheduler's doing, and says nothing of the burst. */
static double usual_gap(const struct bursts *bursts, size_t number)
{
	double sum = 0, nr = 0;

	for (size_t i = number - MIN(number, NEIGHBOURS);
	     i <= number + NEIGHBOURS && i < bursts->all.nr; i++) {
		if (bursts->all.v[i]->process == bursts->all.v[number]->process) {
			sum += bursts->all.v[i]->gap_ns;
			nr++;
		}
	}
	return sum / nr;
}

static void divide_time(struct estimator *estimator, const struct bursts *bursts)
{
	double gaps = 0;

	for (size_t i = 0; i < bursts->all.nr; i++) {
		struct weighed_burst *weighed = vec_add(&estimator->all);

		weighed->burst = bursts->all.v[i];
		weighed->ns = usual_gap(bursts, i);
		gaps += weighed->ns;
		burst_for_each_edge(visited, weighed->burst)
			weighed->instructions += instructions_in(estimator, visited);
	}
	estimator->total_ns = time_in_seen_objects(estimator->evidence) ?: gaps;
	vec_for_each(weighed, &estimator->all)
		weighed->ns *= estimator->total_ns / gaps;
}

double guess_path_ns(const struct burst *burst, double instructions, double cycles_per_ns)
{
	double ns = instructions / (GUESSED_IPC * cycles_per_ns);

	if (!burst->log_ns)
		return ns;
	ns = MAX(ns, burst->log_ns - MOST_LOGGING_COST * ns - COLD_EDGE_NS * burst->nr_edges);
	/* Much of a log's time is its own, so it moves the guess only a quarter of the way. */
	return MIN(ns * sqrt(sqrt(burst->log_ns / ns)), burst->log_ns);
}

struct timed_edge {
	double ns, instructions;
};

/* Bursts start evenly in time, so it is their speeds that average, and a preempted one does no
 * harm. */
static void pool_timings(const struct estimator *estimator, struct timed_edge *timed)
{
	vec_for_each(weighed, &estimator->all) {
		if (!weighed->burst->timed_ns)
			continue;
		burst_for_each_edge(visited, weighed->burst) {
			double instructions = weighed->ns * instructions_in(estimator, visited);

			timed[visited->edge].ns += instructions / weighed->instructions;
			timed[visited->edge].instructions += instructions /
							     weighed->burst->timed_ns;
		}
	}
}

/* Only what no burst has timed is guessed. Tells whether any is timed. */
static bool weigh_by_speed(struct estimator *estimator)
{
	struct timed_edge *timed = xcalloc(estimator->evidence->edges.nr + 1, sizeof(*timed));
	bool any = false;

	pool_timings(estimator, timed);
	vec_for_each(weighed, &estimator->all) {
		double ns = 0, untimed = 1;

		burst_for_each_edge(visited, weighed->burst) {
			const struct timed_edge *edge = &timed[visited->edge];

			if (!edge->ns)
				continue;
			untimed -= instructions_in(estimator, visited) / weighed->instructions;
			ns += instructions_in(estimator, visited) * edge->ns / edge->instructions;
		}
		ns += untimed * guess_path_ns(weighed->burst, weighed->instructions,
					      estimator->evidence->facts.cycles_per_ns);
		weighed->weight = weighed->ns / ns;
		weighed->is_timed = 1 - untimed > TIMED_SHARE;
		any |= weighed->is_timed;
	}
	free(timed);
	return any;
}

static void count_edges(struct estimator *estimator)
{
	vec_for_each(edge, &estimator->evidence->edges)
		edge->count = 0;
	vec_for_each(weighed, &estimator->all) {
		burst_for_each_edge(visited, weighed->burst)
			edge_of(estimator, visited)->count += weighed->weight * visited->visits;
	}
}

static void scale(struct weighed_burst *weighed, double factor)
{
	weighed->ns *= factor;
	weighed->weight *= factor;
}

/* By the cycles that were last estimated for its edges. */
static double implied_ns(const struct estimator *estimator, const struct burst *burst)
{
	double cycles = 0;

	burst_for_each_edge(visited, burst)
		cycles += visited->visits * (double)edge_of(estimator, visited)->cycles;
	return cycles / estimator->evidence->facts.cycles_per_ns;
}

/* The timer knows a loop's share of the time far better than the number of its bursts does. */
static void give_loops_their_time(struct estimator *estimator)
{
	double timed_ns = 0, other_ns = 0;

	count_edges(estimator);
	estimate_edge_cycles(estimator->evidence);
	vec_for_each(weighed, &estimator->all) {
		if (!weighed->is_timed) {
			other_ns += weighed->ns;
			continue;
		}
		scale(weighed,
		      weighed->weight * implied_ns(estimator, weighed->burst) / weighed->ns);
		timed_ns += weighed->ns;
	}
	vec_for_each(weighed, &estimator->all) {
		if (!weighed->is_timed)
			scale(weighed, CLAMP((estimator->total_ns - timed_ns) / other_ns, 0.5, 2));
	}
}

/* Neither the timer nor the anchors have seen what the bursts themselves ran. */
static void add_own_work(struct estimator *estimator)
{
	double factor = 1;

	vec_for_each(weighed, &estimator->all)
		factor += weighed->burst->work * weighed->ns / weighed->weight /
			  estimator->total_ns;
	vec_for_each(weighed, &estimator->all)
		weighed->weight *= factor;
	evidence_scale_times(estimator->evidence, factor);
}

/* No path is slower than its log. One that seems so is counted too seldom, by that much or more. */
static double error_of_guess(const struct estimator *estimator, const struct burst *burst)
{
	double excess = burst->log_ns ? implied_ns(estimator, burst) / burst->log_ns : 0;

	return ERROR_IF_GUESSED + log(MAX(excess, 1));
}

/* A loop is timed unrolled, so natively its taken branches may be what limits it. */
static double error_of_timing(const struct estimator *estimator,
			      const struct weighed_burst *weighed)
{
	double cycles = weighed->ns / weighed->weight * estimator->evidence->facts.cycles_per_ns;
	double taken = 0;

	burst_for_each_edge(visited, weighed->burst)
		taken += visited->visits;
	return MAX(MOST_CYCLES_PER_FETCH * taken / cycles - 1, 0) / 2;
}

/* An edge's count varies with which bursts were drawn, and is biased with their speeds. */
static void state_errors(struct estimator *estimator)
{
	struct {
		double count, squares, by_share, bias;
	} *sums = xcalloc(estimator->evidence->edges.nr + 1, sizeof(*sums));
	double share_squares = 0;

	vec_for_each(weighed, &estimator->all) {
		double share = weighed->is_timed ? 0 : weighed->ns / estimator->total_ns;
		double bias = ERROR_IF_MEASURED +
			      (1 - weighed->anchored) *
				      (weighed->is_timed ?
					       error_of_timing(estimator, weighed) :
					       error_of_guess(estimator, weighed->burst));
		double spread = weighed->is_timed ? SPREAD_OF_TIMINGS : 1;

		share_squares += share * share;
		burst_for_each_edge(visited, weighed->burst) {
			double count = weighed->weight * visited->visits;

			sums[visited->edge].bias += count * bias;
			sums[visited->edge].squares += count * count * spread * spread;
			sums[visited->edge].count += weighed->is_timed ? 0 : count;
			sums[visited->edge].by_share += count * share;
		}
	}
	for (size_t i = 0; i < estimator->evidence->edges.nr; i++) {
		double variance = sums[i].squares - 2 * sums[i].count * sums[i].by_share +
				  sums[i].count * sums[i].count * share_squares;

		estimator->evidence->edges.v[i].count_error =
			(float)sqrt(MAX(variance, 0) + sums[i].bias * sums[i].bias);
	}
	free(sums);
}

void weigh_bursts(struct evidence *evidence, const struct bursts *bursts, double *weights)
{
	struct estimator estimator = { .evidence = evidence };

	divide_time(&estimator, bursts);
	if (weigh_by_speed(&estimator) && evidence->timer_samples) {
		for (int round = 0; round < TIMER_ROUNDS; round++)
			give_loops_their_time(&estimator);
	}
	fit_to_anchors(&estimator.all, evidence, bursts);
	add_own_work(&estimator);
	count_edges(&estimator);
	estimate_edge_cycles(evidence);
	state_errors(&estimator);
	vec_for_each(weighed, &estimator.all)
		*weights++ = weighed->weight;
	vec_free(&estimator.all);
}
