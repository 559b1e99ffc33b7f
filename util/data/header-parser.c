// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/header-parser.h"

#include "util/data/limits.h"
#include "util/data/preamble.h"
#include "util/data/trace-formats.h"

#define OLDEST_FILE_HEADER_SIZE 72 /* before there were features */
#define EVENT_UPDATE_NAME 2
#define AGAIN "; copy or record it again"

int header_parser_read_magic(struct header_parser *parser, const u8 *data, size_t size,
			     struct error *err)
{
	struct cursor in = cursor_of(data, size, false);
	u64 magic = cursor_u64(&in), header_size;

	if (!size)
		return error_set(err, "is empty; make a recording with 'brperf record'");
	if (size >= 8 && !memcmp(data, "PERFFILE", 8))
		return error_set(
			err,
			"is in the first perf.data format, PERFFILE, which brperf does not read; record again");
	if (magic != FILE_MAGIC && magic != __builtin_bswap64(FILE_MAGIC))
		return error_set(err, "is not a perf.data file; make one with 'brperf record'");
	in.swap = parser->header.swapped = magic != FILE_MAGIC;
	header_size = cursor_u64(&in);
	if (in.overrun)
		return error_set(err, "is cut short inside its header" AGAIN);
	if (header_size != PIPE_HEADER_SIZE &&
	    (header_size < OLDEST_FILE_HEADER_SIZE || header_size > RECORD_MAX_SIZE))
		return error_set(err, "has a damaged header" AGAIN);
	parser->header.is_pipe = header_size == PIPE_HEADER_SIZE;
	return (int)header_size;
}

static int add_event(struct header_parser *parser, const struct perf_event_attr *attr,
		     struct cursor ids, struct error *err)
{
	struct header *header = &parser->header;
	struct event *event;

	if (header->events.nr >= MAX_EVENTS)
		return error_set(err, "has more than the limit of %d events", MAX_EVENTS);
	parser->nr_ids += ids.left / sizeof(u64);
	if (parser->nr_ids > MAX_EVENT_IDS)
		return error_set(err, "has more than the limit of %" PRIu64 " event ids",
				 MAX_EVENT_IDS);
	event = header_add_event(header, attr, NULL);
	while (ids.left >= sizeof(u64))
		header_add_id(header, event, cursor_u64(&ids));
	parser->needs_link = true;
	return 0;
}

static void load_facts(struct header_parser *parser, const void *data, size_t size)
{
	struct error err;

	if (parser->header.names)
		return;
	if (facts_decode(&parser->facts, data, size, &err) < 0) {
		notes_add(parser->notes, "%s: %s", parser->name, err.text);
		facts_free(&parser->facts);
		return;
	}
	parser->header.repeats = parser->facts.repeats.v;
	parser->header.nr_repeats = parser->facts.repeats.nr;
	parser->header.names = &parser->facts.names;
	parser->header.facts = parser->facts.has_only_names ? NULL : &parser->facts;
	if (parser->without_estimates) {
		vec_free(&parser->facts.blocks);
		vec_free(&parser->facts.edges);
	}
}

static void load_facts_after_version(struct header_parser *parser)
{
	struct raw_feature *version = &parser->header.features[FEATURE_VERSION];
	struct cursor in = cursor_of(version->data, version->size, parser->header.swapped);
	const char *magic;

	cursor_take(&in, cursor_u32(&in));
	magic = cursor_take(&in, strlen(FACTS_MAGIC));
	if (!magic || memcmp(magic, FACTS_MAGIC, strlen(FACTS_MAGIC)) != 0)
		return;
	version->size -= strlen(FACTS_MAGIC) + in.left;
	feature_read(&parser->header, FACTS_FEATURE_BIT, in.at, in.left);
	load_facts(parser, in.at, in.left);
}

static void load_feature(struct header_parser *parser, unsigned int bit, const void *data,
			 size_t size)
{
	if (feature_read(&parser->header, bit, data, size) < 0)
		notes_add(parser->notes, "%s: the header's %s is damaged", parser->name,
			  feature_name(bit));
	if (bit == FACTS_FEATURE_BIT)
		load_facts(parser, data, size);
	if (bit == FEATURE_VERSION)
		load_facts_after_version(parser);
	parser->needs_link |= bit == FEATURE_EVENT_DESC || bit == FEATURE_GROUP_DESC ||
			      bit == FEATURE_CPU_PMU_CAPS || bit == FEATURE_PMU_CAPS;
}

static void load_feature_copy(struct header_parser *parser, u64 bit, const void *data, size_t size)
{
	if (bit < FEATURE_BITS && (size || bit < FEATURE_LAST))
		load_feature(parser, bit,
			     size ? arena_memdup(&parser->header.arena, data, size) : NULL, size);
}

static void note_unfinished(struct header_parser *parser)
{
	notes_add(
		parser->notes,
		"%s is unfinished: its recorder was killed, ran out of disk space or still runs; what it wrote is shown",
		parser->name);
}

