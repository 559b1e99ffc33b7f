// SPDX-License-Identifier: GPL-2.0-or-later
/* Which burst gets the time that the timer has found in a loop. */
#include "tests/unit/unit.h"

#include "util/soft/sample/loop-time.h"

#define QUICK 0x1000 /* a loop of 1 ns an iteration */
#define SLOW 0x2000 /* and one of 100 ns */

struct run {
	struct evidence evidence;
	struct shares shares;
	double thread_ns;
};

static struct range_edge *loop_at(struct run *run, location_t start)
{
	return hash_get(&run->evidence.edges, { start, start + 16, start });
}

static void spend(struct run *run, location_t location, double ns)
{
	run->thread_ns += shares_add_time(&run->shares, location, ns);
}

/* Of so many iterations of one loop and then of the other. Gives the time that it stands for. */
static long burst(struct run *run, u32 quick, u32 slow)
{
	struct path path = { .branches.nr = quick + slow };
	struct burst_rate rate = { .native_ns = quick + 100.0 * slow, .edges = 2 };
	double ns;

	if (quick)
		vec_push(&path.steps, { .edge = loop_at(run, QUICK), .visits = quick });
	if (slow)
		vec_push(&path.steps,
			 { .edge = loop_at(run, SLOW), .visits = slow, .first_visit = quick });
	ns = shares_claim(&run->shares, &path, &rate, 1, &run->thread_ns);
	vec_free(&path.steps);
	return (long)ns;
}

static struct run run_that_knows_both_loops(void)
{
	struct run run = { 0 };

	loop_at(&run, QUICK);
	loop_at(&run, SLOW);
	burst(&run, 8000, 0);
	burst(&run, 0, 8000);
	return run;
}

static void end(struct run *run)
{
	shares_free(&run->shares);
	evidence_free(&run->evidence);
}

static void a_loop_gets_its_own_time(void **state)
{
	struct run run = run_that_knows_both_loops();

	spend(&run, QUICK, 300);
	spend(&run, SLOW, 700);
	assert_int_equal(burst(&run, 0, 8000), 700);
	assert_int_equal(burst(&run, 0, 8000), 0);
	assert_int_equal(burst(&run, 8000, 0), 300);
	end(&run);
}

static void a_burst_that_leaves_a_loop_leaves_its_time(void **state)
{
	struct run run = run_that_knows_both_loops();

	spend(&run, QUICK, 300);
	spend(&run, SLOW, 700);
	assert_int_equal(burst(&run, 1000, 7000), 700);
	assert_int_equal(burst(&run, 8000, 0), 300);
	end(&run);
}

RUN_TESTS(TEST(a_loop_gets_its_own_time), TEST(a_burst_that_leaves_a_loop_leaves_its_time))
