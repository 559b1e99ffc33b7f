// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/recordings.h"
#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/data/layout.h"

#define FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

static struct event *add_counter(struct header *header, const char *name, struct event *leader,
				 u64 config)
{
	struct perf_event_attr attr = {
		.config = config,
		.sample_type = FIELDS | PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_COUNTERS,
	};
	struct event *event;

	attr.sample_id_all = attr.inherit = 1;
	event = header_add_event(header, &attr, name);
	event->leader = leader ?: event;
	header_add_id(header, event, event->index + 1);
	return event;
}

static struct writer *open_group(struct header *header, const struct writer_config *config)
{
	struct writer *writer;
	struct error err;

	add_counter(header, "misses[model]", add_counter(header, "branches[soft]", NULL, 4), 5);
	header_add_pmu_cap(header, "cpu", "branch_counter_width", "5");
	writer = writer_open(config, header, &err);
	assert_non_null(writer);
	return writer;
}

static void add_sample(struct writer *writer, u32 tid, u64 time, u64 branches, u64 misses)
{
	const struct read_value reads[] = { { branches, 1, 0 }, { misses, 2, 0 } };
	const struct branch_entry entry = { .from = time };

	writer_sample(writer, &(struct sample){ .pid = 1,
						.tid = tid,
						.time = time,
						.ip = branches,
						.nr_reads = 2,
						.reads = reads,
						.nr_branches = 1,
						.branches = &entry });
}

static struct reader *finish_and_read(struct writer *writer, struct header *header,
				      const char *path)
{
	struct reader *reader;
	struct error err;

	assert_int_equal(writer_finish(writer, &err), 0);
	writer_free(writer);
	header_free(header);
	reader = reader_open(&(struct reader_config){ .path = path }, &err);
	assert_non_null(reader);
	return reader;
}

static const struct sample *next_sample(struct reader *reader)
{
	const struct record *record;
	struct error err;
	int ret;

	while ((ret = reader_next(reader, &record, &err)) > 0) {
		if (record->type == PERF_RECORD_SAMPLE)
			return &record->sample;
	}
	assert_int_equal(ret, 0);
	return NULL;
}

static void letters_and_widths_follow_names_and_pmus(void **state)
{
	struct header header = { 0 };
	struct event *core = add_counter(&header, "a", NULL, 4ULL << 32), *atom, *last = NULL;

	add_counter(&header, "b", core, 4ULL << 32);
	atom = add_counter(&header, "c", NULL, 9ULL << 32);
	add_counter(&header, "a", atom, 9ULL << 32);
	for (int i = 3; i < 28; i++)
		last = add_counter(&header, arena_printf(&header.arena, "e%d", i), NULL, 0);
	*header_pmu(&header, "cpu_core") =
		(struct recorded_pmu){ .name = "cpu_core", .type = 4, .has_type = true };
	*header_pmu(&header, "cpu_atom") =
		(struct recorded_pmu){ .name = "cpu_atom", .type = 9, .has_type = true };
	header_add_pmu_cap(&header, "cpu_core", "branch_counter_width", "2");
	header_add_pmu_cap(&header, "cpu_atom", "branch_counter_width", "4");
	header_link(&header);

	assert_int_equal(header.legend.nr, 28);
	assert_string_equal(core->counters[1]->letter, "B");
	assert_string_equal(atom->counters[0]->letter, "C");
	assert_string_equal(atom->counters[1]->letter, "A");
	assert_string_equal(last->letter, "B0");
	assert_int_equal(event_counter(core, 0x7d, 1), 3);
	assert_int_equal(event_counter(atom, 0x7d, 1), 7);
	header_free(&header);
}

static void only_full_stacks_make_ranges(void **state)
{
	struct header header = { 0 };
	struct event *any = add_counter(&header, NULL, NULL, 0),
		     *calls = add_counter(&header, NULL, NULL, 1);
	struct event *stack = add_counter(&header, NULL, NULL, 5);

	calls->attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY_CALL;
	stack->attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_CALL_STACK;
	stack->attr.exclude_kernel = stack->attr.exclude_hv = 1;
	header_link(&header);
	assert_true(any->has_ranges && calls->has_branches && !calls->has_ranges);
	assert_true(stack->has_call_stack && !stack->has_branches && !stack->has_ranges);
	assert_string_equal(stack->name, "branch-misses:u");
	assert_int_equal(header_attr_size(&header), 80);
	header_free(&header);
}

