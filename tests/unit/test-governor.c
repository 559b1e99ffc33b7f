// SPDX-License-Identifier: GPL-2.0-or-later
/* How the cost is divided between bursts and timer samples, as the manual gives it. */
#include "tests/unit/unit.h"

#include <math.h>

#include "util/soft/sample/governor.h"

#define SAMPLE_NS 20e3
#define TICK_NS 10e6

struct program {
	double branches_per_burst;
	bool is_cold;
	unsigned int busy_cpus;
};

/* On a made-up machine of two CPUs, whose load is the program alone. */
static struct governor governor_after(double overhead, double extra, struct program program)
{
	const struct burst_account burst = {
		.branches = program.branches_per_burst,
		.new_branches = program.is_cold ? program.branches_per_burst : 0,
	};
	struct governor governor;

	governor_start(&governor, overhead, extra, SAMPLE_NS);
	governor_end(&governor);
	governor.nr_cpus = 2;
	governor.timer_period_ns = 1; /* far off, so that it follows at once */
	for (int i = 0; i < 1000; i++) {
		governor_note_sample(&governor, program.is_cold);
		governor_charge_burst(&governor, &burst);
	}
	for (int i = 0; i < 100; i++) {
		governor_charge_burst(&governor, &burst);
		governor_account(&governor, TICK_NS, TICK_NS * program.busy_cpus, 0);
	}
	return governor;
}

/* In hundredths of a percent. */
static void assert_shares(const struct governor *governor, long bursts, long timer)
{
	assert_int_equal(lround(1e4 * governor_budget(governor)), bursts);
	assert_int_equal(
		lround(1e4 * governor->timer_sample_ns / (double)governor->timer_period_ns), timer);
}

static void a_given_overhead_holds_for_any_code(void **state)
{
	struct governor governor = governor_after(0.03, 0, (struct program){ 10, true, 1 });

	assert_shares(&governor, 200, 100);
}

static void warm_code_gets_no_extra(void **state)
{
	struct governor governor = governor_after(0.015, 0.05, (struct program){ 8000, false, 1 });

	assert_shares(&governor, 100, 50);
	assert_int_equal(lround(governor_stretch(&governor)), 1);
}

static void cold_code_gets_more_samples_and_longer_bursts(void **state)
{
	struct governor governor = governor_after(0.015, 0.05, (struct program){ 8000, true, 1 });

	assert_shares(&governor, 325, 200);
	assert_int_equal(lround(governor_stretch(&governor)), 3);
}

static void cold_code_gets_no_extra_while_no_cpu_is_free(void **state)
{
	struct governor governor = governor_after(0.015, 0.05, (struct program){ 8000, true, 2 });

	assert_int_equal(lround(1e4 * governor_budget(&governor)), 100);
	assert_int_equal(lround(governor_stretch(&governor)), 1);
}

static void bursts_that_bring_too_little_share_the_extra_with_the_timer(void **state)
{
	struct governor governor = governor_after(0.015, 0.05, (struct program){ 10, true, 1 });

	assert_shares(&governor, 450, 200);
	assert_int_equal(lround(governor_stretch(&governor)), MOST_STRETCH);
}

RUN_TESTS(TEST(a_given_overhead_holds_for_any_code), TEST(warm_code_gets_no_extra),
	  TEST(cold_code_gets_more_samples_and_longer_bursts),
	  TEST(cold_code_gets_no_extra_while_no_cpu_is_free),
	  TEST(bursts_that_bring_too_little_share_the_extra_with_the_timer))
