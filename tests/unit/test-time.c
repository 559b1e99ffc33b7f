// SPDX-License-Identifier: GPL-2.0-or-later
/* The time table, and the whole run's figures, on made-up recordings that are worked out by hand.
 */
#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"
#include "ui/format.h"
#include "util/sym/short-name.h"

#define REPORT(...) ((struct report_options){ __VA_ARGS__ })
#define OTHER_PID (STACKS_PID + 1)

/* Three functions, far enough apart to be told without symbols. */
enum { FAST = 0x1000, SLOW = 0x2000, UNSEEN = 0x3000 };

static void add_loop(struct stacks *stacks, u32 pid, u64 start, u16 cycles, u32 misses)
{
	struct jump jumps[11];

	for (u32 i = 0; i < ARRAY_SIZE(jumps); i++)
		jumps[i] = JUMP(start + 0x10, start, cycles, { 1, i && i <= misses });
	stacks_add_jumps(stacks, pid, STACKS_BASE, jumps, ARRAY_SIZE(jumps));
}

static struct facts facts_of_three(void)
{
	struct facts facts = { .cycles_per_ns = 2, .timer_samples = 100, .bursts = 30 };

	vec_push(&facts.objects, { STACKS_APP, 0 });
	vec_push(&facts.blocks, { .instructions = 4,
				  .start = FAST,
				  .end = FAST + 0x10,
				  .timer_samples = 20,
				  .bursts = 30,
				  .executions = 4e7,
				  .cycles = 1 });
	vec_push(&facts.blocks, { .instructions = 3,
				  .start = SLOW,
				  .end = SLOW + 0x10,
				  .timer_samples = 60,
				  .bursts = 9,
				  .executions = 2e6,
				  .cycles = 60 });
	return facts;
}

/*
 * FAST has all the stacks and 20 ms, and misses once in ten passes. A burst saw SLOW, which has 60
 * ms, but no stack has it. Only the timer saw UNSEEN. The other process has a quarter of FAST.
 */
static void record_three(struct stacks *stacks, struct facts facts, bool with_timer)
{
	stacks_begin(stacks, &(struct stacks_config){ .software = true });
	stacks_map(stacks, OTHER_PID, STACKS_APP, STACKS_BASE);
	stacks->period = 1.1e7;
	for (int i = 0; i < 4; i++)
		add_loop(stacks, i ? STACKS_PID : OTHER_PID, FAST, 1, 1);
	if (with_timer) {
		stacks_add_time(stacks, STACKS_PID, FAST + 4, 15);
		stacks_add_time(stacks, OTHER_PID, FAST + 4, 5);
		stacks_add_time(stacks, STACKS_PID, SLOW + 4, 60);
		stacks_add_time(stacks, STACKS_PID, UNSEEN, 12);
		stacks_add_time(stacks, STACKS_PID, UNSEEN + 8, 8);
	}
	stacks_end(stacks, &facts);
	facts_free(&facts);
}

static void functions_rank_by_the_timer_and_none_goes_missing(void **state)
{
	struct stacks stacks;

	record_three(&stacks, facts_of_three(), true);
	EXPECT(&stacks, REPORT(.sort = "sym"),
	       "# Time%;Time;Cycles;Instructions;IPC;Misses;Symbol\n"
	       "60.00%;60.0 ms;120.0M;6.0M;0.050;-;[.] 0x0000000000002000\n"
	       "20.00%;20.0 ms;40.0M;160.0M;4.00;4.0M;[.] 0x0000000000001000\n"
	       "20.00%;20.0 ms;40.0M;-;-;-;[.] 0x0000000000003000\n",
	       "Samples: 100 timer samples, 30 bursts");
	EXPECT(&stacks, REPORT(.sort = "dso"), "\n100.00%;100 ms;200.0M;166.0M;1.04;4.0M;app\n");
	EXPECT(&stacks, REPORT(.kind = REPORT_BLOCKS),
	       "\n60.00%;120.0M;98.36%;60.0;|    |    |;[0x2000 -> 0x2010];app\n",
	       "\n20.00%;40.0M;1.64%;1.0;|A   |B   |;[0x1000 -> 0x1010];app\n",
	       "\n20.00%;40.0M;0.00%;-;|    |    |;[0x3000 -> 0x3008];app\n");
	EXPECT(&stacks, REPORT(.kind = REPORT_BLOCKS, .view.verbose = 1), ";Executions\n",
	       ";2.0M\n", ";40.0M\n");
	EXPECT(&stacks, REPORT(.kind = REPORT_BRANCHES), "# Overhead (branches);", "not of time");
	EXPECT(&stacks, REPORT(.sort = "symbol_to"), "# Overhead (branches);");
	stacks_remove(&stacks);
}

