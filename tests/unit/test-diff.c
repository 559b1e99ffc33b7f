// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"
#include "util/base/random.h"
#include "util/profile/diff.h"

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
	struct overlap overlap;
};

static void load(struct view *view, struct scatters *scatters, const struct program *program,
		 u64 seed)
{
	struct stacks stacks;
	const char *path = stacks.path;
	const struct view_options options = { .inputs = { &path, 1, 1 }, .quiet = true };
	const struct profile_config config = { .ranges = true,
					       .merge_events = true,
					       .visit_stack = scatters_add,
					       .visit_context = scatters };
	struct error err;

	record(&stacks, program, seed);
	assert_int_equal(view_open(view, &options, false, &err), 0);
	assert_int_equal(view_read(view, &config, &err), 0);
	stacks_remove(&stacks);
}

static struct outcome compare(struct program old, struct program new, u64 seed, double confidence)
{
	struct scatters scatters[NR_SIDES] = { 0 };
	struct view views[NR_SIDES] = { 0 };
	struct outcome outcome = { 0 };
	struct diff diff;

	load(&views[OLD], &scatters[OLD], &old, 2 * seed);
	load(&views[NEW], &scatters[NEW], &new, 2 * seed + 1);
	diff_init(&diff, (const struct profile *[]){ views[OLD].profile, views[NEW].profile },
		  scatters);
	diff_judge(&diff, confidence);
	outcome.overlap = diff_overlap(&diff);
	vec_for_each(pair, &diff.pairs) {
		u64 loop = ((pair->blocks[NEW] ?: pair->blocks[OLD])->key.end - end_of(0)) / 0x100;

		assert_in_range(loop, 0, NR_LOOPS - 1);
		outcome.verdicts[loop] = pair->verdict;
		outcome.impacts[loop] = pair->impact;
		outcome.nr_verdicts += pair->verdict != VERDICT_NOISE;
	}
	diff_free(&diff);
	for (int side = 0; side < NR_SIDES; side++) {
		view_close(&views[side], 0, NULL);
		scatters_free(&scatters[side]);
	}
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
		alarms += compare(seed % 2 ? shorter : longer, longer, seed, 0.95).nr_verdicts > 0;
	assert_in_range(alarms, 0, 5);
}

static void a_slower_block_is_the_only_verdict(void **state)
{
	struct program new = usual;
	struct outcome outcome;

	new.slower = 4;
	new.stacks *= 3;
	outcome = compare(usual, new, 1, 0.95);
	assert_int_equal(outcome.verdicts[4], VERDICT_SLOWER);
	assert_int_equal(outcome.nr_verdicts, 1);
	assert_true(fabs(outcome.impacts[4] - share_of(4)) < 2);
	assert_int_equal(compare(new, usual, 2, 0.95).verdicts[4], VERDICT_FASTER);
}

/* Every other block's share falls, and none of them has changed. */
static void a_busier_block_is_the_only_verdict(void **state)
{
	struct program new = usual;
	struct outcome outcome;

	new.busier = 0;
	outcome = compare(usual, new, 3, 0.95);
	assert_int_equal(outcome.verdicts[0], VERDICT_MORE_OFTEN);
	assert_int_equal(outcome.nr_verdicts, 1);
	assert_true(fabs(outcome.impacts[0] - 2 * share_of(0)) < 15);
	assert_int_equal(compare(new, usual, 4, 0.95).verdicts[0], VERDICT_LESS_OFTEN);
}

static void blocks_appear_and_vanish(void **state)
{
	struct program old = usual, new = usual;
	struct outcome outcome;

	old.absent = 2;
	new.absent = 3;
	outcome = compare(old, new, 5, 0.95);
	assert_int_equal(outcome.verdicts[2], VERDICT_NEW);
	assert_int_equal(outcome.verdicts[3], VERDICT_VANISHED);
	assert_int_equal(outcome.nr_verdicts, 2);
}

static void overlap_lacks_the_share_of_what_is_absent(void **state)
{
	struct program new = usual;
	struct overlap overlap;

	new.absent = 0;
	overlap = compare(usual, new, 6, 0.95).overlap;
	assert_true(fabs(overlap.edges - (100 - share_of(0))) < 3);
	assert_true(fabs(overlap.blocks - (100 - share_of(0))) < 3);
	assert_true(overlap.indirect_calls < 0);
}

RUN_TESTS(TEST(chance_gives_verdicts_no_more_often_than_stated),
	  TEST(a_slower_block_is_the_only_verdict), TEST(a_busier_block_is_the_only_verdict),
	  TEST(blocks_appear_and_vanish), TEST(overlap_lacks_the_share_of_what_is_absent))