static void group_periods_are_differences_for_each_thread(void **state)
{
	const struct scratch *scratch = *state;
	struct header header = { 0 };
	struct writer *writer = open_group(&header,
					   &(struct writer_config){ .path = scratch->path });
	const struct sample *sample;
	struct reader *reader;

	add_sample(writer, 1, 10, 100, 7);
	add_sample(writer, 2, 20, 30, 0);
	add_sample(writer, 1, 30, 250, 9);
	reader = finish_and_read(writer, &header, scratch->path);
	assert_int_equal(next_sample(reader)->periods[1].period, 7);
	sample = next_sample(reader);
	assert_int_equal(sample->nr_periods, 1);
	assert_int_equal(sample->periods[0].period, 30);
	sample = next_sample(reader);
	assert_int_equal(sample->periods[0].period, 150);
	assert_int_equal(sample->periods[1].period, 2);
	assert_int_equal(sample->periods[1].event->origin, ORIGIN_MODEL);
	reader_close(reader);
}

static void a_round_may_reach_back_into_the_last(void **state)
{
	static const u64 times[] = { 10, 40, 0, 20, 50, 40, 0, 45, 0, 30 }; /* 0 ends a round */
	static const u64 order[] = { 0, 3, 1, 5, 7, 4, 9 }; /* 30 comes after 50 has left */
	const struct scratch *scratch = *state;
	struct header header = { 0 };
	struct writer *writer = open_group(&header,
					   &(struct writer_config){ .path = scratch->path });
	struct reader *reader;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		if (times[i])
			add_sample(writer, 1, times[i], i, 0);
		else
			writer_finish_round(writer);
	}
	reader = finish_and_read(writer, &header, scratch->path);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		assert_int_equal(next_sample(reader)->ip, order[i]);
	assert_int_equal(reader_counts(reader)->out_of_order, 1);
	reader_close(reader);
}

/* The bytes are those that a big-endian compiler lays out. */
static void bit_fields_of_the_other_byte_order(void **state)
{
	static const u8 flags[8] = { 0x80, 0x01, 0x20 }; /* disabled, precise_ip 2, sample_id_all */
	struct perf_event_attr attr = { 0 };
	struct {
		struct perf_event_header header;
		u8 nr[8], from[8], to[8], flags[8];
	} __attribute__((aligned(8))) bytes = {
		{ htobe32(PERF_RECORD_SAMPLE), 0, htobe16(40) },
		{ [7] = 1 },
		{ [7] = 1 },
		{ [7] = 2 },
		{ 0x81, 0x23, 0x46, 0x40 }, /* mispredicted, 0x1234 cycles, type 6, spec 1 */
	};
	struct header header = { 0 };
	struct record record;

	if (__BYTE_ORDER != __LITTLE_ENDIAN)
		skip();
	memcpy(&attr.flags, flags, sizeof(flags));
	attr_swap(&attr, SWAP_TO_HOST);
	assert_true(attr.disabled && attr.precise_ip == 2 && attr.sample_id_all && !attr.inherit);

	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	header_add_event(&header, &attr, "e");
	record_swap(&bytes.header, &header, SWAP_TO_HOST);
	assert_int_equal(record_decode(&record, &bytes.header, &header, NULL), 0);
	assert_int_equal(record.sample.branches->to, 2);
	assert_int_equal(record.sample.branches->flags, 1 | 0x1234 << 4 | 6 << 20 | 1 << 24);
	header_free(&header);
}

static void check_unfinished(const char *path, u64 fewest_samples)
{
	struct notes notes = { 0 };
	struct error err;
	struct reader *reader =
		reader_open(&(struct reader_config){ .path = path, .notes = &notes }, &err);
	const struct sample *sample;
	u64 nr = 0;

	assert_non_null(reader);
	while ((sample = next_sample(reader))) {
		assert_int_equal(sample->branches->from, ++nr);
		assert_int_equal(sample->event->counter_width, 5);
		assert_string_equal(sample->event->counters[1]->name, "misses[model]");
	}
	assert_true(nr >= fewest_samples);
	assert_non_null(strstr(notes.lines[0], "unfinished"));
	notes_free(&notes);
	reader_close(reader);
}

static void a_killed_recorder_leaves_names_and_widths(void **state)
{
	const struct scratch *scratch = *state;

	for (int level = 0; level <= 1; level++) {
		struct header header = { 0 };
		struct writer *writer = open_group(&header,
						   &(struct writer_config){ .path = scratch->path,
									    .zstd_level = level });

		writer_commit(writer);
		check_unfinished(scratch->path, 0);
		for (u64 time = 1; time <= 50; time++)
			add_sample(writer, 1, time, time, 0);
		assert_int_equal(writer_flush(writer, NULL), 0);
		check_unfinished(scratch->path, 50);
		writer_free(writer);
		header_free(&header);
	}
}

