// SPDX-License-Identifier: GPL-2.0-or-later
/* The estimator on simulated runs, whose true counts are known. */
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/random.h"
#include "util/soft/estimate/block-cycles.h"
#include "util/soft/estimate/burst-weights.h"
#include "util/soft/estimate/evidence-dump.h"

#define RUN_NS 1e9
#define SAMPLE_NS 1e5
#define BURSTS 200
#define VISITS 8000
#define LOOP_BYTES 16 /* four instructions, so that neighbours share a cache line */
#define NR_LOOPS 3

/* The clock has 1 GHz. */
struct loop {
	double share, cycles;
	bool is_timed;
	double anchored_from, anchored_until; /* as shares of the run */
	int leaving_tenths; /* of the bursts in the first loop */
};

struct simulation {
	struct evidence evidence;
	struct bursts bursts;
};

static location_t start_of(int loop)
{
	return 0x1000 + loop * LOOP_BYTES;
}

static double true_count(const struct loop *loop)
{
	return RUN_NS * loop->share / loop->cycles;
}

static int draw_loop(const struct loop *loops, struct random *random)
{
	double lot = random_unit(random);
	int i = 0;

	while (i < NR_LOOPS - 1 && (lot -= loops[i].share) >= 0)
		i++;
	return i;
}

static void add_loop(struct simulation *run, const struct loop *loop, int i)
{
	location_t start = start_of(i), end = start + LOOP_BYTES - 4;
	double part = loop->anchored_until - loop->anchored_from;

	hash_get(&run->evidence.edges, { start, end, start })->instructions = 4;
	evidence_add_instructions(&run->evidence, start, 0x1111);
	for (int samples = (int)lround(RUN_NS * loop->share / SAMPLE_NS); samples--;)
		evidence_add_time(&run->evidence, start + 4, SAMPLE_NS);
	if (part)
		vec_push(&run->bursts.windows, { end, 1, (u64)(RUN_NS * loop->anchored_from),
						 (u64)(RUN_NS * loop->anchored_until),
						 true_count(loop) * part, RUN_NS * part });
}

/* It leaves the first loop at once, too soon to be timed, and passes through the others. */
static void add_leaving_burst(struct simulation *run, const struct loop *loops, u64 time)
{
	const u32 visits[NR_LOOPS] = { 30, 1, 1 };
	struct burst burst = {
		.time = time, .process = 1, .nr_edges = NR_LOOPS, .gap_ns = RUN_NS / BURSTS
	};

	for (int i = 0; i < NR_LOOPS; i++)
		burst.log_ns += (float)(visits[i] * loops[i].cycles);
	bursts_add(&run->bursts, &burst);
	for (int i = 0; i < NR_LOOPS; i++)
		bursts_add_edge(&run->bursts, (struct edge_visits){ i, visits[i] });
}

static void simulate(struct simulation *run, const struct loop *loops, u64 seed)
{
	struct random random = { seed };
	struct error err;

	*run = (struct simulation){ .evidence.facts = { .cycles_per_ns = 1, .bursts = BURSTS } };
	assert_return_code(bursts_open(&run->bursts, &err), 0);
	for (int i = 0; i < NR_LOOPS; i++)
		add_loop(run, &loops[i], i);
	for (int i = 0; i < BURSTS; i++) {
		int loop = draw_loop(loops, &random);
		double noise = 0.97 + 0.06 * random_unit(&random);
		u64 time = (u64)(RUN_NS * (i + 0.5) / BURSTS);

		if (!loop && i % 10 < loops->leaving_tenths) {
			add_leaving_burst(run, loops, time);
			continue;
		}
		bursts_add(&run->bursts,
			   &(struct burst){ .time = time,
					    .process = 1,
					    .nr_edges = 1,
					    .gap_ns = (float)(RUN_NS / BURSTS *
							      (0.5 + random_unit(&random))),
					    .timed_ns = (float)(loops[loop].is_timed * VISITS *
								loops[loop].cycles * noise) });
		bursts_add_edge(&run->bursts, (struct edge_visits){ loop, VISITS });
		run->evidence.edges.v[loop].bursts++;
	}
	assert_return_code(bursts_load(&run->bursts, &err), 0);
}

static void estimate(struct simulation *run)
{
	double weights[BURSTS];

	weigh_bursts(&run->evidence, &run->bursts, weights);
	estimate_cycles(&run->evidence);
}

static void end(struct simulation *run)
{
	bursts_close(&run->bursts);
	evidence_free(&run->evidence);
}

static void assert_counts_within(const struct loop *loops, long percent)
{
	for (u64 seed = 1; seed <= 20; seed++) {
		struct simulation run;

		simulate(&run, loops, seed);
		estimate(&run);
		for (int i = 0; i < NR_LOOPS; i++)
			assert_in_range(
				lround(100 * run.evidence.edges.v[i].count / true_count(&loops[i])),
				100 - percent, 100 + percent);
		end(&run);
	}
}

