// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"
#include "util/base/random.h"

#define HARDWARE (&(struct stacks_config){ 0 })

static const struct profile_event *load(struct view *view, const struct stacks *recordings,
					size_t nr, struct profile_config config)
{
	struct view_options options = { .quiet = true };
	struct error err;

	*view = (struct view){ 0 };
	for (size_t i = 0; i < nr; i++)
		vec_push(&options.inputs, recordings[i].path);
	config.ranges = true;
	assert_int_equal(view_open(view, &options, true, &err), 0);
	assert_int_equal(view_read(view, &config, &err), 0);
	view_options_free(&options);
	return view->profile->events.v[0];
}

static void unload(struct view *view)
{
	struct error err;

	assert_int_equal(view_close(view, 0, &err), 0);
}

/* Block b of a random walk lies at 0x100 * (b + 1), and is 0x10 long. */
#define NR_BLOCKS 40
#define NR_PROCESSES 700
#define WALK_SAMPLES 20000
#define WALK_DEPTH 16

struct walk {
	struct pass_stats ranges[NR_BLOCKS];
	u64 edges[NR_BLOCKS][NR_BLOCKS];
};

static void note_pass(struct pass_stats *stats, const struct jump *jump)
{
	stats->count++;
	stats->timed += jump->cycles > 0;
	stats->cycles += jump->cycles;
	stats->executions++;
	stats->run_cycles += jump->cycles;
	stats->squares += (u64)jump->cycles * jump->cycles;
	stats->max_cycles = MAX(stats->max_cycles, jump->cycles);
	if (jump->cycles && (!stats->min_cycles || jump->cycles < stats->min_cycles))
		stats->min_cycles = jump->cycles;
	stats->mispredicts += jump->mispredicted;
	for (int i = 0; i < 2; i++) {
		stats->counters[i] += jump->counters[i];
		stats->saturated[i] += jump->counters[i] == 3;
	}
}

static void add_walk(struct stacks *stacks, struct walk *walk, struct random *random, u32 pid,
		     u64 base)
{
	struct jump jumps[WALK_DEPTH];
	u64 block = random_below(random, NR_BLOCKS);

	for (int i = 0; i < WALK_DEPTH; i++) {
		u64 next = (block + random_below(random, 3)) % NR_BLOCKS;

		jumps[i] = JUMP(0x100 * (block + 1) + 0x10, 0x100 * (next + 1));
		jumps[i].cycles = random_below(random, 8) ? random_below(random, 65536) : 0;
		jumps[i].counters[0] = random_below(random, 4);
		jumps[i].counters[1] = random_below(random, 4);
		jumps[i].mispredicted = random_below(random, 2);
		if (i)
			note_pass(&walk->ranges[block], &jumps[i]);
		walk->edges[block][next]++;
		block = next;
	}
	stacks_add_jumps(stacks, pid, base, jumps, WALK_DEPTH);
}

static void check_walk(const struct profile_event *event, const struct walk *walk)
{
	assert_int_equal(event->total.count, WALK_SAMPLES * WALK_DEPTH);
	assert_int_equal(event->ranges.nr, 2 * NR_BLOCKS);
	for (size_t block = 0; block < NR_BLOCKS; block++) {
		const struct range *range = &event->ranges.v[2 * block];

		assert_int_equal(range->key.start, 0x100 * (block + 1));
		assert_memory_equal(&range->stats, &walk->ranges[block], sizeof(struct pass_stats));
	}
	assert_int_equal(event->edges.nr, 3 * NR_BLOCKS);
	vec_for_each(edge, &event->edges)
		assert_int_equal(edge->count, walk->edges[edge->key.from.address / 0x100 - 1]
							 [edge->key.to.address / 0x100 - 1]);
}

/* Enough processes, each with the app elsewhere, that the counts are folded on the way. */
static void test_sums_equal_naive_ones_with_any_number_of_threads(void **state)
{
	static const char *const workers[] = { "1", "2", "7" };
	struct walk *walk = xcalloc(1, sizeof(*walk));
	struct random random = { 42 };
	struct stacks stacks;
	struct view view;

	stacks_begin(&stacks, HARDWARE);
	for (u32 i = 0; i < NR_PROCESSES; i++)
		stacks_map(&stacks, 1000 + i, STACKS_APP, 0x1000UL * (i + 1));
	for (int i = 0; i < WALK_SAMPLES; i++) {
		u32 process = random_below(&random, NR_PROCESSES);

		add_walk(&stacks, walk, &random, 1000 + process, 0x1000UL * (process + 1));
	}
	stacks_end(&stacks, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		setenv("BRPERF_THREADS", workers[i], 1);
		check_walk(load(&view, &stacks, 1, (struct profile_config){ 0 }), walk);
		assert_int_equal(view.profile->threads.nr, NR_PROCESSES);
		unload(&view);
	}
	unsetenv("BRPERF_THREADS");
	stacks_remove(&stacks);
	free(walk);
}