static void a_full_disk_keeps_what_fitted(void **state)
{
	const struct scratch *scratch = *state;
	struct header header = { 0 };
	struct writer *writer = open_group(&header,
					   &(struct writer_config){ .path = scratch->path });
	struct rlimit old;
	struct error err;
	int ret;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &old);
	setrlimit(RLIMIT_FSIZE,
		  &(struct rlimit){ writer_totals(writer).file_bytes + 12345, old.rlim_max });
	for (u64 time = 1; time <= 500; time++)
		add_sample(writer, 1, time, time, 0);
	ret = writer_finish(writer, &err);
	setrlimit(RLIMIT_FSIZE, &old);
	assert_int_equal(ret, -1);
	assert_non_null(strstr(err.text, "cannot write"));
	check_unfinished(scratch->path, 12345 / 120); /* a sample takes 120 bytes */
	writer_free(writer);
	header_free(&header);
}

static void the_old_file_stays_until_the_commit(void **state)
{
	const struct scratch *scratch = *state;
	struct writer_config config = { .path = scratch->path };
	char *old = xasprintf("%s.old", scratch->path);
	struct header header = { 0 };
	struct stat first, now;
	struct writer *writer;

	reader_close(finish_and_read(open_group(&header, &config), &header, scratch->path));
	assert_int_equal(stat(scratch->path, &first), 0);
	assert_int_equal(first.st_mode & 0777, 0600);
	writer = open_group(&header, &config);
	writer_discard(writer);
	writer_free(writer);
	assert_true(!stat(scratch->path, &now) && now.st_ino == first.st_ino);
	assert_int_equal(stat(old, &now), -1);
	header_free(&header);
	writer = open_group(&header, &config);
	writer_commit(writer);
	assert_true(!stat(old, &now) && now.st_ino == first.st_ino);
	writer_free(writer);
	header_free(&header);
	free(old);
}

/* Writes a sample as many times as its ip says, counting up in its entry's cycles. */
static int repeat(void *header, const struct perf_event_header *bytes, struct writer *to,
		  struct error *err)
{
	read_value_vec reads = { 0 };
	struct branch_entry entry;
	struct record record;

	assert_int_equal(record_decode(&record, bytes, header, &reads), 0);
	entry = *record.sample.branches;
	record.sample.branches = &entry;
	while (entry.cycles++ < record.sample.ip)
		writer_add(to, &record);
	vec_free(&reads);
	return 0;
}

static int give_up(void *context, const struct perf_event_header *bytes, struct writer *to,
		   struct error *err)
{
	writer_add_raw(to, bytes);
	return -1;
}

static void rewriting_and_late_facts_work_in_every_format(void **state)
{
	const struct scratch *scratch = *state;
	struct facts facts = { .bursts = 77 };
	struct out encoded = { 0 };

	/* Too large for one record. */
	for (int i = 0; i < 9000; i++)
		vec_push(&facts.objects, { "/a/path", 0 });
	facts_encode(&facts, &encoded);
	for (int kind = 0; kind < 8; kind++) {
		struct writer_config config = { scratch->path, kind & 1, kind & 2, kind & 4,
						.rewritable = true };
		struct header header = { 0 };
		struct writer *writer = open_group(&header, &config);
		struct reader *reader;

		for (u64 time = 1; time <= 3000; time++)
			add_sample(writer, 1, time, time % 3, 0);
		assert_int_equal(writer_rewrite(writer, give_up, NULL, NULL), -1);
		assert_int_equal(writer_rewrite(writer, repeat, &header, NULL), 0);
		assert_int_equal(writer_totals(writer).samples, 3000);
		header_set_feature(&header, FACTS_FEATURE_BIT, encoded.buf, encoded.len);
		reader = finish_and_read(writer, &header, scratch->path);
		assert_int_equal(reader_header(reader)->facts->objects.nr, 9000);
		assert_int_equal(reader_header(reader)->last_sample_time, 2999);
		for (int i = 0; i < 3000; i++)
			assert_int_equal(next_sample(reader)->branches->cycles, i % 3 == 2 ? 2 : 1);
		assert_null(next_sample(reader));
		reader_close(reader);
	}
	out_free(&encoded);
	facts_free(&facts);
}

static void facts_skip_what_a_later_writer_adds(void **state)
{
	static const char later[] = "\2\0\0\0"
				    "NEW!\3\0\0\0\0\0\0\0abc"
				    "OBJS\x14\0\0\0\0\0\0\0"
				    "\1\0\0\0\0\0\0\0\7\0\0\0\2\0\0\0/a??"
				    "RUN \x2c\0\0\0\0\0\0\0";
	struct out bytes = { 0 };
	struct facts facts;

	out_bytes(&bytes, later, sizeof(later) - 1);
	out_repeat(&bytes, 0, 0x2c);
	bytes.buf[bytes.len - 8] = 77;
	assert_int_equal(facts_decode(&facts, bytes.buf, bytes.len, NULL), 0);
	assert_int_equal(facts.bursts, 77);
	assert_int_equal(facts.objects.nr, 1);
	assert_string_equal(facts.objects.v->path, "/a");
	facts_free(&facts);
	for (size_t cut = 0; cut < bytes.len; cut++) {
		assert_int_equal(facts_decode(&facts, bytes.buf, cut, NULL), -1);
		facts_free(&facts);
	}
	out_free(&bytes);
}

