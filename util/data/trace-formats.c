// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/trace-formats.h"

#include <endian.h>
#include <stdio.h>

#include "util/base/text.h"

static void skip_sized(struct cursor *in)
{
	cursor_take(in, cursor_u64(in));
}

struct formats formats_of(const struct header *header)
{
	static const char magic[10] = "\x17\x08\x44tracing";
	const struct raw_feature *data = &header->features[FEATURE_TRACING_DATA];
	struct formats formats = { .in = cursor_of(data->data, data->size, false),
				   .system = "ftrace" };
	struct cursor *in = &formats.in;
	const void *start = cursor_take(in, sizeof(magic));

	if (!start || memcmp(start, magic, sizeof(magic)) != 0)
		cursor_take(in, UINT64_MAX);
	cursor_string(in); /* the version */
	formats.big_endian = cursor_u8(in);
	in->swap = formats.big_endian != (__BYTE_ORDER == __BIG_ENDIAN);
	formats.long_size = cursor_u8(in);
	formats.page_size = cursor_u32(in);
	for (int i = 0; i < 2; i++) {
		cursor_string(in); /* "header_page", "header_event" */
		skip_sized(in);
	}
	formats.formats_left = cursor_u32(in);
	formats.systems_left = UINT32_MAX; /* the count follows ftrace's own formats */
	return formats;
}

bool next_format(struct formats *formats, struct cursor *text)
{
	struct cursor *in = &formats->in;

	while (!formats->formats_left && !in->overrun) {
		if (formats->systems_left == UINT32_MAX)
			formats->systems_left = cursor_u32(in);
		if (!formats->systems_left)
			return false;
		formats->systems_left--;
		formats->system = cursor_string(in);
		formats->formats_left = cursor_u32(in);
	}
	formats->formats_left--;
	*text = cursor_split(in, cursor_u64(in));
	return !in->overrun;
}

void tracing_name_events(struct header *header)
{
	HASH(struct event_id) nameless = { 0 };
	struct formats formats = formats_of(header);
	struct cursor text;

	vec_for_each(event, &header->events) {
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && !(*event)->name)
			hash_get(&nameless, (*event)->attr.config)->event = *event;
	}
	while (nameless.nr && next_format(&formats, &text)) {
		char start[512] = "", name[256], id[24];
		struct event_id *found;
		u64 config;

		cursor_copy(&text, start, MIN(text.left, sizeof(start) - 1));
		if (sscanf(start, "name: %255s ID: %23s", name, id) == 2 &&
		    parse_u64(id, &config) && (found = hash_find(&nameless, config)))
			found->event->name = arena_printf(&header->arena, "%.128s:%s",
							  formats.system, name);
	}
	hash_free(&nameless);
}
