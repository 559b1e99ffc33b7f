// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/unit.h"
#include "util/base/random.h"
#include "util/soft/decode/predictor.h"

#define BRANCH 0x401020
#define LOOP 0x401048
#define TARGETS 0x402000
#define STRETCH 1500
#define STRETCHES 20
#define WARM_UP 150

struct source {
	struct random random;
	unsigned int period; /* 0 for fresh random values */
	unsigned int values[64];
	unsigned int range;
};

static struct source new_source(unsigned int period, unsigned int range)
{
	struct source source = { .random = { period + 1 }, .period = period, .range = range };

	for (unsigned int i = 0; i < period; i++)
		source.values[i] = random_below(&source.random, range);
	return source;
}

static bool even_branch(struct predictor *predictor, unsigned int value)
{
	return predictor_conditional(predictor, BRANCH, value);
}

static bool rare_branch(struct predictor *predictor, unsigned int value)
{
	return predictor_conditional(predictor, BRANCH, !value);
}

static bool jump(struct predictor *predictor, unsigned int value)
{
	return predictor_indirect(predictor, BRANCH, TARGETS + 16 * value);
}

/* Of a branch in a loop that is seen as the recorder sees it: in stretches, at any phase. */
static int misses_per_mille(struct source source, bool (*branch)(struct predictor *, unsigned int))
{
	struct predictor *predictor = predictor_new();
	int misses = 0;

	for (int stretch = 0; stretch < STRETCHES; stretch++) {
		unsigned int phase = random_below(&source.random, 1000);

		predictor_restart(predictor);
		for (int i = 0; i < STRETCH; i++) {
			unsigned int value = source.period ?
						     source.values[(phase + i) % source.period] :
						     random_below(&source.random, source.range);

			misses += branch(predictor, value) && i >= WARM_UP;
			assert_false(predictor_conditional(predictor, LOOP, true));
		}
	}
	predictor_free(predictor);
	return misses * 1000 / (STRETCHES * (STRETCH - WARM_UP));
}

static void random_branches_miss_as_often_as_they_must(void **state)
{
	assert_in_range(misses_per_mille(new_source(0, 2), even_branch), 480, 520);
	assert_in_range(misses_per_mille(new_source(0, 10), rare_branch), 90, 130);
	assert_in_range(misses_per_mille(new_source(0, 4), jump), 730, 770);
}

static void patterns_are_learnt(void **state)
{
	for (unsigned int period = 1; period <= 32; period++) {
		assert_in_range(misses_per_mille(new_source(period, 2), even_branch), 0, 2);
		assert_in_range(misses_per_mille(new_source(period, 8), jump), 0, 2);
	}
}

static void ends_of_short_loops_are_learnt(void **state)
{
	for (int trips = 2; trips <= 60; trips++) {
		struct predictor *predictor = predictor_new();
		int misses = 0;

		for (int pass = 0; pass < 200; pass++) {
			for (int i = 1; i <= trips; i++)
				misses += predictor_conditional(predictor, BRANCH, i < trips) &&
					  pass >= 100;
			predictor_conditional(predictor, LOOP, true);
		}
		assert_int_equal(misses, 0);
		predictor_free(predictor);
	}
}

static void a_branch_that_repeats_another_is_learnt(void **state)
{
	struct predictor *predictor = predictor_new();
	struct random random = { 7 };
	int misses = 0;

	for (int i = 0; i < 10000; i++) {
		bool taken = random_below(&random, 2);

		predictor_conditional(predictor, BRANCH, taken);
		misses += predictor_conditional(predictor, BRANCH + 8, !taken);
		predictor_conditional(predictor, LOOP, true);
	}
	assert_in_range(misses, 0, 100);
	predictor_free(predictor);
}

static void the_unseen_counts_as_predicted(void **state)
{
	struct predictor *predictor = predictor_new();

	assert_false(predictor_conditional(predictor, BRANCH, true));
	assert_false(predictor_conditional(predictor, LOOP, false));
	assert_false(predictor_indirect(predictor, BRANCH + 8, TARGETS));
	predictor_restart(predictor);
	assert_true(predictor_conditional(predictor, BRANCH, false));
	assert_true(predictor_indirect(predictor, BRANCH + 8, TARGETS + 16));
	predictor_free(predictor);
}

static void returns_follow_calls(void **state)
{
	struct predictor *predictor = predictor_new();

	for (int depth = 0; depth < 100; depth++)
		predictor_call(predictor, TARGETS + depth);
	for (int depth = 99; depth >= 0; depth--)
		assert_false(predictor_return(predictor, TARGETS + depth));

	predictor_call(predictor, TARGETS);
	assert_true(predictor_return(predictor, BRANCH));
	predictor_call(predictor, TARGETS);
	predictor_restart(predictor);
	assert_false(predictor_return(predictor, BRANCH));
	predictor_free(predictor);
}

RUN_TESTS(TEST(random_branches_miss_as_often_as_they_must), TEST(patterns_are_learnt),
	  TEST(ends_of_short_loops_are_learnt), TEST(a_branch_that_repeats_another_is_learnt),
	  TEST(the_unseen_counts_as_predicted), TEST(returns_follow_calls))
