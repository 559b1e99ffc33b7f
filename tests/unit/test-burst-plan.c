// SPDX-License-Identifier: GPL-2.0-or-later
/* The lengths of bursts, in a simulated program that makes system calls. */
#include "tests/unit/unit.h"

#include "util/base/random.h"
#include "util/soft/sample/burst-plan.h"

#define BETWEEN_CALLS 8000 /* branches */
#define PARTS 8
#define BURSTS 20000

static u32 length_under(struct burst_limit limit)
{
	return burst_plan_at(&(struct loop_speeds){ 0 }, limit, 0, 0).budgets[PHASE_LOG];
}

/* Bursts that all ran up to the call would see the second part a fifth as often as the last. */
static void code_between_calls_is_seen_evenly_but_for_its_start(void **state)
{
	struct burst_limit limit = { 0 };
	struct random random = { 1 };
	long seen[PARTS] = { 0 };

	for (int i = 0; i < BURSTS; i++) {
		u64 start = random_below(&random, BETWEEN_CALLS), end = start + length_under(limit);

		burst_limit_note(&limit, end > BETWEEN_CALLS);
		for (u64 part = 0; part < PARTS; part++) {
			u64 middle = (2 * part + 1) * BETWEEN_CALLS / PARTS / 2;

			seen[part] += start <= middle && middle < end;
		}
	}
	for (int part = 1; part < PARTS; part++)
		assert_in_range(100 * seen[part] / seen[PARTS - 1], 60, 110);
}

static void bursts_grow_back_when_the_calls_end(void **state)
{
	struct burst_limit limit = { 0 };

	for (int i = 0; i < 1000; i++)
		burst_limit_note(&limit, true);
	assert_in_range(length_under(limit), 100, 1000);
	for (int i = 0; i < 50; i++)
		burst_limit_note(&limit, false);
	assert_int_equal(length_under(limit), USUAL_BURST);
}

RUN_TESTS(TEST(code_between_calls_is_seen_evenly_but_for_its_start),
	  TEST(bursts_grow_back_when_the_calls_end))