/* The numbers of their bursts alone would be off by a quarter. */
static void timed_loops_get_their_time_over_their_speed(void **state)
{
	assert_counts_within((struct loop[]){ { 0.1, 1, true, 0, 0, 0 },
					      { 0.6, 750, true, 0, 0, 0 },
					      { 0.3, 12, true, 0, 0, 0 } },
			     3);
}

static void a_burst_that_leaves_a_slow_loop_is_not_taken_for_fast(void **state)
{
	assert_counts_within((struct loop[]){ { 0.6, 750, true, 0, 0, 1 },
					      { 0.2, 2, false, 0, 1, 0 },
					      { 0.2, 3, false, 0, 1, 0 } },
			     5);
}

static void anchors_correct_a_guess_that_is_far_off(void **state)
{
	assert_counts_within((struct loop[]){ { 0.3, 10, false, 0, 1, 0 },
					      { 0.4, 15, false, 0, 1, 0 },
					      { 0.3, 40, false, 0, 1, 0 } },
			     5);
}

static void anchors_and_timings_work_side_by_side(void **state)
{
	assert_counts_within((struct loop[]){ { 0.2, 1, true, 0, 0, 0 },
					      { 0.4, 30, false, 0, 1, 0 },
					      { 0.4, 20, false, 0, 1, 0 } },
			     5);
}

static void an_anchor_that_was_in_place_briefly_serves_the_whole_run(void **state)
{
	const struct loop loops[] = { { 1, 9, false, 0.2, 0.3, 0 },
				      { 0, 1, false, 0, 0, 0 },
				      { 0, 1, false, 0, 0, 0 } };
	struct simulation run;

	simulate(&run, loops, 1);
	estimate(&run);
	assert_in_range(lround(100 * run.evidence.edges.v[0].count / true_count(loops)), 95, 105);
	end(&run);
}

static double stated_error(const struct loop *loops, double *true_error)
{
	struct estimate stated;
	struct simulation run;

	simulate(&run, loops, 1);
	estimate(&run);
	assert_true(facts_estimate(&run.evidence.facts, 0, start_of(0), start_of(1) - 1, &stated));
	*true_error = fabs(loops->cycles / stated.cycles - 1);
	end(&run);
	return stated.error;
}

static void the_error_tells_a_guess_from_a_measurement(void **state)
{
	struct loop loops[] = { { 0.5, 3.5, false, 0, 0, 0 },
				{ 0.3, 3, false, 0, 0, 0 },
				{ 0.2, 2, false, 0, 0, 0 } };
	double true_error, error = stated_error(loops, &true_error);

	assert_true(true_error > 0.3 && true_error < 2 * error);
	for (int i = 0; i < NR_LOOPS; i++)
		loops[i].anchored_until = 1;
	error = stated_error(loops, &true_error);
	assert_true(error < 0.15 && true_error < error);
}

static void a_loop_timed_at_one_cycle_may_take_two(void **state)
{
	struct loop loops[] = { { 0.5, 1, true, 0, 0, 0 },
				{ 0.3, 3, true, 0, 0, 0 },
				{ 0.2, 2, true, 0, 0, 0 } };
	double true_error;

	assert_true(stated_error(loops, &true_error) >= 0.5);
	loops->cycles = 3;
	assert_true(stated_error(loops, &true_error) < 0.1);
}

static void a_dump_replays_to_the_same_counts(void **state)
{
	const struct loop loops[] = { { 0.2, 1, true, 0, 0, 0 },
				      { 0.4, 30, false, 0, 1, 0 },
				      { 0.4, 5, false, 0, 0, 0 } };
	char folder[] = "/tmp/brperf-test.XXXXXX", path[64];
	struct simulation run, again = { 0 };
	struct error err;

	assert_non_null(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/dump", folder);
	simulate(&run, loops, 1);
	assert_return_code(evidence_dump(&run.evidence, &run.bursts, path, &err), 0);
	assert_return_code(bursts_open(&again.bursts, &err), 0);
	assert_return_code(evidence_restore(&again.evidence, &again.bursts, path, &err), 0);
	assert_return_code(unlink(path) || rmdir(folder) ? -1 : 0, 0);
	estimate(&run);
	estimate(&again);
	for (int i = 0; i < NR_LOOPS; i++)
		assert_int_equal(lround(again.evidence.edges.v[i].count),
				 lround(run.evidence.edges.v[i].count));
	end(&run);
	end(&again);
}

RUN_TESTS(TEST(timed_loops_get_their_time_over_their_speed),
	  TEST(a_burst_that_leaves_a_slow_loop_is_not_taken_for_fast),
	  TEST(anchors_correct_a_guess_that_is_far_off),
	  TEST(anchors_and_timings_work_side_by_side),
	  TEST(an_anchor_that_was_in_place_briefly_serves_the_whole_run),
	  TEST(the_error_tells_a_guess_from_a_measurement),
	  TEST(a_loop_timed_at_one_cycle_may_take_two), TEST(a_dump_replays_to_the_same_counts))
