// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the input for a recording, and prints all of it. Opens no binary that it names. */
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

#include "ui/stdio/dump.h"
#include "ui/stdio/header.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* The process that holds libtraceevent is there to die in our place: that is no finding. */
static void die_quietly(void)
{
	__sanitizer_set_death_callback(NULL);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	return pthread_atfork(NULL, NULL, die_quietly);
}

static const char *name_any_function(void *context, u64 address, u64 *start)
{
	*start = ALIGN_DOWN(address, 16);
	return address % 3 ? "function" : NULL;
}

static void look_up(const struct space *space, u64 address)
{
	const struct map *map = space_find(space, address);

	if (map && (address < map->start || address >= map->end))
		abort();
}

static void use_sample(struct out *out, const struct session_item *item)
{
	const struct sample *sample = item->sample;

	look_up(item->space, sample->ip);
	for (u32 i = 0; i < sample->nr_callchain; i++)
		look_up(item->space, sample->callchain[i]);
	for (u32 i = 0; i < sample->nr_branches; i++) {
		look_up(item->space, sample->branches[i].from);
		for (u32 j = 0; j < sample->event->nr_counters; j++)
			out_char(out, (char)event_counter(sample->event, sample->counters[i], j));
	}
	for (u32 i = 0; i < sample->nr_periods; i++)
		out_str(out, sample->periods[i].event->name);
	out_bytes(out, sample->raw, sample->raw_size);
	out_bytes(out, sample->stack, sample->stack_used);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct error err;
	struct reader *reader = reader_open_memory(&(struct reader_config){ 0 }, data, size, &err);
	struct session *session =
		session_open_reader(&(struct session_config){ .all_records = true }, reader, &err);
	struct session_item item;
	string_vec fields = { 0 };
	struct out out = { 0 };

	if (!session)
		return 0;
	reader_set_kernel_resolver(reader, name_any_function, NULL);
	for (; session_next(session, &item, &err) > 0; out.len = 0) {
		if (item.sample) {
			use_sample(&out, &item);
			if (reader_ask_tracepoint(reader, item.sample))
				reader_take_tracepoint(reader, &out);
		} else {
			print_record_line(&out, item.record);
		}
	}
	vec_for_each(event, &session->header->events)
		reader_tracepoint_fields(reader, *event, &fields);
	vec_for_each(field, &fields)
		out_str(&out, *field);
	vec_free(&fields);
	print_header(&out, session->header, true);
	out_free(&out);
	session_close(session);
	return 0;
}
