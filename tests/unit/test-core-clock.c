// SPDX-License-Identifier: GPL-2.0-or-later
/* The core's clock, from readings of a chain of known length. */
#include "tests/unit/unit.h"

#include "util/soft/trace/core-clock.h"
#include "util/soft/x86/multiply-chain.h"

/* Of @nr readings, which go round the @ticks. In hundredths of the TSC's rate. */
static long clock_from(const u64 *ticks, size_t nr_ticks, size_t nr)
{
	struct core_clock clock = { 0 };

	for (size_t i = 0; i < nr; i++)
		core_clock_add(&clock, ticks[i % nr_ticks]);
	return (long)(100 * clock.cycles_per_ns / core_clock_ticks_per_ns(&clock) + 0.5);
}

static void a_clock_that_alternates_gives_its_mean(void **state)
{
	const u64 ticks[] = { CHAIN_CYCLES, CHAIN_CYCLES * 5 / 6 };

	assert_int_equal(clock_from(ticks, 2, 64), 110);
	assert_in_range(clock_from(ticks, 2, 100000), 108, 112);
}

/* The program can also write whatever it likes there. */
static void interrupted_readings_are_left_out(void **state)
{
	const u64 ticks[] = { CHAIN_CYCLES, CHAIN_CYCLES, (u64)2 * CHAIN_CYCLES, CHAIN_CYCLES, 1,
			      CHAIN_CYCLES, UINT64_MAX };

	assert_int_equal(clock_from(ticks, 7, 80), 100);
}

RUN_TESTS(TEST(a_clock_that_alternates_gives_its_mean), TEST(interrupted_readings_are_left_out))
