// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/pprof.h"

#include <pb_encode.h>

#include "util/base/intern.h"
#include "util/base/text.h"
#include "util/export/gzip.h"
#include "util/export/program-choice.h"

#define MAPPING_ALIGNMENT 4096

/* The numbers of the fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING_TABLE,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM };
enum {
	MAPPING_ID = 1,
	MAPPING_MEMORY_START,
	MAPPING_MEMORY_LIMIT,
	MAPPING_FILE_OFFSET,
	MAPPING_FILENAME,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILENAMES,
	MAPPING_HAS_LINE_NUMBERS,
	MAPPING_HAS_INLINE_FRAMES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILENAME,
	FUNCTION_START_LINE,
};

struct pprof_string {
	const char *key;
};

/* An id is the index in its table, plus one. */
struct pprof_function {
	struct pprof_function_key {
		u64 name, system_name, file, start_line;
	} key;
};

struct pprof_mapping {
	struct binary *key;
	u64 first, last;
	bool has_functions, has_lines;
};

struct pprof_location {
	struct place key;
};

struct pprof {
	const struct weighed_stacks *stacks;
	bool inlined;
	struct out profile, message, inner, text;
	struct strings texts;
	HASH(struct pprof_string) strings;
	HASH(struct pprof_function) functions;
	HASH(struct pprof_mapping) mappings;
	HASH(struct pprof_location) locations;
};

#define id_in(table, ...)                                                 \
	({                                                                \
		typeof((table)->v) entry_ = hash_get(table, __VA_ARGS__); \
		(u64)(entry_ - (table)->v + 1);                           \
	})

static bool append(pb_ostream_t *stream, const pb_byte_t *bytes, size_t size)
{
	out_bytes(stream->state, bytes, size);
	return true;
}

static pb_ostream_t stream_to(struct out *out)
{
	return (pb_ostream_t){ .callback = append, .state = out, .max_size = SIZE_MAX };
}

static void put_number(struct out *out, u32 field, u64 value)
{
	pb_ostream_t stream = stream_to(out);

	pb_encode_tag(&stream, PB_WT_VARINT, field);
	pb_encode_varint(&stream, value);
}

/* Empties @bytes, which are a string or a message. */
static void put_bytes(struct out *out, u32 field, struct out *bytes)
{
	pb_ostream_t stream = stream_to(out);

	pb_encode_tag(&stream, PB_WT_STRING, field);
	pb_encode_string(&stream, (const pb_byte_t *)out_string(bytes), bytes->len);
	bytes->len = 0;
}

/* Readers refuse a string that is not UTF-8. */
static u64 string_index(struct pprof *pprof, const char *text)
{
	pprof->text.len = 0;
	out_text(&pprof->text, text ?: "");
	return id_in(&pprof->strings, strings_intern(&pprof->texts, out_string(&pprof->text))) - 1;
}

static void put_value_type(struct pprof *pprof, u32 field, const char *type, const char *unit)
{
	put_number(&pprof->message, VALUE_TYPE_TYPE, string_index(pprof, type));
	put_number(&pprof->message, VALUE_TYPE_UNIT, string_index(pprof, unit));
	put_bytes(&pprof->profile, field, &pprof->message);
}

static void put_head(struct pprof *pprof)
{
	const struct weighed_stacks *stacks = pprof->stacks;
	const struct header *header = main_event(stacks->profile)->header;
	bool in_time = !strcmp(stacks->unit, UNIT_NANOSECONDS);
	const char *type = in_time ? "cpu" : stacks->unit, *unit = in_time ? stacks->unit : "count";

	string_index(pprof, "");
	put_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_value_type(pprof, PROFILE_SAMPLE_TYPE, type, unit);
	put_value_type(pprof, PROFILE_PERIOD_TYPE, type, unit);
	if (stacks->event && stacks->event->samples)
		put_number(&pprof->profile, PROFILE_PERIOD,
			   stacks->event->period / stacks->event->samples);
	if (header->last_sample_time > header->first_sample_time)
		put_number(&pprof->profile, PROFILE_DURATION_NANOS,
			   header->last_sample_time - header->first_sample_time);
	put_number(&pprof->profile, PROFILE_COMMENT, string_index(pprof, stacks->origin));
}

