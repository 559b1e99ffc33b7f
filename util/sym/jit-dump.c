// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout is that of the kernel's jitdump-specification.txt. */
#include "util/sym/jit-dump.h"

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/sym/jit-map.h"

#define JIT_MAGIC 0x4a695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define RECORD_ALIGNMENT 8
#define LINE_SIZE 16 /* without its file's name */
#define FLAG_ARCH_TIMESTAMP 1
#define SAME_FILE "\xff"
/* perf inject puts each function behind an ELF header, so V8 and LLVM add its size to lines. */
#define LINE_BIAS 64

enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO };

struct dump_record {
	const u8 *bytes;
	u32 size;
	u64 time;
	struct cursor body;
};

struct pending_lines {
	u64 key; /* the address of the function that is yet to be loaded */
	struct dump_record record;
};

struct loaded_function {
	u64 key; /* the runtime's number for it */
	size_t index;
};

struct dump_reader {
	struct jit_dump *dump;
	HASH(struct pending_lines) pending;
	HASH(struct loaded_function) loaded;
};

bool jit_dump_is_path(const char *path)
{
	return starts_with(path_basename(path), "jit-") &&
	       (ends_with(path, ".dump") || ends_with(path, ".dump (deleted)"));
}

/*
 * V8 calls a function "JS:*f /a.js:1:16". Gives the script, if the @size bytes of its @nr lines are
 * as many as with that file's name in each.
 */
static const char *v8_script(struct jit_dump *dump, const char *name, u64 nr, size_t size)
{
	const char *column = starts_with(name, "JS:") ? strrchr(name, ':') : NULL;
	const char *end = column ? memrchr(name, ':', column - name) : NULL;

	for (const char *at = name; end && nr <= size && (at = memchr(at, ' ', end - at));) {
		at++;
		if (size - nr * (LINE_SIZE + (end - at) + 1) < RECORD_ALIGNMENT)
			return strings_intern_n(&dump->files, at, end - at);
	}
	return NULL;
}

/* In place of a script's name, node 20 often writes as many bytes of freed memory. */
static const char *read_file_name(struct cursor *in, const char *script)
{
	size_t len = script ? strlen(script) : 0;
	const char *name = script ? cursor_take(in, len + 1) : cursor_string(in);

	return !script || (name && text_plain_span(name, len) == len && !name[len]) ? name : script;
}

/* All or none. */
static void read_lines(struct jit_dump *dump, struct jit_function *function, struct cursor in)
{
	u64 left = cursor_u64(&in), previous = 0;
	const char *file = "", *script = v8_script(dump, function->name, left, in.left);
	bool sound = true;

	for (; left && sound; left--) {
		u64 offset = cursor_u64(&in) - function->start;
		u32 line = cursor_u32(&in);
		const char *name;

		cursor_u32(&in); /* a discriminator, or V8's column */
		name = read_file_name(&in, script);
		if (strcmp(name, SAME_FILE) != 0)
			file = strings_intern(&dump->files, name);
		sound = !in.overrun && offset <= function->size + LINE_BIAS;
		if (offset >= previous)
			vec_push(&dump->lines, { offset, { file, *file ? line : 0, 0 } });
		previous = MAX(previous, offset);
	}
	if (!sound)
		dump->lines.nr = function->first_line;
	function->nr_lines = dump->lines.nr - function->first_line;
}

static void read_load(struct dump_reader *reader, struct dump_record *record)
{
	struct jit_dump *dump = reader->dump;
	struct jit_function function = { .time = record->time,
					 .first_line = dump->lines.nr,
					 .origin = dump->functions.nr,
					 .record = record->bytes,
					 .record_size = record->size };
	struct cursor *in = &record->body;
	struct pending_lines *lines;
	u64 number;

	cursor_take(in, 16); /* the process, the thread and an address that repeats the next */
	function.start = cursor_u64(in);
	function.size = cursor_u64(in);
	number = cursor_u64(in);
	function.name = cursor_string(in);
	function.code = cursor_take(in, function.size);
	if (in->overrun || function.start + function.size <= function.start)
		return;
	lines = hash_find(&reader->pending, function.start);
	if (lines) {
		function.line_record = lines->record.bytes;
		function.line_record_size = lines->record.size;
		read_lines(dump, &function, lines->record.body);
		hash_remove(&reader->pending, lines);
	}
	hash_get(&reader->loaded, number)->index = function.origin;
	vec_push(&dump->functions, function);
}

