// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "ui/view.h"
#include "util/data/writer.h"
#include "util/profile/call-tree.h"

#define PID 100
#define BASE 0x400000
#define USER PERF_CONTEXT_USER

struct tick {
	u64 ns;
	u32 nr;
	u64 chain[5];
};

/* There are no symbols, so each address is a function of its own. */
static const struct tick ticks[] = {
	{ 100, 4, { USER, BASE + 0x30, BASE + 0x21, BASE + 0x11 } },
	{ 200, 4, { USER, BASE + 0x30, BASE + 0x21, BASE + 0x11 } },
	{ 400, 4, { USER, BASE + 0x40, BASE + 0x21, BASE + 0x11 } },
	{ 50, 4, { USER, BASE + 0x40, BASE + 0x21, CALL_CHAIN_CUT } },
	{ 7, 0, { 0, BASE + 0x50 } },
};

static void write_ticks(const struct writer_config *config)
{
	const struct perf_event_attr branches = {
		.sample_type = SOFT_SAMPLE_FIELDS | PERF_SAMPLE_BRANCH_STACK, .sample_id_all = 1
	};
	struct header header = { 0 };
	struct writer *writer;
	struct error err;

	header_add_event(&header, &branches, "branches[soft]");
	writer = writer_open(config, &header, &err);
	assert_non_null(writer);
	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
		writer_sample(writer, &(struct sample){ .event = header.timer,
							.cpumode = PERF_RECORD_MISC_USER,
							.pid = PID,
							.tid = PID,
							.time = 10 + i,
							.ip = ticks[i].chain[1],
							.period = ticks[i].ns,
							.callchain = ticks[i].chain,
							.nr_callchain = ticks[i].nr });
	/* Later in the file, but earlier in time. */
	writer_mmap(writer, 5,
		    &(struct record_mmap){ PID, PID, BASE, 0x1000, .prot = PROT_EXEC,
					   .path = "/no/such/app" });
	assert_int_equal(writer_finish(writer, &err), 0);
	assert_int_equal(writer_totals(writer).samples, 0);
	writer_free(writer);
	header_free(&header);
}

/* "ADDRESS=SELF/TOTAL(CHILDREN)". */
static void print_tree(struct out *out, const struct call_tree *tree,
		       const struct stack_functions *functions, u32 parent)
{
	for (u32 i = tree->nodes.v[parent].first_child; i; i = tree->nodes.v[i].next_sibling) {
		const struct call_node *node = &tree->nodes.v[i];
		const char *name = stack_function_name(functions, node->key.function);

		if (name)
			out_str(out, name);
		else
			out_hex(out, functions->all.v[node->key.function].frame.place.address, 0,
				' ');
		out_printf(out, "=%" PRIu64 "/%" PRIu64 "(", node->self, node->total);
		print_tree(out, tree, functions, i);
		out_char(out, ')');
	}
}

static void assert_tree(const struct profile *profile, bool inverted, const char *expected)
{
	struct stack_functions functions;
	struct call_tree tree = { 0 };
	struct out out = { 0 };

	stack_functions_init(&functions, &profile->call_stacks, &(struct functions_config){ 0 });
	vec_for_each(tally, &profile->timer->stack_tallies)
		call_tree_add_stack(&tree, &functions, tally->key.stack, inverted, tally->samples,
				    tally->period);
	call_tree_finish(&tree);
	print_tree(&out, &tree, &functions, CALL_TREE_ROOT);
	assert_string_equal(out_string(&out), expected);
	out_free(&out);
	call_tree_free(&tree);
	stack_functions_free(&functions);
}

static void check_ticks(const char *path)
{
	const struct profile_config config = { .stack_tallies = true, .timeline = true };
	struct view_options options = { .quiet = true };
	const struct profile_event *timer;
	struct view view = { 0 };
	struct error err;

	vec_push(&options.inputs, path);
	assert_int_equal(view_open(&view, &options, true, &err), 0);
	assert_int_equal(view_read(&view, &config, &err), 0);
	timer = profile_time(view.profile);
	assert_non_null(timer);
	vec_for_each(event, &view.profile->events)
		assert_int_equal((*event)->samples, 0);
	assert_int_equal(timer->period, 757);
	assert_int_equal(timer->timeline.nr, ARRAY_SIZE(ticks));
	assert_int_equal(timer->timeline.v[3].time, 13);
	assert_true(stack_is_cut(&view.profile->call_stacks, timer->timeline.v[3].stack));
	assert_tree(view.profile, false,
		    "10=0/700(20=0/700(40=400/400()30=300/300()))"
		    "[cut]=0/50(20=0/50(40=50/50()))50=7/7()");
	assert_tree(view.profile, true,
		    "40=0/450(20=0/450(10=400/400()[cut]=50/50()))"
		    "30=0/300(20=0/300(10=300/300()))50=7/7()");
	assert_int_equal(view_close(&view, 0, &err), 0);
	view_options_free(&options);
}

static void hidden_samples_make_trees_in_every_container(void **state)
{
	for (int kind = 0; kind < 8; kind++) {
		char path[] = "/tmp/brperf-ticks-XXXXXX";

		close(mkstemp(path));
		unlink(path);
		write_ticks(&(struct writer_config){ .path = path,
						     .pipe_format = kind & 1,
						     .zstd_level = kind >> 1 & 1,
						     .other_byte_order = kind & 4 });
		check_ticks(path);
		unlink(path);
	}
}

RUN_TESTS(TEST(hidden_samples_make_trees_in_every_container))