static void padded_build_id_entries_are_read(void **state)
{
	struct recorded_build_id id = { .path = "/bin/a", .size = 8, .bytes = { 1, 2, 3 } };
	struct header header = { 0 };
	struct out bytes = { 0 };

	for (int i = 0; i < 2; i++) {
		emit_build_id(&(struct emitter){ .out = &bytes }, 0, &id);
		out_repeat(&bytes, 0, 36);
	}
	assert_int_equal(feature_read(&header, FEATURE_BUILD_ID, bytes.buf, bytes.len), 0);
	assert_int_equal(header.build_ids.nr, 2);
	assert_string_equal(header.build_ids.v[1].path, "/bin/a");
	header_free(&header);
	out_free(&bytes);
}

static void a_compression_bomb_is_refused(void **state)
{
	static const u8 frame[] = { 0x28, 0xb5, 0x2f, 0xfd, 0, 0x38 };
	static const u8 block[] = { 0x02, 0x00, 0x10, 0xf8 }; /* 128 KiB of 0xf8: unknown records */
	struct out bytes = { 0 };
	struct emitter to = { .out = &bytes };
	const struct record *record;
	struct reader *reader;
	struct error err;

	emit_u64(&to, FILE_MAGIC);
	emit_u64(&to, PIPE_HEADER_SIZE);
	emit_record_header(&to, PERF_RECORD_HEADER_ATTR, 0, 8 + 64);
	out_repeat(&bytes, 0, 64);
	emit_record_header(&to, PERF_RECORD_COMPRESSED, 0,
			   8 + sizeof(frame) + 16000 * sizeof(block));
	out_bytes(&bytes, frame, sizeof(frame));
	for (int i = 0; i < 16000; i++)
		out_bytes(&bytes, block, sizeof(block));
	reader = reader_open_memory(&(struct reader_config){ 0 }, bytes.buf, bytes.len, &err);
	assert_non_null(reader);
	err.text[0] = 0;
	while (reader_next(reader, &record, &err) > 0)
		;
	assert_non_null(strstr(err.text, "grows more than 4096 times"));
	reader_close(reader);
	out_free(&bytes);
}

/* perf copies 128 bytes whatever the stated size, and would take the ids for fields. */
static void a_stream_has_whole_attributes(void **state)
{
	const struct scratch *scratch = *state;
	struct writer_config config = { .path = scratch->path, .pipe_format = true };
	struct header header = { 0 };
	size_t size, nr_attrs = 0;
	struct cursor in;
	char *bytes;

	reader_close(finish_and_read(open_group(&header, &config), &header, scratch->path));
	bytes = file_read(scratch->path, 1 << 20, &size, NULL);
	in = cursor_of(bytes + PIPE_HEADER_SIZE, size - PIPE_HEADER_SIZE, false);
	while (in.left) {
		struct perf_event_header head = cursor_record_header(&in);
		struct cursor body = cursor_split(&in, head.size - sizeof(head));
		u32 attr_size;

		assert_false(in.overrun);
		if (head.type != PERF_RECORD_HEADER_ATTR)
			continue;
		cursor_u32(&body);
		attr_size = cursor_u32(&body);
		assert_true(attr_size >= 128);
		cursor_take(&body, attr_size - 8);
		assert_int_equal(cursor_u64(&body), ++nr_attrs); /* its id */
	}
	assert_int_equal(nr_attrs, 2);
	free(bytes);
}

RUN_TESTS(SCRATCH_TEST(a_stream_has_whole_attributes),
	  TEST(letters_and_widths_follow_names_and_pmus), TEST(only_full_stacks_make_ranges),
	  SCRATCH_TEST(group_periods_are_differences_for_each_thread),
	  SCRATCH_TEST(a_round_may_reach_back_into_the_last),
	  TEST(bit_fields_of_the_other_byte_order),
	  SCRATCH_TEST(a_killed_recorder_leaves_names_and_widths),
	  SCRATCH_TEST(a_full_disk_keeps_what_fitted),
	  SCRATCH_TEST(the_old_file_stays_until_the_commit),
	  SCRATCH_TEST(rewriting_and_late_facts_work_in_every_format),
	  TEST(facts_skip_what_a_later_writer_adds), TEST(padded_build_id_entries_are_read),
	  TEST(a_compression_bomb_is_refused))