static void load_piece(struct header_parser *parser, struct cursor *in)
{
	u64 magic = cursor_u64(in);
	u32 bit = cursor_u32(in), size = cursor_u32(in), at = cursor_u32(in), len = cursor_u32(in);
	const void *bytes = cursor_take(in, len);
	struct out *pieces = &parser->pieces;

	if (!at)
		pieces->len = 0;
	if (in->overrun || magic != PIECE_MAGIC || size > MAX_FEATURE_SIZE || at != pieces->len ||
	    (u64)at + len > size)
		return;
	if (bit == UNFINISHED_FEATURE_BIT) {
		parser->header.features_lost = true;
		note_unfinished(parser);
	}
	out_bytes(pieces, bytes, len);
	if (pieces->len == size) {
		load_feature_copy(parser, bit, pieces->buf, size);
		out_free(pieces);
	}
}

static int load_attr_record(struct header_parser *parser, struct cursor *in, struct error *err)
{
	struct perf_event_attr attr;
	struct cursor ahead = *in;
	u32 size;

	cursor_u32(&ahead);
	size = cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0;
	attr_read(&attr, in, size);
	if (in->overrun || size < PERF_ATTR_SIZE_VER0)
		return error_set(err, "has a damaged event description" AGAIN);
	return add_event(parser, &attr, *in, err);
}

static void load_event_update(struct header_parser *parser, struct cursor *in)
{
	u64 type = cursor_u64(in);
	struct event_id *found = hash_find(&parser->header.ids, cursor_u64(in));
	const char *name = cursor_string(in);

	if (found && type == EVENT_UPDATE_NAME && *name &&
	    (!found->event->name || strcmp(found->event->name, name) != 0)) {
		found->event->name = arena_strdup(&parser->header.arena, name);
		parser->needs_link = true;
	}
}

bool is_header_record(u32 type)
{
	return (type >= PERF_RECORD_HEADER_ATTR && type <= PERF_RECORD_HEADER_BUILD_ID) ||
	       type == PERF_RECORD_HEADER_FEATURE || type == PERF_RECORD_EVENT_UPDATE;
}

int header_parser_read_record(struct header_parser *parser, const struct raw_record *record,
			      struct error *err)
{
	struct cursor in = cursor_of(record->bytes, record->header.size, parser->header.swapped);
	u64 bit;

	if (parser->nr_links > MAX_EVENT_CHANGES)
		return error_set(err, "changes its events more than the limit of %d times",
				 MAX_EVENT_CHANGES);
	cursor_record_header(&in);
	switch (record->header.type) {
	case PERF_RECORD_HEADER_ATTR:
		return load_attr_record(parser, &in, err);
	case PERF_RECORD_HEADER_EVENT_TYPE:
		load_piece(parser, &in);
		break;
	case PERF_RECORD_HEADER_TRACING_DATA:
		load_feature_copy(parser, FEATURE_TRACING_DATA, record->payload,
				  record->payload_size);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		build_id_read(&parser->header, record->header.misc, &in);
		break;
	case PERF_RECORD_HEADER_FEATURE:
		bit = cursor_u64(&in);
		load_feature_copy(parser, bit, in.at, in.left);
		break;
	case PERF_RECORD_EVENT_UPDATE:
		load_event_update(parser, &in);
		break;
	default:
		break;
	}
	return 0;
}

static struct cursor section_of(struct cursor file, u64 offset, u64 size)
{
	cursor_take(&file, offset);
	return cursor_split(&file, size);
}

static struct cursor read_section(struct cursor file, struct cursor *in)
{
	u64 offset = cursor_u64(in), size = cursor_u64(in);
	struct cursor section = section_of(file, offset, size);

	section.overrun |= in->overrun;
	return section;
}

/* The bitmap is of longs, so a 32-bit host of the other byte order has it otherwise. */
static void read_feature_set(struct cursor in, struct feature_set *set)
{
	struct feature_set narrow;
	struct cursor again = in;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++) {
		set->words[i] = cursor_u64(&in);
		narrow.words[i] = cursor_u32(&again);
		narrow.words[i] |= (u64)cursor_u32(&again) << 32;
	}
	if (!feature_set_has(set, FEATURE_EVENT_DESC) &&
	    feature_set_has(&narrow, FEATURE_EVENT_DESC))
		*set = narrow;
}

static int read_outline(struct cursor file, struct file_outline *outline, struct error *err)
{
	struct cursor in = file;

	cursor_u64(&in);
	in = section_of(file, 0, cursor_u64(&in));
	if (in.overrun)
		return error_set(err, "is cut short inside its header" AGAIN);
	cursor_take(&in, PIPE_HEADER_SIZE);
	outline->attr_size = cursor_u64(&in);
	outline->attrs_offset = cursor_u64(&in);
	outline->attrs_size = cursor_u64(&in);
	outline->data_offset = cursor_u64(&in);
	outline->data_size = cursor_u64(&in);
	cursor_take(&in, SECTION_SIZE);
	read_feature_set(in, &outline->features);
	if (outline->attr_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    outline->attr_size > MAX_ATTR_SIZE || outline->attrs_size < outline->attr_size ||
	    outline->data_size > UINT64_MAX - outline->data_offset)
		return error_set(err, "has a damaged header" AGAIN);
	return 0;
}

