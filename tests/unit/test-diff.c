// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"
#include "ui/diff.h"
#include "util/base/random.h"
#include "util/base/statistics.h"

#define NR_LOOPS 12
#define DEPTH 16
#define NONE (-1)

/* One-block loops. Loop i ends at end_of(i), takes about 10 cycles and gets 1/(i+1). */
struct program {
	int slower, busier, absent;
	u32 stacks;
};

static const struct program usual = { NONE, NONE, NONE, 1500 };

static u64 end_of(int loop)
{
	return 0x1020 + 0x100 * loop;
}

static double weight_of(const struct program *program, int loop)
{
	return loop == program->absent ? 0 : (loop == program->busier ? 3.0 : 1.0) / (loop + 1);
}

static int pick_loop(const struct program *program, struct random *random)
{
	double left = 0;
	int loop;

	for (loop = 0; loop < NR_LOOPS; loop++)
		left += weight_of(program, loop);
	left *= random_unit(random);
	for (loop = 0; loop < NR_LOOPS - 1 && (left -= weight_of(program, loop)) >= 0; loop++)
		;
	return loop;
}

/* A stack lies in one loop, and all its entries are slow or fast together: the worst case. */
static void record(struct stacks *stacks, const struct program *program, u64 seed)
{
	struct random random = { seed };

	stacks_begin(stacks, &(struct stacks_config){ .build_id = 1 });
	for (u32 i = 0; i < program->stacks; i++) {
		int loop = pick_loop(program, &random);
		u16 cycles = random_below(&random, 5) ? 8 : 18;
		struct jump jumps[DEPTH];

		for (int j = 0; j < DEPTH; j++)
			jumps[j] = (struct jump){ end_of(loop), end_of(loop) - 0x20,
						  .cycles = cycles *
							    (loop == program->slower ? 2 : 1) };
		stacks_add_jumps(stacks, STACKS_PID, STACKS_BASE, jumps, DEPTH);
	}
	stacks_end(stacks, NULL);
}

struct outcome {
	enum verdict verdicts[NR_LOOPS];
	double impacts[NR_LOOPS];
	int nr_verdicts;
	struct change total;
	struct overlap overlap;
};

static struct outcome compare(struct program old, struct program new, u64 seed, bool shares)
{
	struct stacks stacks[NR_SIDES];
	const char *paths[] = { stacks[OLD].path, stacks[NEW].path };
	const struct diff_options options = { .view.quiet = true,
					      .inputs = { { &paths[OLD], 1, 1 },
							  { &paths[NEW], 1, 1 } },
					      .config = { .shares = shares, .confidence = 0.95 },
					      .fail_above = -1 };
	struct comparison comparison = { 0 };
	struct outcome outcome = { 0 };
	struct error err;

	record(&stacks[OLD], &old, 2 * seed);
	record(&stacks[NEW], &new, 2 * seed + 1);
	assert_int_equal(comparison_load(&comparison, &options, NULL, &err), 0);
	outcome.overlap = diff_overlap(&comparison.diff);
	outcome.total = comparison.diff.totals[METRIC_TIME];
	vec_for_each(pair, &comparison.diff.pairs) {
		u64 loop = ((pair->blocks[NEW] ?: pair->blocks[OLD])->key.end - end_of(0)) / 0x100;

		assert_in_range(loop, 0, NR_LOOPS - 1);
		outcome.verdicts[loop] = pair->verdict;
		outcome.impacts[loop] = 100 * pair->change;
		outcome.nr_verdicts += pair->verdict != VERDICT_NOISE;
	}
	comparison_close(&comparison, 0, NULL);
	for (int side = 0; side < NR_SIDES; side++)
		stacks_remove(&stacks[side]);
	return outcome;
}

/* In percent. The harmonic number of 12 is 3.1032. */
static double share_of(int loop)
{
	return 100 / 3.1032 / (loop + 1);
}

static void chance_gives_verdicts_no_more_often_than_stated(void **state)
{
	struct program shorter = usual, longer = usual;
	int alarms = 0;

	shorter.stacks = 200;
	longer.stacks = 600;
	for (u64 seed = 0; seed < 100; seed++)
		alarms += compare(seed % 2 ? shorter : longer, longer, seed, true).nr_verdicts > 0;
	assert_in_range(alarms, 0, 5);
}