static void put_label(struct pprof *pprof, const char *key, u32 field, u64 value)
{
	put_number(&pprof->inner, LABEL_KEY, string_index(pprof, key));
	put_number(&pprof->inner, field, value);
	put_bytes(&pprof->message, SAMPLE_LABEL, &pprof->inner);
}

static void put_sample(struct pprof *pprof, const struct stack_tally *tally)
{
	const struct call_stacks *stacks = &pprof->stacks->profile->call_stacks;
	const struct thread *thread = tally->key.thread;

	for (u32 stack = tally->key.stack; !stack_is_root(stack);
	     stack = stack_callers(stacks, stack))
		put_number(&pprof->message, SAMPLE_LOCATION_ID,
			   id_in(&pprof->locations, stack_top(stacks, stack)->place));
	put_number(&pprof->message, SAMPLE_VALUE, tally->samples);
	put_number(&pprof->message, SAMPLE_VALUE, tally->period);
	if (tally->key.comm)
		put_label(pprof, "comm", LABEL_STR, string_index(pprof, tally->key.comm));
	if (thread) {
		put_label(pprof, "pid", LABEL_NUM, thread->pid);
		put_label(pprof, "tid", LABEL_NUM, thread->tid);
	}
	put_bytes(&pprof->profile, PROFILE_SAMPLE, &pprof->message);
}

static void put_line(struct pprof *pprof, struct binary *binary, const struct symbol *symbol,
		     const struct source_frame *frame)
{
	struct pprof_function_key function = { .start_line = frame->start_line };

	function.name = string_index(pprof, frame->function ?: symbol_name(binary, symbol));
	function.system_name = string_index(pprof, frame->function ?: symbol->raw_name);
	function.file = string_index(pprof, frame->source.file);
	put_number(&pprof->inner, LINE_FUNCTION_ID, id_in(&pprof->functions, function));
	put_number(&pprof->inner, LINE_LINE, frame->source.line);
	put_bytes(&pprof->message, LOCATION_LINE, &pprof->inner);
}

static void put_lines(struct pprof *pprof, struct place place, struct pprof_mapping *mapping)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	const struct symbol *symbol = place_symbol(place);
	size_t nr;

	if (!symbol)
		return;
	nr = place_frames(place, frames);
	mapping->has_functions = true;
	mapping->has_lines |= nr > 0;
	if (!nr)
		frames[nr++] = (struct source_frame){ 0 };
	for (size_t i = pprof->inlined ? 0 : nr - 1; i < nr; i++)
		put_line(pprof, place.binary, symbol, &frames[i]);
}

static void put_location(struct pprof *pprof, const struct pprof_location *location)
{
	struct place place = location->key;

	put_number(&pprof->message, LOCATION_ID, location - pprof->locations.v + 1);
	put_number(&pprof->message, LOCATION_ADDRESS, place.address);
	if (place.binary) {
		struct pprof_mapping *mapping = hash_get(&pprof->mappings, place.binary);

		mapping->first = mapping->last ? MIN(mapping->first, place.address) : place.address;
		mapping->last = MAX(mapping->last, place.address);
		put_number(&pprof->message, LOCATION_MAPPING_ID, mapping - pprof->mappings.v + 1);
		put_lines(pprof, place, mapping);
	}
	put_bytes(&pprof->profile, PROFILE_LOCATION, &pprof->message);
}

