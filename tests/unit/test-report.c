// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"
#include "ui/format.h"
#include "util/base/random.h"

#define HARDWARE (&(struct stacks_config){ 0 })
#define SOFTWARE (&(struct stacks_config){ .software = true })
#define BLOCKS(...) ((struct report_options){ .kind = REPORT_BLOCKS, __VA_ARGS__ })

static void test_averages_have_a_decimal_and_their_shares_sum_to_100(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, HARDWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1, { 1 }), JUMP(0x20, 0x10, 2, { 1 }),
		   JUMP(0x20, 0x10, 2, { 1 }), JUMP(0x20, 0x30, 1, { 1 }),
		   JUMP(0x40, 0x10, 150, { 2 }));
	stacks_end(&stacks, NULL);
	/* 150 and 6 of 156 cycles; averages of 150 and 1.5, which sum to 151.5. */
	EXPECT(&stacks, BLOCKS(), "\n96.15%;150;99.01%;150;|AA  |-   |;[0x30 -> 0x40];app\n",
	       "\n3.85%;6;0.99%;1.5;|A   |-   |;[0x10 -> 0x20];app\n", "Cycles: measured",
	       "!Modelled");
	EXPECT(&stacks, BLOCKS(.percent_limit = 5), "96.15%", "!3.85%");
	stacks_remove(&stacks);
}

static void test_a_groups_stacks_count_once(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, HARDWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1), JUMP(0x20, 0x10, 1), JUMP(0x20, 0x10, 1));
	stacks_end(&stacks, NULL);
	for (enum report_kind kind = REPORT_BRANCHES; kind <= REPORT_BLOCKS; kind++)
		EXPECT(&stacks, (struct report_options){ .kind = kind },
		       "Samples: 3  of events 'anon group { branch-instructions:ppp, branch-misses }'",
		       "Event count (approx.): 3\n");
	stacks_remove(&stacks);
}

static void test_each_group_has_its_own_table_and_letters(void **state)
{
	static const char *const names[] = { "branches", "branch-misses", "instructions",
					     "branch-misses", NULL };
	struct stacks stacks;

	stacks_begin(&stacks, &(struct stacks_config){ .counters = names, .second_group = 2 });
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1, { 1, 0 }));
	stacks.leader = stacks.header.events.v[2];
	STACKS_ADD(&stacks, JUMP(0x40, 0x10, 7, { 2, 1 }));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), "{ branches, branch-misses }", "{ instructions, branch-misses }",
	       "# instructions = C\n# branch-misses = B\n",
	       "\n100.00%;1;100.00%;1.0;|A   |-   |;[? -> 0x20]",
	       "\n100.00%;7;100.00%;7.0;|CC  |B   |;[? -> 0x40]");
	stacks_remove(&stacks);
}

static void test_a_rare_miss_shows_its_true_average_when_verbose(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, HARDWARE);
	for (int i = 0; i < 250; i++)
		STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1, { 1, i == 7 }), JUMP(0x20, 0x10, 1, { 2 }));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), ";|AA  |B   |;");
	EXPECT(&stacks, BLOCKS(.view.verbose = 1), ";A=1.50 ,B=0.0020 ;");
	stacks_remove(&stacks);
}

static void test_saturation_stays_with_its_counter(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, HARDWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 5, { 3, 1 }), JUMP(0x20, 0x30, 5, { 3, 1 }),
		   JUMP(0x40, 0x10, 1, { 1, 3 }));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), ";|AAA+|B   |;[0x10 -> 0x20]", ";|A   |BBB+|;[0x30 -> 0x40]");
	EXPECT(&stacks, BLOCKS(.view.verbose = 1), ";A=3+,B=1 ;");
	stacks_remove(&stacks);
}

static void test_unknown_cycles_cost_only_their_own_entry(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, HARDWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 4), JUMP(0x20, 0x10, 6), JUMP(0x20, 0x10, 0));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(.show_samples = true),
	       "\n100.00%;10;100.00%;5.0;|-   |-   |;[0x10 -> 0x20];app;3\n");
	stacks_remove(&stacks);
}

