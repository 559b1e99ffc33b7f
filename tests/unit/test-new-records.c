// SPDX-License-Identifier: GPL-2.0-or-later
/* What newer kernels write, laid out by hand as include/uapi/linux/perf_event.h has it. */
#include "tests/unit/recordings.h"
#include "tests/unit/unit.h"

#define KERNEL_IP 0xffffffff81000010
#define IDS(tid) ((u64)(tid) << 32 | 1)
#define ADD(writer, type, ...) \
	add_words(writer, type, (u64[]){ 0, __VA_ARGS__ }, sizeof((u64[]){ 0, __VA_ARGS__ }))

static void add_words(struct writer *writer, u32 type, u64 *words, size_t size)
{
	memcpy(words, &(struct perf_event_header){ .type = type, .size = size }, sizeof(*words));
	writer_add_raw(writer, (const void *)words);
}

static struct writer *open_writer(struct header *header, const char *path, u64 more_fields)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | more_fields,
		.sample_regs_user = 3,
		.sample_period = 7,
	};
	struct writer *writer;

	attr.sample_id_all = 1;
	header_add_event(header, &attr, "cycles");
	writer = writer_open(&(struct writer_config){ .path = path }, header, NULL);
	assert_non_null(writer);
	return writer;
}

static struct reader *read_back(struct writer *writer, struct header *header, const char *path)
{
	assert_int_equal(writer_finish(writer, NULL), 0);
	writer_free(writer);
	header_free(header);
	return reader_open(&(struct reader_config){ .path = path, .hold = true }, NULL);
}

static struct sample next_sample(struct reader *reader)
{
	const struct record *record;

	do
		assert_int_equal(reader_next(reader, &record, NULL), 1);
	while (record->type != PERF_RECORD_SAMPLE);
	assert_int_equal(record->sample.periods->period, 7);
	return record->sample;
}

static void add_deferred_sample(struct writer *writer, u32 tid, u64 time, u64 cookie)
{
	ADD(writer, PERF_RECORD_SAMPLE, IDS(tid), time, 4, PERF_CONTEXT_KERNEL, KERNEL_IP,
	    PERF_CONTEXT_USER_DEFERRED, cookie);
}

static void deferred_frames_join_the_samples_of_their_thread(void **state)
{
	static const u64 joined[] = { PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER, 0x10,
				      0x20 };
	static const u64 times[] = { 1, 3, 5, 2, 7 };
	const struct scratch *scratch = *state;
	struct header header = { 0 };
	struct writer *writer = open_writer(&header, scratch->path, PERF_SAMPLE_CALLCHAIN);
	struct sample samples[ARRAY_SIZE(times)];
	struct reader *reader;

	add_deferred_sample(writer, 1, 1, 0xa);
	add_deferred_sample(writer, 2, 2, 0xb);
	add_deferred_sample(writer, 1, 3, 0xa);
	ADD(writer, PERF_RECORD_CALLCHAIN_DEFERRED, 0xa, 2, 0x10, 0x20, IDS(1), 4);
	add_deferred_sample(writer, 1, 5, 0xa);
	ADD(writer, PERF_RECORD_CALLCHAIN_DEFERRED, 0xc, 1, 0x30, IDS(2), 6);
	add_deferred_sample(writer, 1, 7, 0xd);
	reader = read_back(writer, &header, scratch->path);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		samples[i] = next_sample(reader);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		assert_int_equal(samples[i].time, times[i]);
		assert_int_equal(samples[i].nr_callchain, i < 3 ? 5 : 4);
		assert_memory_equal(samples[i].callchain, joined, i < 3 ? sizeof(joined) : 16);
	}
	assert_int_equal(reader_counts(reader)->out_of_order, 0);
	reader_close(reader);
}

static void simd_registers_do_not_shift_the_fields_after_them(void **state)
{
	const struct scratch *scratch = *state;
	struct header header = { 0 };
	struct writer *writer = open_writer(&header, scratch->path,
					    PERF_SAMPLE_REGS_USER | PERF_SAMPLE_WEIGHT);
	struct reader *reader;
	struct sample sample;

	/* Two general registers, two vectors of two words and one predicate of one. */
	ADD(writer, PERF_RECORD_SAMPLE, IDS(1), 1, 2 | 4, 11, 12, 2, 2, 1, 1, 0, 0, 0, 0, 0, 99);
	reader = read_back(writer, &header, scratch->path);
	sample = next_sample(reader);
	assert_int_equal(sample.user_regs.abi, 2);
	assert_int_equal(sample.user_regs.values[1], 12);
	assert_int_equal(sample.weight, 99);
	reader_close(reader);
}

RUN_TESTS(SCRATCH_TEST(deferred_frames_join_the_samples_of_their_thread),
	  SCRATCH_TEST(simd_registers_do_not_shift_the_fields_after_them))