static void test_an_address_that_is_mapped_anew_counts_for_each_binary(void **state)
{
	const struct profile_event *event;
	struct stacks stacks;
	struct view view;

	stacks_begin(&stacks, HARDWARE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 3));
	stacks_map(&stacks, STACKS_PID, "/no/such/other", STACKS_BASE);
	STACKS_ADD(&stacks, JUMP(0x20, 0x10, 5));
	stacks_end(&stacks, NULL);
	event = load(&view, &stacks, 1, (struct profile_config){ 0 });
	assert_int_equal(event->ranges.nr, 2);
	assert_string_equal(binary_label(event->ranges.v[1].key.binary), "other");
	assert_int_equal(event->ranges.v[1].stats.cycles, 5);
	unload(&view);
	stacks_remove(&stacks);
}

static void test_recordings_add_up_by_build_id_and_counter_name(void **state)
{
	static const char *const swapped[] = { "branch-misses:u", "cpu_core/branch-instructions/",
					       NULL };
	const struct stacks_config configs[] = {
		{ .build_id = 1 },
		{ .build_id = 1, .app = "/no/such/copy", .counters = swapped },
		{ .build_id = 2 },
	};
	struct stacks recordings[ARRAY_SIZE(configs)];
	const struct profile_event *event;
	struct view view;

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		stacks_begin(&recordings[i], &configs[i]);
		STACKS_ADD(&recordings[i], JUMP(0x20, 0x10, 1 << i, { 2, 1 }));
		stacks_end(&recordings[i], NULL);
	}
	event = load(&view, recordings, 3, (struct profile_config){ .merge_events = true });
	assert_int_equal(view.profile->events.nr, 1);
	assert_int_equal(event->nr_counters, 2);
	assert_int_equal(event->ranges.nr, 2);
	assert_int_equal(event->ranges.v[0].stats.cycles, 1 + 2);
	assert_int_equal(event->ranges.v[0].stats.counters[0], 2 + 1);
	assert_int_equal(event->ranges.v[0].stats.counters[1], 1 + 2);
	assert_int_equal(event->ranges.v[1].stats.cycles, 4);
	assert_int_equal(event->edges.v[0].count, 2);
	assert_int_equal(view.profile->notes.nr, 0);
	unload(&view);
	for (size_t i = 0; i < ARRAY_SIZE(configs); i++)
		stacks_remove(&recordings[i]);
}

static void record_two_ways_in(struct stacks *stacks)
{
	stacks_begin(stacks, HARDWARE);
	STACKS_ADD(stacks, JUMP(0x80, 0x10, 1), JUMP(0x20, 0x10, 200, .mispredicted = true),
		   JUMP(0x20, 0x10, 4), JUMP(0x20, 0x10, 4));
	stacks_end(stacks, NULL);
}

static void test_details_hold_the_histogram_and_the_entry_paths(void **state)
{
	const struct profile_event *event;
	const struct entry_path *paths;
	const struct cycle_bin *bins;
	struct stacks stacks;
	struct place end;
	struct view view;
	size_t nr;

	record_two_ways_in(&stacks);
	event = load(&view, &stacks, 1, (struct profile_config){ .details = true, .hits = true });
	end = range_end(&event->ranges.v[0].key);
	bins = profile_bins_at(event, end, &nr);
	assert_int_equal(nr, 2);
	assert_true(bins[0].key.cycles == 4 && bins[0].count == 2);
	assert_true(bins[1].key.cycles == 200 && bins[1].count == 1);
	paths = profile_paths_at(event, end, &nr);
	assert_int_equal(nr, 2);
	assert_true(paths[0].key.from.address == 0x20 && paths[0].cycles == 8);
	assert_true(paths[1].key.from.address == 0x80 && paths[1].cycles == 200);
	assert_int_equal(profile_edges_in(event, end.binary, 0, 0x21, &nr)->mispredicts, 1);
	assert_int_equal(nr, 1);
	assert_int_equal(profile_hits_in(event, end.binary, 0x10, 0x11, &nr)->period, 1000);
	/* Of 200, 4 and 4: sqrt((130.67^2 + 2 * 65.33^2) / 2). */
	assert_float_equal(pass_stats_stddev(&event->ranges.v[0].stats), 113.16, 0.01);
	unload(&view);
	stacks_remove(&stacks);
}