static void test_ranges_merge_under_the_longest_unless_asked(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, HARDWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x18, 1), JUMP(0x20, 0x10, 3), JUMP(0x20, 0x10, 6));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), "\n100.00%;10;100.00%;3.3;|-   |-   |;[0x10 -> 0x20]", "!0x18");
	EXPECT(&stacks, BLOCKS(.blocks = BLOCKS_RANGE),
	       "\n60.00%;6;60.00%;6.0;|-   |-   |;[0x10 -> 0x20]",
	       "\n30.00%;3;30.00%;3.0;|-   |-   |;[0x18 -> 0x20]",
	       "\n10.00%;1;10.00%;1.0;|-   |-   |;[? -> 0x20]");
	/* Without the code, 8 of the long range's 17 bytes get their share of its 6 cycles. */
	EXPECT(&stacks, BLOCKS(.blocks = BLOCKS_BASIC), ";~2.8;|-   |-   |;[0x10 -> 0x17]",
	       ";~3.1;|-   |-   |;[0x18 -> 0x20]", "'~' Estimated");
	stacks_remove(&stacks);
}

static void test_implausible_ranges_are_dropped_and_counted(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, HARDWARE);
	stacks_map(&stacks, STACKS_PID, "/no/such/lib", STACKS_BASE + 0x100000);
	/* Backwards, too long, and into the next map. */
	STACKS_ADD(&stacks, JUMP(0x10, 0x50, 1), JUMP(0x40, 0x60, 1), JUMP(0x90000, 0xffff0, 1),
		   JUMP(0x100010, 0x10, 1));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), "Implausible ranges dropped: 3 ", "[? -> 0x40];app",
	       "[? -> 0x90000];app", "[? -> 0x10];lib");
	stacks_remove(&stacks);
}

static void test_wrong_path_and_half_entries_make_no_range(void **state)
{
	struct branch_entry entries[] = {
		{ .from = STACKS_BASE + 0x20, .to = STACKS_BASE + 0x30 },
		{ .from = STACKS_BASE + 0x18, .to = STACKS_BASE + 0x1c },
		{ .to = STACKS_BASE + 0x10 },
	};
	struct stacks stacks;

	entries[1].spec = PERF_BR_SPEC_WRONG_PATH;
	stacks_begin(&stacks, HARDWARE);
	stacks_add_entries(&stacks, STACKS_PID, entries, (const u64[3]){ 0 }, 3);
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), "Cycles: none", "ranked by count",
	       "\n100.00%;1;|-   |-   |;[0x10 -> 0x20];app\n");
	stacks_remove(&stacks);
}

static void test_filtered_and_call_stacks_are_not_taken_for_ranges(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks,
		     &(struct stacks_config){ .branch_filter = PERF_SAMPLE_BRANCH_ANY_CALL });
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1), JUMP(0x20, 0x10, 1));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), "Only some branches", "[? -> 0x20]", "!Implausible");
	stacks_remove(&stacks);

	stacks_begin(&stacks,
		     &(struct stacks_config){ .branch_filter = PERF_SAMPLE_BRANCH_CALL_STACK });
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1), JUMP(0x20, 0x10, 1));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), "error: ", "LBR call stacks");
	EXPECT(&stacks, (struct report_options){ 0 }, "Command;Shared Object;Symbol");
	stacks_remove(&stacks);
}

static void test_names_cannot_steer_the_terminal_or_add_a_field(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, &(struct stacks_config){ .app = "/no/such/a\033[2J;\nb" });
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1));
	stacks_end(&stacks, NULL);
	EXPECT(&stacks, BLOCKS(), ";a?[2J.?b\n");
	EXPECT(&stacks, (struct report_options){ .sort = "dso_to" }, ";a?[2J.?b\n");
	stacks_remove(&stacks);
}

static void test_estimates_say_how_sure_they_are(void **state)
{
	struct facts facts = { 0 };
	struct stacks stacks;

	vec_push(&facts.objects, { STACKS_APP, 0 });
	vec_push(&facts.blocks,
		 { 0, 4, 0x10, 0x20, .timer_samples = 200, .bursts = 200, 1e6, .cycles = 0.5 });
	vec_push(&facts.blocks,
		 { 0, 4, 0x30, 0x40, .timer_samples = 1, .bursts = 1, 10, .cycles = 37 });
	stacks_begin(&stacks, SOFTWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 0), JUMP(0x20, 0x10, 1), JUMP(0x20, 0x10, 0),
		   JUMP(0x20, 0x30, 1), JUMP(0x40, 0x10, 37));
	stacks_end(&stacks, &facts);
	/* A dithered 0 is a value; the error is sqrt(1/200 + 1/200 + 0.03^2). */
	EXPECT(&stacks, BLOCKS(.view.verbose = 1), "Cycles: estimated",
	       "Modelled, not measured: branch-misses (B)",
	       ";0.5;A=- ,B=- ;[0x10 -> 0x20];app;4;+-10%;", ";40?;", "'?' Too few samples",
	       "!Counts: exact");
	stacks_remove(&stacks);
	facts_free(&facts);
}

