// SPDX-License-Identifier: GPL-2.0-or-later
/* Cycles of blocks, from their counts and timer samples. */
#include "tests/unit/unit.h"

#include "util/soft/estimate/block-cycles.h"

#define SAMPLE_CYCLES 1e6
#define FOUR_INSTRUCTIONS 0x1111 /* of four bytes each */
#define MAIN_LOOP 0x1000
#define OTHER_LOOP 0x2000

static void add_loop(struct evidence *evidence, location_t start, double executions, int samples)
{
	struct range_edge *edge = hash_get(&evidence->edges, { start, start + 12, start });

	edge->count = executions;
	evidence_add_instructions(evidence, start, FOUR_INSTRUCTIONS);
	while (samples--)
		evidence_add_time(evidence, start + 4, SAMPLE_CYCLES);
}

/* Of a loop in a program that otherwise takes 1 cycle for each instruction; in tenths. */
static long cycles_of(double executions, int samples)
{
	struct evidence evidence = { .facts.cycles_per_ns = 1 };
	long tenths;

	add_loop(&evidence, MAIN_LOOP, 10000 * SAMPLE_CYCLES / 4, 10000);
	add_loop(&evidence, OTHER_LOOP, executions, samples);
	estimate_cycles(&evidence);
	assert_in_range((long)(100 * evidence.edges.v[0].cycles), 398, 402);
	tenths = (long)(10 * evidence.edges.v[1].cycles);
	evidence_free(&evidence);
	return tenths;
}

static void many_samples_give_time_by_executions(void **state)
{
	assert_in_range(cycles_of(1000 * SAMPLE_CYCLES / 20, 1000), 198, 202);
}

/* At the program's mean, it would not have had one sample. */
static void a_block_that_waits_for_memory_keeps_its_time(void **state)
{
	assert_in_range(cycles_of(120 * SAMPLE_CYCLES / 800, 120), 7600, 8400);
}

static void a_rare_block_without_samples_costs_the_mean(void **state)
{
	assert_in_range(cycles_of(100, 0), 36, 44);
}

/* By its time alone, it would cost 10,000 cycles. */
static void one_sample_does_not_make_a_rare_block_dear(void **state)
{
	assert_in_range(cycles_of(100, 1), 40, 600);
}

RUN_TESTS(TEST(many_samples_give_time_by_executions),
	  TEST(a_block_that_waits_for_memory_keeps_its_time),
	  TEST(a_rare_block_without_samples_costs_the_mean),
	  TEST(one_sample_does_not_make_a_rare_block_dear))
