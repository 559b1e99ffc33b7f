// SPDX-License-Identifier: GPL-2.0-or-later
/* A burst's native time, from the times of its translations on made-up machines. */
#include "tests/unit/unit.h"

#include "util/soft/sample/speed-model.h"

#define BRANCHES 8000
#define COLD_EDGES 1600
#define CYCLES_PER_NS 3.0
#define COLD_NS 20e3 /* what the cold path takes natively */
#define SHARD 3

static struct range_edge any_edge = { .instructions = 8, .points = 1, .shards = BIT(SHARD) };

/* With new edges coming up evenly. */
static struct burst_rate rate_of(struct fetch_cost *cost, u32 edges, struct burst_timing timing)
{
	struct path path = { .branches.nr = BRANCHES };
	struct burst_rate rate;

	for (u32 i = 0; i < edges; i++)
		vec_push(&path.steps, { .edge = &any_edge,
					.visits = BRANCHES / edges,
					.first_visit = i * BRANCHES / edges });
	timing.cycles_per_ns = CYCLES_PER_NS;
	rate = rate_of_burst(cost, &path, &timing);
	vec_free(&path.steps);
	return rate;
}

static double cold_ns(struct fetch_cost *cost, double log_ns)
{
	return rate_of(cost, COLD_EDGES, (struct burst_timing){ .log_ns = log_ns }).native_ns;
}

static double usual_log_ns(double fetch_ns)
{
	return COLD_NS + COLD_EDGES * fetch_ns;
}

static struct fetch_cost machine(double fetch_ns)
{
	struct fetch_cost cost = { 0 };

	for (int burst = 0; burst < 100; burst++)
		cold_ns(&cost, usual_log_ns(fetch_ns));
	return cost;
}

static void assert_near(double value, double expected, double tolerance)
{
	assert_in_range((long)value, (long)(expected * (1 - tolerance)),
			(long)(expected * (1 + tolerance)));
}

/* From eight instructions in a cycle to a long chain. Slow loops get short counts. */
static void a_loop_takes_the_time_of_its_count(void **state)
{
	for (int cycles = 1; cycles <= 343; cycles *= 7) {
		double branch_ns = cycles / CYCLES_PER_NS;
		u32 budget = cycles < 100 ? 1500 : 100;
		struct burst_timing timing = { .log_ns = BRANCHES * (branch_ns + 2),
					       .count_ns = budget * branch_ns,
					       .counted[SHARD] = budget,
					       .count_budget = budget };

		assert_near(rate_of(&(struct fetch_cost){ 0 }, 1, timing).native_ns,
			    BRANCHES * branch_ns, 0.01);
	}
}

static void a_count_of_other_code_is_ignored(void **state)
{
	struct burst_timing timing = { .log_ns = 40e3, .count_budget = 1500 };
	double uncounted_ns = rate_of(&(struct fetch_cost){ 0 }, 1, timing).native_ns;

	timing.count_ns = 1000;
	timing.counted[SHARD + 1] = 1500;
	assert_near(rate_of(&(struct fetch_cost){ 0 }, 1, timing).native_ns, uncounted_ns, 0);
}

/* The count then sees only the second, whose iterations are a hundred times as quick. */
static void a_log_may_go_from_one_loop_to_another(void **state)
{
	struct range_edge slow = { .instructions = 100, .points = 1, .shards = BIT(SHARD + 1) };
	struct burst_timing timing = { .log_ns = 500 * 100 + 7500 * 2,
				       .count_ns = 1500,
				       .counted[SHARD] = 1500,
				       .count_budget = 1500,
				       .cycles_per_ns = CYCLES_PER_NS };
	struct path path = { .branches.nr = BRANCHES };

	vec_push(&path.steps, { .edge = &slow, .visits = 500 });
	vec_push(&path.steps, { .edge = &any_edge, .visits = 7500, .first_visit = 500 });
	assert_near(rate_of_burst(&(struct fetch_cost){ 0 }, &path, &timing).native_ns,
		    500 * 100 + 7500, 0.1);
	vec_free(&path.steps);
}

static void cold_code_is_as_quick_where_its_log_is_dear(void **state)
{
	struct fetch_cost cheap = machine(40), dear = machine(400);

	assert_near(cold_ns(&dear, usual_log_ns(400)), cold_ns(&cheap, usual_log_ns(40)), 0.1);
}

static void a_slow_log_tells_of_a_slow_stretch(void **state)
{
	struct fetch_cost cost = machine(100);
	double usual_ns = cold_ns(&cost, usual_log_ns(100));
	double waiting_ns = 10 * usual_log_ns(100);

	/* Either the program or the fetches may have doubled it. */
	assert_near(cold_ns(&cost, 2 * usual_log_ns(100)), 1.5 * usual_ns, 0.2);
	assert_near(cold_ns(&cost, usual_log_ns(100) + waiting_ns), COLD_NS + waiting_ns, 0.1);
}

static void a_preempted_log_does_not_spoil_the_next(void **state)
{
	struct fetch_cost cost = machine(100);
	double usual_ns = cold_ns(&cost, usual_log_ns(100));

	cold_ns(&cost, 1e9);
	assert_near(cold_ns(&cost, usual_log_ns(100)), usual_ns, 0.03);
}

RUN_TESTS(TEST(a_loop_takes_the_time_of_its_count), TEST(a_count_of_other_code_is_ignored),
	  TEST(a_log_may_go_from_one_loop_to_another),
	  TEST(cold_code_is_as_quick_where_its_log_is_dear),
	  TEST(a_slow_log_tells_of_a_slow_stretch), TEST(a_preempted_log_does_not_spoil_the_next))