static void read_move(struct dump_reader *reader, struct dump_record *record)
{
	struct cursor in = cursor_from(record->body, 24); /* as above, and the old address */
	u64 start = cursor_u64(&in);
	const struct loaded_function *loaded;
	struct jit_function function;

	cursor_u64(&in); /* its size, which cannot change */
	loaded = hash_find(&reader->loaded, cursor_u64(&in));
	if (!loaded || in.overrun)
		return;
	function = reader->dump->functions.v[loaded->index];
	function.start = start;
	function.time = record->time;
	function.record = record->bytes;
	function.record_size = record->size;
	function.line_record = NULL;
	if (start + function.size > start)
		vec_push(&reader->dump->functions, function);
}

static void read_records(struct dump_reader *reader, struct cursor in)
{
	while (in.left) {
		struct dump_record record = { .bytes = in.at };
		u32 type = cursor_u32(&in);
		u64 address;

		record.size = cursor_u32(&in);
		record.time = cursor_u64(&in);
		record.body = cursor_split(&in, (u64)record.size - RECORD_HEADER_SIZE);
		if (in.overrun)
			return;
		if (type == CODE_LOAD) {
			read_load(reader, &record);
		} else if (type == CODE_MOVE) {
			read_move(reader, &record);
		} else if (type == CODE_DEBUG_INFO) {
			address = cursor_u64(&record.body);
			hash_get(&reader->pending, address)->record = record;
		}
	}
}

/* Nothing says that it was added, but without it some function's lines would start earlier. */
static void remove_line_bias(struct jit_dump *dump)
{
	vec_for_each(line, &dump->lines)
		if (line->offset < LINE_BIAS)
			return;
	vec_for_each(line, &dump->lines)
		line->offset -= LINE_BIAS;
}

void jit_dump_read(struct jit_dump *dump, const void *data, size_t size)
{
	struct cursor all = cursor_of(data, size, false), in = all;
	struct dump_reader reader = { .dump = dump };
	u32 magic = cursor_u32(&in), header_size;

	all.swap = in.swap = magic != JIT_MAGIC;
	cursor_u32(&in); /* the version: 1 and 2 are alike */
	header_size = cursor_u32(&in);
	cursor_take(&in, 20); /* the machine, padding, the process and a time */
	dump->is_timed = !(cursor_u64(&in) & FLAG_ARCH_TIMESTAMP);
	if ((in.swap && __builtin_bswap32(magic) != JIT_MAGIC) || header_size < HEADER_SIZE ||
	    header_size > size)
		return;
	dump->header = data;
	dump->header_size = header_size;
	read_records(&reader, cursor_from(all, header_size));
	remove_line_bias(dump);
	hash_free(&reader.pending);
	hash_free(&reader.loaded);
}

void jit_dump_free(struct jit_dump *dump)
{
	vec_free(&dump->functions);
	vec_free(&dump->lines);
	strings_free(&dump->files);
}

bool jit_dump_line(const struct jit_dump *dump, const struct jit_function *function, u64 address,
		   struct source_line *line)
{
	VEC(const struct jit_line) own = { .nr = function->nr_lines };
	size_t at;

	if (!own.nr)
		return false;
	own.v = &dump->lines.v[function->first_line];
	at = vec_bisect(&own, row, row->offset <= address - function->start);
	if (!at || !own.v[at - 1].source.line)
		return false;
	*line = own.v[at - 1].source;
	return true;
}

void jit_dump_thin(const struct jit_dump *dump, const u64_vec *pages, struct out *out)
{
	bool *wanted = xcalloc(dump->functions.nr + 1, sizeof(*wanted));

	vec_for_each(function, &dump->functions)
		if (jit_pages_touch(pages, function->start, function->size))
			wanted[function - dump->functions.v] = wanted[function->origin] = true;
	if (dump->header)
		out_bytes(out, dump->header, dump->header_size);
	vec_for_each(function, &dump->functions) {
		if (!wanted[function - dump->functions.v])
			continue;
		if (function->line_record)
			out_bytes(out, function->line_record, function->line_record_size);
		out_bytes(out, function->record, function->record_size);
	}
	free(wanted);
}
