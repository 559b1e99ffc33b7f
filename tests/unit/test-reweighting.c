// SPDX-License-Identifier: GPL-2.0-or-later
/* The timer's samples correct how much each burst counts. */
#include "tests/unit/unit.h"

#include <math.h>

#include "util/soft/output/reweighting.h"

#define FIRST 0x1000 /* loops */
#define SECOND 0x2000
#define SHARED 0x3000
#define SAMPLE_NS 1000

struct run {
	struct evidence evidence;
	struct balance balance;
};

static struct range_edge *loop_at(struct run *run, location_t start)
{
	struct range_edge *edge = hash_get(&run->evidence.edges, { start, start + 14, start });

	edge->branch_size = 2;
	return edge;
}

static void begin(struct run *run)
{
	struct error err;

	*run = (struct run){ 0 };
	assert_return_code(balance_open(&run->balance, &err), 0);
	loop_at(run, FIRST);
	loop_at(run, SECOND);
	loop_at(run, SHARED);
}

static void spend(struct run *run, location_t location, int samples)
{
	while (samples--)
		evidence_add_time(&run->evidence, location, SAMPLE_NS);
}

/* It runs each of the @loops once, in @path_ns, and takes itself for so many timer @samples. */
static void burst(struct run *run, const location_t *loops, double path_ns, int samples)
{
	double ns = (double)samples * SAMPLE_NS;
	struct path path = { 0 };

	for (; *loops; loops++) {
		struct range_edge *edge = loop_at(run, *loops);

		edge->count += ns / path_ns;
		vec_push(&path.steps, { .edge = edge,
					.edge_number = edge - run->evidence.edges.v,
					.visits = 1 });
	}
	balance_add(&run->balance, &path, ns / path_ns, ns);
	vec_free(&path.steps);
}

static void assert_count(struct run *run, location_t loop, long count)
{
	assert_in_range((long)loop_at(run, loop)->count, count - count / 100, count + count / 100);
}

static void end(struct run *run)
{
	balance_close(&run->balance);
	evidence_free(&run->evidence);
}

static void a_phase_gets_the_time_that_the_timer_found(void **state)
{
	struct run run;

	begin(&run);
	spend(&run, FIRST, 300);
	spend(&run, SECOND, 700);
	burst(&run, (location_t[]){ FIRST, 0 }, 1, 400);
	burst(&run, (location_t[]){ FIRST, 0 }, 1, 400);
	burst(&run, (location_t[]){ SECOND, 0 }, 100, 50);
	balance_fit(&run.balance, &run.evidence);
	assert_count(&run, FIRST, 300000);
	assert_count(&run, SECOND, 7000);
	assert_int_equal(lround(balance_factor(&run.balance, 2)), 14);
	end(&run);
}

/* Each phase spends half of its 400 and 600 samples there. That slows the correction. */
static void shared_code_follows_the_phases(void **state)
{
	struct run run;

	begin(&run);
	spend(&run, FIRST, 200);
	spend(&run, SECOND, 300);
	spend(&run, SHARED, 500);
	burst(&run, (location_t[]){ FIRST, SHARED, 0 }, 2, 600);
	burst(&run, (location_t[]){ SECOND, SHARED, 0 }, 2, 400);
	balance_fit(&run.balance, &run.evidence);
	assert_in_range((long)loop_at(&run, FIRST)->count, 200000, 250000);
	assert_in_range((long)loop_at(&run, SECOND)->count, 250000, 300000);
	assert_count(&run, SHARED, 500000);
	end(&run);
}

static void a_loop_may_have_two_speeds(void **state)
{
	struct run run;

	begin(&run);
	spend(&run, FIRST, 1000);
	burst(&run, (location_t[]){ FIRST, 0 }, 1, 500);
	burst(&run, (location_t[]){ FIRST, 0 }, 10, 500);
	balance_fit(&run.balance, &run.evidence);
	assert_count(&run, FIRST, 550000);
	end(&run);
}

/*
 * One after the other, each with 640 samples and 64,000 iterations. Code that is only the first's
 * has 60% of its time, and code that is only the second's has 40% of that one's.
 */
static void long_phases_keep_their_time(void **state)
{
	struct run run;

	begin(&run);
	spend(&run, FIRST, 384);
	spend(&run, SECOND, 256);
	spend(&run, SHARED, 640);
	for (int i = 0; i < 128; i++)
		burst(&run, (location_t[]){ i < 64 ? FIRST : SECOND, SHARED, 0 }, 10, 10);
	balance_fit(&run.balance, &run.evidence);
	assert_in_range((long)loop_at(&run, FIRST)->count, 64000, 64000 * 1.08);
	assert_in_range((long)loop_at(&run, SECOND)->count, 64000 * 0.92, 64000);
	end(&run);
}

RUN_TESTS(TEST(a_phase_gets_the_time_that_the_timer_found), TEST(shared_code_follows_the_phases),
	  TEST(a_loop_may_have_two_speeds), TEST(long_phases_keep_their_time))