static void test_counters_are_known_under_each_spelling(void **state)
{
	static const struct {
		const char *full, *name;
		enum counter_kind kind;
	} cases[] = {
		{ "cpu_core/branch-misses/u", "branch-misses", COUNTER_MISSES },
		{ "cpu/branch-instructions,branch_type=any/", "branch-instructions",
		  COUNTER_BRANCHES },
		{ "instructions/period=100003/", "instructions", COUNTER_INSTRUCTIONS },
		{ "mem-loads:ppp[soft]", "mem-loads", COUNTER_LOADS },
		{ "cpu/event=0xc4,umask=0x20,period=9/", "event=0xc4,umask=0x20", COUNTER_OTHER },
		{ "cycles//", "cycles", COUNTER_OTHER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct event event = { .attr.type = PERF_TYPE_RAW, .name = cases[i].full };
		struct branch_counter counter;

		branch_counter_describe(&counter, &event);
		assert_string_equal(counter.name, cases[i].name);
		assert_int_equal(counter.kind, cases[i].kind);
	}
}

static void keep_steps(void *context, const struct resolved_stack *stack)
{
	memcpy(context, stack->steps, MIN(stack->nr_steps, 4) * sizeof(struct step));
}

static void test_the_visitor_sees_resolved_steps_oldest_first(void **state)
{
	struct step steps[4] = { 0 };
	struct stacks stacks;
	struct view view;

	record_two_ways_in(&stacks);
	load(&view, &stacks, 1,
	     (struct profile_config){ .visit_stack = keep_steps, .visit_context = steps });
	assert_true(steps[0].range.start == NO_START && steps[0].range.end == 0x80);
	assert_true(steps[1].range.start == 0x10 && steps[1].cycles == 200 &&
		    steps[1].mispredicted);
	assert_int_equal(steps[3].target.address, 0x10);
	unload(&view);
	stacks_remove(&stacks);
}

static bool cancel(void *context, double done, u64 samples)
{
	*(double *)context = done;
	return false;
}

static void test_progress_can_cancel(void **state)
{
	double done = -1;
	struct profile_config config = { .progress = cancel, .progress_context = &done };
	struct view_options options = { 0 };
	struct view view = { 0 };
	struct stacks stacks;
	struct error err;

	stacks_begin(&stacks, HARDWARE);
	for (int i = 0; i < 20000; i++)
		STACKS_ADD(&stacks, JUMP(0x20, 0x10, 1));
	stacks_end(&stacks, NULL);
	vec_push(&options.inputs, stacks.path);
	assert_int_equal(view_open(&view, &options, false, &err), 0);
	assert_int_equal(view_read(&view, &config, &err), -1);
	assert_int_equal(err.errnum, ECANCELED);
	assert_true(done > 0 && done < 1);
	unload(&view);
	view_options_free(&options);
	stacks_remove(&stacks);
}

/* The largest values, for longer than a packed sum can hold them. */
static void test_a_hot_range_does_not_overflow(void **state)
{
	const struct jump jump = JUMP(0x110, 0x100, UINT16_MAX, { 3, 3 }, true);
	struct jump jumps[100]; /* more than one piece, too */
	struct pass_stats expected = { 0 };
	struct stacks stacks;
	struct view view;

	for (size_t i = 0; i < ARRAY_SIZE(jumps); i++)
		jumps[i] = jump;
	stacks_begin(&stacks, HARDWARE);
	for (int sample = 0; sample < 3000; sample++) {
		stacks_add_jumps(&stacks, STACKS_PID, STACKS_BASE, jumps, ARRAY_SIZE(jumps));
		for (size_t i = 1; i < ARRAY_SIZE(jumps); i++)
			note_pass(&expected, &jump);
	}
	stacks_end(&stacks, NULL);
	assert_memory_equal(&load(&view, &stacks, 1, (struct profile_config){ 0 })->ranges.v->stats,
			    &expected, sizeof(expected));
	unload(&view);
	stacks_remove(&stacks);
}

RUN_TESTS(TEST(test_a_hot_range_does_not_overflow),
	  TEST(test_sums_equal_naive_ones_with_any_number_of_threads),
	  TEST(test_an_address_that_is_mapped_anew_counts_for_each_binary),
	  TEST(test_recordings_add_up_by_build_id_and_counter_name),
	  TEST(test_details_hold_the_histogram_and_the_entry_paths),
	  TEST(test_counters_are_known_under_each_spelling),
	  TEST(test_the_visitor_sees_resolved_steps_oldest_first), TEST(test_progress_can_cancel))