/* As if it were loaded at its ELF addresses, so that all its processes share their locations. */
static void put_mapping(struct pprof *pprof, const struct pprof_mapping *mapping)
{
	struct out *message = &pprof->message;
	u64 into_page = mapping->first % MAPPING_ALIGNMENT;
	char id[BUILD_ID_TEXT_SIZE];

	put_number(message, MAPPING_ID, mapping - pprof->mappings.v + 1);
	put_number(message, MAPPING_MEMORY_START, mapping->first - into_page);
	put_number(message, MAPPING_MEMORY_LIMIT, (mapping->last | (MAPPING_ALIGNMENT - 1)) + 1);
	put_number(message, MAPPING_FILE_OFFSET,
		   binary_offset(mapping->key, mapping->first) - into_page);
	put_number(message, MAPPING_FILENAME, string_index(pprof, binary_path(mapping->key)));
	put_number(message, MAPPING_BUILD_ID,
		   string_index(pprof, build_id_text(binary_build_id(mapping->key), id)));
	put_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
	put_number(message, MAPPING_HAS_FILENAMES, mapping->has_lines);
	put_number(message, MAPPING_HAS_LINE_NUMBERS, mapping->has_lines);
	put_number(message, MAPPING_HAS_INLINE_FRAMES, mapping->has_lines && pprof->inlined);
	put_bytes(&pprof->profile, PROFILE_MAPPING, message);
}

static void put_function(struct pprof *pprof, const struct pprof_function *function)
{
	struct out *message = &pprof->message;

	put_number(message, FUNCTION_ID, function - pprof->functions.v + 1);
	put_number(message, FUNCTION_NAME, function->key.name);
	put_number(message, FUNCTION_SYSTEM_NAME, function->key.system_name);
	put_number(message, FUNCTION_FILENAME, function->key.file);
	put_number(message, FUNCTION_START_LINE, function->key.start_line);
	put_bytes(&pprof->profile, PROFILE_FUNCTION, message);
}

/* Readers take the first mapping for the program. */
static void add_program(struct pprof *pprof)
{
	const struct call_stacks *stacks = &pprof->stacks->profile->call_stacks;
	struct program_choice choice = { 0 };
	struct binary *program;

	vec_for_each(location, &pprof->locations)
		program_choice_add(&choice, location->key.binary, 0);
	vec_for_each(tally, &pprof->stacks->list)
		program_choice_add(&choice, stack_top(stacks, tally->key.stack)->place.binary,
				   tally->period);
	program = program_choice_finish(&choice, NULL);
	if (program)
		hash_get(&pprof->mappings, program);
}

static void prefetch_lines(const struct pprof *pprof)
{
	VEC(struct place) places = { 0 };

	vec_for_each(location, &pprof->locations)
		vec_push(&places, location->key);
	places_prefetch_lines(places.v, places.nr);
	vec_free(&places);
}

void pprof_write(const struct weighed_stacks *stacks, bool inlined, struct out *out)
{
	struct pprof pprof = { stacks, .inlined = inlined };

	put_head(&pprof);
	vec_for_each(tally, &stacks->list)
		put_sample(&pprof, tally);
	add_program(&pprof);
	prefetch_lines(&pprof);
	vec_for_each(location, &pprof.locations)
		put_location(&pprof, location);
	vec_for_each(mapping, &pprof.mappings)
		put_mapping(&pprof, mapping);
	vec_for_each(function, &pprof.functions)
		put_function(&pprof, function);
	vec_for_each(string, &pprof.strings) {
		out_str(&pprof.message, string->key);
		put_bytes(&pprof.profile, PROFILE_STRING_TABLE, &pprof.message);
	}
	gzip_append(out, pprof.profile.buf, pprof.profile.len);

	out_free(&pprof.profile);
	out_free(&pprof.message);
	out_free(&pprof.inner);
	out_free(&pprof.text);
	strings_free(&pprof.texts);
	hash_free(&pprof.strings);
	hash_free(&pprof.functions);
	hash_free(&pprof.mappings);
	hash_free(&pprof.locations);
}