static void threads_divide_time_by_the_timer_and_counts_by_the_stacks(void **state)
{
	struct stacks stacks;

	record_three(&stacks, facts_of_three(), true);
	EXPECT(&stacks, REPORT(.sort = "pid"), "\n95.00%;95.0 ms;190.0M;126.0M;0.84;3.0M;100:app\n",
	       "\n5.00%;5.00 ms;10.0M;40.0M;4.0?;1.0M;101:");
	/* The facts are of both, so the counts come from the periods of its one stack. */
	EXPECT(&stacks, REPORT(.sort = "dso", .view.filter.pids = "101"),
	       "\n5.00%;5.00 ms;10.0M;40.0M;4.0?;1.0M;app\n");
	EXPECT(&stacks, REPORT(.sort = "dso", .view.filter.pids = "101", .relative = true),
	       "\n100.00%;5.00 ms;");
	stacks_remove(&stacks);
}

static void a_file_without_timer_samples_goes_by_its_estimates(void **state)
{
	struct stacks stacks;

	record_three(&stacks, facts_of_three(), false);
	EXPECT(&stacks, REPORT(.sort = "sym"),
	       "\n60.00%;60.0 ms;120.0M;6.0M;0.050;-;[.] 0x0000000000002000\n"
	       "20.00%;20.0 ms;40.0M;160.0M;4.00;4.0M;[.] 0x0000000000001000\n"
	       "20.00%;20.0 ms;40.0M;-;-;-;[code that no burst saw]\n");
	EXPECT(&stacks, REPORT(.kind = REPORT_BLOCKS), "\n60.00%;120.0M;");
	stacks_remove(&stacks);
}

static void the_heading_gives_the_times_and_says_what_is_lacking(void **state)
{
	struct facts facts = facts_of_three();
	struct stacks stacks;

	facts.wall_ns = 1.5e9;
	facts.user_ns = 1e8;
	facts.kernel_ns = 3e8;
	facts.bursts = 4;
	record_three(&stacks, facts, true);
	for (enum report_kind kind = REPORT_TIME; kind <= REPORT_LOOPS; kind++)
		EXPECT(&stacks, REPORT(.kind = kind), "# Samples: 100 timer samples, 4 bursts",
		       "# Time: 1.50 s wall, 100 ms user, 300 ms kernel\n",
		       "75% of the CPU time was in the kernel", "Few timer samples", "Few bursts");
	stacks_remove(&stacks);
	record_three(&stacks, facts_of_three(), true);
	EXPECT(&stacks, REPORT(0), "!# Time: ", "!kernel", "!Few bursts");
	stacks_remove(&stacks);
}

static void a_run_without_a_burst_still_has_its_time(void **state)
{
	struct stacks stacks;

	stacks_begin(&stacks, &(struct stacks_config){ .software = true });
	stacks_add_time(&stacks, STACKS_PID, UNSEEN, 3);
	stacks_end(&stacks, &(struct facts){ .cycles_per_ns = 2 });
	EXPECT(&stacks, REPORT(.sort = "dso"), "\n100.00%;3.00 ms;6.0M;-;-;-;app\n");
	EXPECT(&stacks, REPORT(.kind = REPORT_BLOCKS), "\n100.00%;6.0M;");
	stacks_remove(&stacks);
}

/* At a fixed frequency, two phases of equal time have equally many stacks. */
static void record_phases(struct stacks *stacks, const char *version, u16 cycles)
{
	stacks_begin(stacks, &(struct stacks_config){ .version = version });
	stacks->period = 990000;
	add_loop(stacks, STACKS_PID, FAST, cycles, 0);
	stacks->period = 110000;
	add_loop(stacks, STACKS_PID, SLOW, 9 * cycles, 0);
	stacks_end(stacks, NULL);
}