static void a_slower_block_is_the_only_verdict(void **state)
{
	struct program new = usual;
	struct outcome outcome;

	new.slower = 4;
	outcome = compare(usual, new, 1, false);
	assert_int_equal(outcome.verdicts[4], VERDICT_SLOWER);
	assert_int_equal(outcome.nr_verdicts, 1);
	assert_true(fabs(outcome.impacts[4] - share_of(4)) < 2);
	assert_true(fabs(100 * outcome.total.change - share_of(4)) < 3);
	new.stacks *= 3;
	assert_int_equal(compare(new, usual, 2, true).verdicts[4], VERDICT_FASTER);
}

/* Every other block's share falls, and none of them has changed. */
static void a_busier_block_is_the_only_verdict(void **state)
{
	struct program new = usual;
	struct outcome outcome;

	new.busier = 0;
	outcome = compare(usual, new, 3, true);
	assert_int_equal(outcome.verdicts[0], VERDICT_MORE_OFTEN);
	assert_int_equal(outcome.nr_verdicts, 1);
	assert_int_equal(compare(new, usual, 4, true).verdicts[0], VERDICT_LESS_OFTEN);

	/* For the same work the run is that much longer. */
	new.stacks = (u32)(usual.stacks * (1 + 2 * share_of(0) / 100));
	outcome = compare(usual, new, 3, false);
	assert_int_equal(outcome.verdicts[0], VERDICT_MORE_OFTEN);
	assert_int_equal(outcome.nr_verdicts, 1);
	assert_true(fabs(outcome.impacts[0] - 2 * share_of(0)) < 8);
	assert_true(fabs(100 * outcome.total.change - 2 * share_of(0)) < 4);
}

static void more_of_everything_is_a_change_unless_shares_are_compared(void **state)
{
	struct program new = usual;
	struct outcome outcome;

	new.stacks *= 2;
	outcome = compare(usual, new, 7, false);
	assert_true(fabs(outcome.total.change - 1) < 0.05);
	assert_int_equal(outcome.verdicts[0], VERDICT_MORE_OFTEN);
	assert_int_equal(compare(usual, new, 7, true).nr_verdicts, 0);
}

/* From printed tables of Student's distribution. */
static void thresholds_are_those_of_the_tables(void **state)
{
	assert_float_equal(student_threshold(1, 0.05), 12.706, 0.001);
	assert_float_equal(student_threshold(2, 0.05), 4.303, 0.001);
	assert_float_equal(student_threshold(5, 0.01), 4.032, 0.001);
	assert_float_equal(student_threshold(8, 0.05), 2.306, 0.001);
	assert_float_equal(student_threshold(30, 0.001), 3.646, 0.001);
	assert_float_equal(student_threshold(INFINITY, 0.05), 1.960, 0.001);
}

static void blocks_appear_and_vanish(void **state)
{
	struct program old = usual, new = usual;
	struct outcome outcome;

	old.absent = 2;
	new.absent = 3;
	outcome = compare(old, new, 5, true);
	assert_int_equal(outcome.verdicts[2], VERDICT_NEW);
	assert_int_equal(outcome.verdicts[3], VERDICT_VANISHED);
	assert_int_equal(outcome.nr_verdicts, 2);
}

static void overlap_lacks_the_share_of_what_is_absent(void **state)
{
	struct program new = usual;
	struct overlap overlap;

	new.absent = 0;
	overlap = compare(usual, new, 6, true).overlap;
	assert_true(fabs(overlap.edges - (100 - share_of(0))) < 3);
	assert_true(fabs(overlap.blocks - (100 - share_of(0))) < 3);
	assert_true(overlap.indirect_calls < 0);
}

RUN_TESTS(TEST(chance_gives_verdicts_no_more_often_than_stated),
	  TEST(a_slower_block_is_the_only_verdict), TEST(a_busier_block_is_the_only_verdict),
	  TEST(more_of_everything_is_a_change_unless_shares_are_compared),
	  TEST(thresholds_are_those_of_the_tables), TEST(blocks_appear_and_vanish),
	  TEST(overlap_lacks_the_share_of_what_is_absent))
