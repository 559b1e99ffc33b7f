// SPDX-License-Identifier: GPL-2.0-or-later
/* Tracepoint formats, sound and hostile. */
#include <endian.h>
#include <stdio.h>

#include "tests/unit/recordings.h"
#include "tests/unit/unit.h"
#include "util/data/layout.h"

#define FORMAT_START                                                             \
	"name: tick\nID: 7\nformat:\n"                                           \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" \
	"\tfield:int zero;\toffset:4;\tsize:4;\tsigned:1;\n"                     \
	"\tfield:int where;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: "
#define NR_SAMPLES 3

static void emit_tracing_data(struct out *out, const char *print)
{
	static const char start[] = "\x17\x08\x44tracing0.6";
	struct emitter to = { .out = out };

	out_bytes(out, start, sizeof(start));
	out_bytes(out, (char[]){ __BYTE_ORDER == __BIG_ENDIAN, 8 }, 2);
	emit_u32(&to, 4096);
	out_repeat(out, 0, 18); /* two headers without name or text */
	emit_u32(&to, 1);
	emit_u64(&to, strlen(FORMAT_START) + strlen(print));
	out_str(out, FORMAT_START);
	out_str(out, print);
	out_repeat(out, 0, 12); /* no systems, symbols or strings */
}

static struct reader *open_with_format(const char *path, const char *print)
{
	const struct {
		u16 type, unused;
		u32 zero, where;
	} raw = { .type = 7, .where = 0x1234 };
	const struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					      .config = 7,
					      .sample_type = PERF_SAMPLE_RAW };
	struct header header = { 0 };
	struct out data = { 0 };
	struct writer *writer;
	struct reader *reader;
	struct error err;

	header_add_event(&header, &attr, "ftrace:tick");
	emit_tracing_data(&data, print);
	header_set_feature(&header, FEATURE_TRACING_DATA, data.buf, data.len);
	writer = writer_open(&(struct writer_config){ .path = path }, &header, &err);
	for (int i = 0; i < NR_SAMPLES; i++)
		writer_sample(writer, &(struct sample){ .raw = (const void *)&raw,
							.raw_size = sizeof(raw) });
	assert_int_equal(writer_finish(writer, &err), 0);
	writer_free(writer);
	header_free(&header);
	out_free(&data);
	reader = reader_open(&(struct reader_config){ .path = path }, &err);
	assert_non_null(reader);
	return reader;
}

/* Gives what the reader ended with. Every sample must arrive, whatever its format. */
static int print_all(struct reader *reader, struct out *out, struct error *err)
{
	const struct record *record;
	int ret, nr = 0;

	while ((ret = reader_next(reader, &record, err)) > 0) {
		if (record->type == PERF_RECORD_SAMPLE)
			nr += reader_ask_tracepoint(reader, &record->sample) &&
			      reader_take_tracepoint(reader, out);
	}
	assert_int_equal(nr, NR_SAMPLES);
	reader_close(reader);
	return ret;
}

static const char *name_function(void *context, u64 address, u64 *start)
{
	*start = 0x1230;
	return address == 0x1234 ? "tock" : NULL;
}

static void a_sound_format_is_printed(void **state)
{
	const char *kept = getenv("KEEP_RECORDINGS_IN");
	char *path = xasprintf("%s/tracepoint", kept ?: ((struct scratch *)*state)->folder);
	struct reader *reader = open_with_format(path, "\"%d %pS;\", REC->zero + 5, REC->where");
	string_vec names = { 0 };
	struct out out = { 0 };
	struct error err;

	reader_set_kernel_resolver(reader, name_function, NULL);
	reader_tracepoint_fields(reader, reader_header(reader)->events.v[0], &names);
	assert_int_equal(names.nr, 2);
	assert_string_equal(names.v[0], "zero");
	assert_string_equal(names.v[1], "where");
	assert_int_equal(print_all(reader, &out, &err), 0);
	assert_string_equal(out_string(&out), "5 tock+0x4;5 tock+0x4;5 tock+0x4;");
	vec_free(&names);
	out_free(&out);
	if (!kept)
		remove(path);
	free(path);
}

/* A later libtraceevent may cope with some of them, so all that is asked is that we live. */
static void hostile_formats_do_no_harm(void **state)
{
	struct out nested = { 0 };
	const char *formats[] = {
		"\"%d\", 1 / 0",
		"\"%d\", REC->where / REC->zero",
		"\"%d\", REC->where % REC->zero",
		"\"%d\", REC->where[2000000000]",
		"\"%s\", __print_hex(REC->where, 2000000000)",
		"\"%s\", __print_array(REC->where, 2000000000, 8)",
		"\"%2000000000d\", REC->zero",
		NULL,
	};
	int refused = 0;

	out_str(&nested, "\"%d\", ");
	out_repeat(&nested, '(', 1000000);
	formats[ARRAY_SIZE(formats) - 1] = out_string(&nested);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct reader *reader = open_with_format(((struct scratch *)*state)->path,
							 formats[i]);
		struct out out = { 0 };
		struct error err;

		if (print_all(reader, &out, &err) < 0) {
			assert_non_null(strstr(err.text, "has a damaged tracepoint format"));
			refused++;
		}
		out_free(&out);
	}
	assert_true(refused > 0);
	out_free(&nested);
}

RUN_TESTS(SCRATCH_TEST(a_sound_format_is_printed), SCRATCH_TEST(hostile_formats_do_no_harm))