static int read_events(struct header_parser *parser, struct cursor file,
		       const struct file_outline *outline, struct error *err)
{
	struct cursor in = section_of(file, outline->attrs_offset, outline->attrs_size);

	while (in.left >= outline->attr_size) {
		struct perf_event_attr attr;
		struct cursor ids;

		attr_read(&attr, &in, outline->attr_size - SECTION_SIZE);
		ids = read_section(file, &in);
		if (ids.overrun)
			return error_set(err, "has a damaged event description" AGAIN);
		if (add_event(parser, &attr, ids, err) < 0)
			return -1;
	}
	if (in.overrun || outline->data_offset > file.left)
		return error_set(err, "is cut short before its first record" AGAIN);
	return 0;
}

/* Gives whether all are there. Without @load it only looks. */
static bool read_features(struct header_parser *parser, struct cursor file,
			  const struct file_outline *outline, bool load)
{
	struct cursor table = file;
	bool whole = true;

	cursor_take(&table, outline->data_offset + outline->data_size);
	for (unsigned int bit = 0; outline->data_size && bit < FEATURE_BITS; bit++) {
		struct cursor section;

		if (!feature_set_has(&outline->features, bit))
			continue;
		section = read_section(file, &table);
		whole &= !section.overrun;
		if (load && !section.overrun)
			load_feature(parser, bit, section.at, section.left);
	}
	return whole;
}

/* Our writer leaves a copy between the attributes and the data. Gives whether there was one. */
static bool read_early_features(struct header_parser *parser, struct cursor file,
				const struct file_outline *outline)
{
	u64 start = outline->attrs_offset + outline->attrs_size;
	struct cursor in = section_of(file, start, outline->data_offset - start);

	while (in.left) {
		struct perf_event_header record = cursor_record_header(&in);
		struct cursor body = cursor_split(&in, record.size - sizeof(record));

		if (record.type != PERF_RECORD_HEADER_EVENT_TYPE)
			break;
		load_piece(parser, &body);
	}
	return parser->header.features[FEATURE_EVENT_DESC].present;
}

/* perf opens the members of a group enabled, and those of a :S group without a period. */
static void guess_groups(struct header *header)
{
	for (size_t i = 1; i < header->events.nr; i++) {
		struct event *event = header->events.v[i],
			     *leader = header->events.v[i - 1]->leader;

		if (!event_is_dummy(event) && !event->attr.disabled &&
		    (leader->attr.disabled || !event->attr.sample_period))
			event->leader = leader;
	}
}

static bool is_empty(const struct feature_set *set)
{
	return !memcmp(set, &(struct feature_set){ 0 }, sizeof(*set));
}

static void place_iter(struct record_iter *iter, struct cursor file,
		       const struct file_outline *outline, bool unfinished)
{
	u64 size = file.left - outline->data_offset;

	iter->size_known = true;
	iter->missing = outline->data_size - MIN(outline->data_size, size);
	if (unfinished)
		iter->sure_until = outline->data_offset + outline->data_size;
	else
		size = MIN(size, outline->data_size);
	iter->window = byte_window_of_memory(file.at + outline->data_offset, size,
					     outline->data_offset);
}

int header_parser_read_file(struct header_parser *parser, const u8 *data, size_t size,
			    struct record_iter *iter, struct error *err)
{
	struct header *header = &parser->header;
	struct cursor file = cursor_of(data, size, header->swapped);
	struct file_outline outline = { 0 };
	bool unfinished, has_early_copy = false;

	if (read_outline(file, &outline, err) < 0 || read_events(parser, file, &outline, err) < 0)
		return -1;
	header->data_offset = outline.data_offset;
	header->data_size = outline.data_size;
	parser->features_cut = !read_features(parser, file, &outline, false);
	if (parser->features_cut || !outline.data_size || is_empty(&outline.features))
		has_early_copy = read_early_features(parser, file, &outline);
	read_features(parser, file, &outline, true);
	unfinished = !outline.data_size || (has_early_copy && is_empty(&outline.features));
	header->features_lost = unfinished || parser->features_cut;
	if (header->features_lost && !has_early_copy &&
	    !header->features[FEATURE_GROUP_DESC].present)
		guess_groups(header);
	if (unfinished)
		note_unfinished(parser);
	place_iter(iter, file, &outline, unfinished);
	return 0;
}

void header_parser_link(struct header_parser *parser)
{
	tracing_name_events(&parser->header);
	header_link(&parser->header);
	parser->needs_link = false;
	parser->nr_links++;
}

void header_parser_free(struct header_parser *parser)
{
	header_free(&parser->header);
	facts_free(&parser->facts);
	out_free(&parser->pieces);
}