/*
 * 0: dec %edi; 2: test $1, %edi; 8: jz 0xe; a: inc %eax; c: inc %eax; e: test %edi, %edi;
 * 10: jnz 0. Of 1000 turns the jz is taken in 400.
 */
static const u8 loop_code[] = { 0xff, 0xcf, 0xf7, 0xc7, 1,    0,    0,	  0,	0x74,
				0x04, 0xff, 0xc0, 0xff, 0xc0, 0x85, 0xff, 0x75, 0xee };
#define JIT 0x7000000

static void record_counted_loop(struct stacks *stacks, enum mismatch mismatch)
{
	const struct jump seen[] = { JUMP(0x10, 0, 9, { 2 }), JUMP(0x10, 0, 9, { 2 }) };
	struct facts facts = { .exact = true, .mismatch = mismatch };

	vec_push(&facts.objects, { "//anon", STACKS_PID });
	vec_push(&facts.code, { STACKS_PID, sizeof(loop_code), JIT, 0, loop_code });
	vec_push(&facts.blocks, { 0, 3, JIT, JIT + 8, 400, 9, 1000, .cycles = 2 });
	vec_push(&facts.blocks, { 0, 2, JIT + 0xa, JIT + 0xc, 400, 9, 600, .cycles = 10 });
	vec_push(&facts.blocks, { 0, 2, JIT + 0xe, JIT + 0x10, 400, 9, 1000, .cycles = 1 });
	vec_push(&facts.edges,
		 { 0, 0, JIT, JIT + 8, JIT + 0xe, 400, 100, 100, 3, 1, 0, 0, PERF_BR_COND });
	vec_push(&facts.edges,
		 { 0, 0, JIT, JIT + 0x10, JIT, 600, 0, 150, 7, 2, 0, 0, PERF_BR_COND });
	vec_push(&facts.edges,
		 { 0, 0, JIT + 0xe, JIT + 0x10, JIT, 400, 0, 0, 2, 1, 0, 0, PERF_BR_COND });
	stacks_begin(stacks, SOFTWARE);
	stacks_map(stacks, STACKS_PID, "//anon", JIT);
	stacks_add_jumps(stacks, STACKS_PID, JIT, seen, ARRAY_SIZE(seen));
	stacks_add_jumps(stacks, STACKS_PID, JIT, seen, ARRAY_SIZE(seen));
	stacks_end(stacks, &facts);
	facts_free(&facts);
}

static void test_counts_of_a_run_that_differed_are_kept_but_not_called_exact(void **state)
{
	struct stacks stacks;

	record_counted_loop(&stacks, MISMATCH_INTERRUPTED);
	EXPECT(&stacks, BLOCKS(.blocks = BLOCKS_RANGE), "!Counts: exact", "!whole run",
	       "Counts: unmatched, from a run that was interrupted",
	       "Event count (approx.): 1400\n", ";10?;", "!Too few samples");
	stacks_remove(&stacks);
}

static void test_exact_counts_replace_the_stacks(void **state)
{
	struct stacks stacks;

	record_counted_loop(&stacks, MISMATCH_NONE);
	EXPECT(&stacks, BLOCKS(.blocks = BLOCKS_RANGE, .view.verbose = 1), "Counts: exact",
	       "Event count (approx.): 1400\n", "\n86.67%;7.8K;81.25%;13.0;A=2 ,B=0.25 ;",
	       ";2.0;A=1 ,B=0.25 ;[0x7000000 -> 0x7000008];[JIT] tid 100;400;+-5.8%;25.00%;");
	EXPECT(&stacks,
	       ((struct report_options){ .sort = "comm,mispredict", .show_samples = true }),
	       "Counts: exact", "Modelled, not measured", "\n92.86%;1300;app;N\n",
	       "\n7.14%;100;app;Y\n");
	stacks_remove(&stacks);
}