static void hardware_stacks_count_by_their_periods(void **state)
{
	struct stacks stacks;

	record_phases(&stacks, "brperf-0.1.0", 1);
	EXPECT(&stacks, REPORT(.sort = "sym"), "# Time%;Cycles;", "Cycles: measured",
	       "\n50.00%;990.0K;-;-;0;[.] 0x0000000000001000\n",
	       "\n50.00%;990.0K;-;-;0;[.] 0x0000000000002000\n");
	EXPECT(&stacks, REPORT(.kind = REPORT_TIME, .sampled_cycles = true, .sort = "sym"),
	       "# Sampled Cycles%;", "\n90.00%;99;", "\n10.00%;11;");
	EXPECT(&stacks, REPORT(.kind = REPORT_BRANCHES, .sampled_cycles = true, .sort = "cycles"),
	       "# Sampled Cycles%;", "\n90.00%  90.00%;9\n");
	stacks_remove(&stacks);
}

static void perfs_files_and_stacks_without_cycles_keep_the_branch_table(void **state)
{
	struct stacks stacks;

	record_phases(&stacks, "6.12", 1);
	EXPECT(&stacks, REPORT(.sort = "sym"), "# Overhead (branches);",
	       "--total-cycles --sort sym");
	stacks_remove(&stacks);
	record_phases(&stacks, "brperf-0.1.0", 0);
	EXPECT(&stacks, REPORT(0), "# Overhead (branches);Command;Source Shared Object");
	EXPECT(&stacks, REPORT(.kind = REPORT_TIME), "error: ", "has no cycles");
	stacks_remove(&stacks);
}

static void rare_events_read_differently_from_frequent_ones(void **state)
{
	static const struct {
		double misses;
		const char *graded, *perf;
	} cases[] = { { 0, "|-   |", "|-   |" },
		      { 2, "|.   |", "|B   |" },
		      { 50, "|b   |", "|B   |" },
		      { 500, "|B   |", "|B   |" },
		      { 1500, "|BB  |", "|BB  |" } };
	const struct profile_event event = {
		.nr_counters = 1, .counters[0].event = &(struct event){ .letter = "B" }
	};
	struct out out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pass_stats stats = { .count = 1000, .counters[0] = cases[i].misses };

		out.len = 0;
		format_counters(&out, &event, &stats, COUNTERS_GRADED);
		assert_string_equal(out_string(&out), cases[i].graded);
		out.len = 0;
		format_counters(&out, &event, &stats, COUNTERS_AS_LETTERS);
		assert_string_equal(out_string(&out), cases[i].perf);
	}
	out_free(&out);
}

#define LONG "std::pair<long, long>"

static void long_template_arguments_are_shortened(void **state)
{
	static const char *const cases[][2] = {
		{ "sum<float>", "sum<float>" },
		{ "std::map<int, " LONG " >::find<" LONG " >", "std::map<...>::find<...>" },
		{ "operator<< <" LONG " >", "operator<< <...>" },
		{ "box<" LONG " >::operator<", "box<...>::operator<" },
		{ "box<" LONG " >::operator->", "box<...>::operator->" },
		{ "call<&box::operator>, " LONG " >::run", "call<...>::run" },
		{ "<alloc::vec::Vec<alloc::string::String> as core::ops::drop::Drop>::drop",
		  "<alloc::vec::Vec<...> as core::ops::drop::Drop>::drop" },
		{ "core::fmt::num::<impl core::fmt::Display for u32>::fmt",
		  "core::fmt::num::<impl core::fmt::Display for u32>::fmt" },
		{ "apply<fn(u32, u32, u32) -> u32>", "apply<...>" },
		{ "unclosed<" LONG, "unclosed<" LONG },
		{ "a\033<b>", "a?<b>" },
	};
	struct out out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		out.len = 0;
		print_short_name(&out, cases[i][0]);
		assert_string_equal(out_string(&out), cases[i][1]);
	}
	assert_true(is_short_name_of("sort<" LONG " > [clone .cold]", "sort<...>"));
	assert_false(is_short_name_of("sort<" LONG " >::run", "sort<...>"));
	out_free(&out);
}

RUN_TESTS(TEST(functions_rank_by_the_timer_and_none_goes_missing),
	  TEST(threads_divide_time_by_the_timer_and_counts_by_the_stacks),
	  TEST(a_file_without_timer_samples_goes_by_its_estimates),
	  TEST(the_heading_gives_the_times_and_says_what_is_lacking),
	  TEST(a_run_without_a_burst_still_has_its_time),
	  TEST(hardware_stacks_count_by_their_periods),
	  TEST(perfs_files_and_stacks_without_cycles_keep_the_branch_table),
	  TEST(rare_events_read_differently_from_frequent_ones),
	  TEST(long_template_arguments_are_shortened))