static void test_basic_blocks_get_their_own_counts_and_estimates(void **state)
{
	struct stacks stacks;

	record_counted_loop(&stacks, MISMATCH_NONE);
	EXPECT(&stacks, BLOCKS(.blocks = BLOCKS_BASIC, .view.verbose = 1),
	       ";10.0;A=- ,B=- ;[0x700000a -> 0x700000c];[JIT] tid 100;600;",
	       ";2.0;A=1 ,B=0.25 ;[0x7000000 -> 0x7000008];[JIT] tid 100;1000;",
	       ";1.0;A=1 ,B=- ;[0x700000e -> 0x7000010];[JIT] tid 100;1000;", "!~");
	stacks_remove(&stacks);
}

static void test_a_filter_on_samples_rules_out_exact_counts(void **state)
{
	struct stacks stacks;

	record_counted_loop(&stacks, MISMATCH_NONE);
	EXPECT(&stacks, BLOCKS(.view.filter.pids = "100"), "Counts: exact");
	EXPECT(&stacks, BLOCKS(.view.filter.time = "0.000000004,"), "!Counts: exact",
	       "Event count (approx.): 2\n", "note: the true counts are for the whole run");
	stacks_remove(&stacks);
}

static void test_sorting_by_a_column_keeps_ties_in_order(void **state)
{
	struct report_options options = BLOCKS();
	struct report report = { 0 };
	struct stacks stacks;
	struct table *table;
	struct error err;

	stacks_begin(&stacks, HARDWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 3), JUMP(0x20, 0x30, 3), JUMP(0x40, 0x50, 3),
		   JUMP(0x60, 0x10, 5));
	stacks_end(&stacks, NULL);
	vec_push(&options.view.inputs, stacks.path);
	assert_int_equal(report_load(&report, &options, NULL, &err), 0);
	table = report.tables.v[0];
	assert_string_equal(table->columns.v[3].title, "Avg Cycles");
	table_sort(table, 3, false);
	assert_int_equal(table->rows.v[0].address, 0x60);
	assert_int_equal(table->rows.v[1].address, 0x20);
	table_sort(table, 5, true);
	assert_int_equal(table->rows.v[1].address, 0x40);
	assert_int_equal(table->rows.v[2].address, 0x20);
	report_close(&report, 0, &err);
	view_options_free(&options.view);
	stacks_remove(&stacks);
}

static void test_fixed_point_text_equals_printf(void **state)
{
	struct random random = { 1 };
	struct out out = { 0 };
	char expected[64];

	for (unsigned int i = 0; i < 100000; i++) {
		double value = (double)random_below(&random, 2000000) / (i % 2 ? 1000 : 777);

		out.len = 0;
		format_fixed(&out, value, i % 3);
		snprintf(expected, sizeof(expected), "%.*f", (int)(i % 3), value);
		assert_string_equal(out_string(&out), expected);
	}
	out_free(&out);
}

RUN_TESTS(TEST(test_averages_have_a_decimal_and_their_shares_sum_to_100),
	  TEST(test_a_groups_stacks_count_once),
	  TEST(test_each_group_has_its_own_table_and_letters),
	  TEST(test_a_rare_miss_shows_its_true_average_when_verbose),
	  TEST(test_saturation_stays_with_its_counter),
	  TEST(test_unknown_cycles_cost_only_their_own_entry),
	  TEST(test_ranges_merge_under_the_longest_unless_asked),
	  TEST(test_implausible_ranges_are_dropped_and_counted),
	  TEST(test_wrong_path_and_half_entries_make_no_range),
	  TEST(test_filtered_and_call_stacks_are_not_taken_for_ranges),
	  TEST(test_names_cannot_steer_the_terminal_or_add_a_field),
	  TEST(test_estimates_say_how_sure_they_are), TEST(test_exact_counts_replace_the_stacks),
	  TEST(test_basic_blocks_get_their_own_counts_and_estimates),
	  TEST(test_counts_of_a_run_that_differed_are_kept_but_not_called_exact),
	  TEST(test_a_filter_on_samples_rules_out_exact_counts),
	  TEST(test_sorting_by_a_column_keeps_ties_in_order),
	  TEST(test_fixed_point_text_equals_printf))
