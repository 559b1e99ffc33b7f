// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/script.h"

#include <stdio.h>

#include "ui/script/code.h"
#include "ui/script/entries.h"
#include "ui/script/path.h"
#include "ui/script/place.h"
#include "ui/stdio/dump.h"
#include "util/base/text.h"
#include "util/sym/source.h"

#define COMM_WIDTH 16

static void print_padded(struct out *out, const char *text, size_t width)
{
	out_repeat(out, ' ', (long)width - (long)strlen(text));
	out_text(out, text);
}

static struct cached_text keep_text(struct script *script, struct out *formatted)
{
	struct cached_text text = { arena_strdup(&script->arena, out_string(formatted)),
				    formatted->len };

	out_free(formatted);
	return text;
}

static struct cached_text format_name(struct script *script, const struct event *event)
{
	struct out formatted = { 0 };
	size_t width = 0;

	vec_for_each(other, &script->session->header->events)
		width = MAX(width, strlen((*other)->name));
	print_padded(&formatted, event->name, width);
	out_str(&formatted, ": ");
	return keep_text(script, &formatted);
}

static struct cached_text format_legend(struct script *script)
{
	const struct header *header = script->session->header;
	struct out formatted = { 0 };

	if (!header->legend.nr || script->options->verbose)
		return (struct cached_text){ 0 };
	out_str(&formatted, "# Branch counter abbr list:\n");
	vec_for_each(event, &header->legend) {
		out_str(&formatted, "# ");
		out_text(&formatted, (*event)->name);
		out_printf(&formatted, " = %s\n", (*event)->letter);
	}
	out_str(&formatted,
		"# '-' No event occurs\n"
		"# '+' Event occurrences may be lost due to branch counter saturated\n");
	return keep_text(script, &formatted);
}

static u32 bytes_to_disassembly(u32 fields)
{
	if (fields & FIELD_INSN)
		fields = (fields & ~FIELD_INSN) | FIELD_DISASM;
	return fields & FIELDS_PATH ? fields | FIELD_BRSTACKDISASM : fields;
}

static int choose_fields(const struct script *script, const struct event *event, u32 *fields,
			 struct error *err)
{
	const struct script_options *options = script->options;

	if (fields_of_event(&options->fields, script->session->header, event,
			    !options->hide_call_chains, fields, err) < 0)
		return -1;
	if (options->disassemble)
		*fields = bytes_to_disassembly(*fields);
	return 0;
}

/* A stream may bring new events at any time. */
static int check_new_events(struct script *script, struct error *err)
{
	const struct header *header = script->session->header;

	while (script->events.nr < header->events.nr) {
		const struct event *event = header->events.v[script->events.nr];

		if (choose_fields(script, event, &vec_add(&script->events)->fields, err) < 0)
			return -1;
	}
	return 0;
}

static const struct script_event *event_setup(struct script *script, const struct event *event)
{
	struct script_event *setup = &script->events.v[event->index];

	if (likely(setup->ready))
		return setup;
	setup->ready = true;
	setup->name = format_name(script, event);
	if (setup->fields & FIELD_BRCNTR)
		setup->legend = format_legend(script);
	return setup;
}

static void print_id(struct out *out, u32 id, int width)
{
	if ((s32)id >= 0)
		out_dec(out, id, width, ' ');
	else
		out_printf(out, "%*d", width, (s32)id);
}

static void print_ids(struct out *out, u32 fields, const struct sample *sample)
{
	if (fields & FIELD_PID && fields & FIELD_TID) {
		out_printf(out, "%7d/%-7d ", (s32)sample->pid, (s32)sample->tid);
	} else if (fields & (FIELD_PID | FIELD_TID)) {
		print_id(out, fields & FIELD_PID ? sample->pid : sample->tid, 7);
		out_char(out, ' ');
	}
	if (fields & FIELD_CPU)
		out_printf(out, "[%03d] ", (s32)sample->cpu);
}

static void print_time(struct script *script, u64 time)
{
	const struct script_options *options = script->options;
	struct out *out = script->out;
	u64 since = 0;

	if (!script->first_time)
		script->first_time = time;
	if (options->reltime)
		since = script->first_time;
	else if (options->deltatime)
		since = script->previous_time ?: time;
	script->previous_time = time;
	time -= since;

	out_dec(out, time / NSEC_PER_SEC, 5, ' ');
	out_char(out, '.');
	if (options->nanoseconds)
		out_dec(out, time % NSEC_PER_SEC, 9, '0');
	else
		out_dec(out, time % NSEC_PER_SEC / NSEC_PER_USEC, 6, '0');
	out_str(out, ": ");
}

static bool shows_call_chain(const struct script *script, const struct event *event, u32 fields)
{
	return fields & FIELD_IP && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
	       !script->options->hide_call_chains;
}

/* perf forgets a thread's name at its EXIT record, although the kernel still works for it. */
static void print_comm(struct script *script, const struct thread *thread, size_t width)
{
	const struct script_thread *known = hash_find(&script->threads, thread);
	bool nameless = known && known->exited;
	char by_id[16];

	if (nameless)
		snprintf(by_id, sizeof(by_id), ":%d", (s32)thread->tid);
	print_padded(script->out, nameless ? by_id : thread->comm, width);
	out_char(script->out, ' ');
}

static void print_start(struct script *script, const struct event *event,
			const struct sample *sample, const struct thread *thread)
{
	const struct script_event *setup = event_setup(script, event);

	out_copy(script->out, setup->legend);
	if (setup->fields & FIELD_COMM)
		print_comm(script, thread,
			   shows_call_chain(script, event, setup->fields) ? 0 : COMM_WIDTH);
	print_ids(script->out, setup->fields, sample);
	if (setup->fields & FIELD_TIME)
		print_time(script, sample->time);
}

static void resolve_ip(const struct script *script, struct location *at)
{
	const struct sample *sample = script->sample;

	map_resolve(space_find_in_mode(script->space, sample->cpumode, sample->ip), sample->ip, at);
}

static void print_branches(struct script *script)
{
	if (script->fields & FIELDS_ENTRIES)
		script_print_entries(script);
	if (script->fields & (FIELD_INSN | FIELD_INSNLEN | FIELD_DISASM))
		script_print_insn(script);
	if (script->fields & FIELDS_PATH)
		script_print_path(script);
}

/* Each member of a :S group shows the same stack, so it is formatted for the first. */
static void repeat_branches(struct script *script)
{
	struct out *out = script->out;

	if (script->repeated_fields != script->fields) {
		script->repeated.len = 0;
		script->out = &script->repeated;
		print_branches(script);
		script->out = out;
		script->repeated_fields = script->fields;
	}
	out_bytes(out, script->repeated.buf, script->repeated.len);
}

static void print_event_line(struct script *script, const struct event_period *member)
{
	const struct script_event *setup = event_setup(script, member->event);
	u32 fields = script->fields = setup->fields;
	struct out *out = script->out;
	struct location at;

	if (!fields)
		return;
	print_start(script, member->event, script->sample, script->thread);
	if (fields & FIELD_PERIOD) {
		out_dec(out, member->period, 10, ' ');
		out_char(out, ' ');
	}
	if (fields & FIELD_EVENT)
		out_copy(out, setup->name);
	if (fields & FIELD_TRACE && script->sample->raw)
		trace_text_add(&script->traces, script->sample);
	if (fields & FIELD_ADDR)
		script_print_addr(script);
	if (fields & FIELD_IP)
		script_print_ip(script, shows_call_chain(script, script->sample->event, fields));
	if (script->sample->nr_periods > 1 && !(fields & FIELD_SRCCODE))
		repeat_branches(script);
	else
		print_branches(script);
	out_char(out, '\n');
	if (fields & FIELD_SRCCODE) {
		resolve_ip(script, &at);
		script_print_srccode(script, &at);
	}
}

static void print_sample(struct script *script, const struct session_item *item)
{
	const struct filter *filter = script->session->filter;
	struct location at;

	script->sample = item->sample;
	script->thread = item->thread;
	script->space = item->space;
	script->repeated_fields = 0;
	if (filter_has_locations(filter)) {
		resolve_ip(script, &at);
		if (!filter_wants_location(filter, &at))
			return;
	}
	for (u32 i = 0; i < item->sample->nr_periods; i++)
		print_event_line(script, &item->sample->periods[i]);
	script_trim_memos(script);
}

/* Whether the user asked for it; and then whom it is about, and when if it says so itself. */
static bool is_shown(const struct script_options *options, const struct record *record,
		     struct sample *about)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		*about = (struct sample){ .pid = record->mmap.pid, .tid = record->mmap.tid };
		return options->show_mmap;
	case PERF_RECORD_COMM:
		*about = (struct sample){ .pid = record->comm.pid, .tid = record->comm.tid };
		return options->show_task;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*about = (struct sample){ .pid = record->task.pid,
					  .tid = record->task.tid,
					  .time = record->task.time };
		return options->show_task;
	case PERF_RECORD_LOST:
		*about = record->sample;
		return options->show_lost;
	default:
		return false;
	}
}

static void print_other_record(struct script *script, const struct record *record)
{
	const struct event *event = record->sample.event;
	struct script_thread *thread;
	struct sample about;
	bool shown = is_shown(script->options, record, &about);
	const struct sample *id = event && !event->attr.sample_id_all ? &about : &record->sample;

	if (!shown && record->type != PERF_RECORD_EXIT && record->type != PERF_RECORD_COMM)
		return;
	thread = hash_get(&script->threads,
			  machine_thread(script->session->machine, about.pid, about.tid));
	if (record->type == PERF_RECORD_COMM)
		thread->exited = false;
	/* Of the filters only --cpu applies: a later sample may need an earlier map. */
	if (shown &&
	    filter_wants_moment(script->session->filter, &(struct sample){ .cpu = id->cpu })) {
		if (event)
			print_start(script, event, id, thread->key);
		print_record_line(script->out, record);
	}
	if (record->type == PERF_RECORD_EXIT)
		thread->exited = true;
}

static const char *name_kernel_address(void *context, u64 address, u64 *start)
{
	const struct script *script = context;
	struct location at;

	map_resolve(space_find_in_mode(script->space, PERF_RECORD_MISC_KERNEL, address), address,
		    &at);
	if (!at.symbol)
		return NULL;
	*start = address - (at.elf_address - at.symbol->start);
	return symbol_name(at.binary, at.symbol);
}

static void note_origins(struct script *script)
{
	const struct header *header = script->session->header;

	for (size_t i = 0; i < script->events.nr; i++) {
		const struct event *event = header->events.v[i];
		u32 fields = script->events.v[i].ready ? script->events.v[i].fields : 0;

		if (script->options->tell_origins && fields & (FIELDS_PATH | FIELDS_ENTRIES) &&
		    event->has_branches && event->origin != ORIGIN_HARDWARE)
			notes_add(&script->session->notes,
				  "recorded in software: the cycles are estimated, and the "
				  "mispredictions modelled");
	}
}

static void script_free(struct script *script)
{
	reader_set_kernel_resolver(script->session->reader, NULL, NULL);
	insn_printer_free(script->printer);
	sources_free(script->sources);
	hash_free(&script->threads);
	hash_free(&script->memos);
	hash_free(&script->chunks);
	hash_free(&script->explained);
	arena_free(&script->memo_arena);
	arena_free(&script->arena);
	out_free(&script->scratch);
	out_free(&script->repeated);
	call_chain_free(&script->chain);
	vec_free(&script->events);
}

int print_script(struct out *out, struct session *session, const struct script_options *options,
		 struct error *err)
{
	struct script script = { .options = options,
				 .session = session,
				 .traces = { .session = session, .out = out },
				 .sources = sources_new(NULL, options->symfs),
				 .printer = insn_printer_new(INSN_SYNTAX_ATT) };
	struct session_item item;
	int ret = check_new_events(&script, err);

	reader_set_kernel_resolver(session->reader, name_kernel_address, &script);
	while (ret >= 0 && !out->errnum && (ret = session_next(session, &item, err)) > 0) {
		ret = check_new_events(&script, err);
		script.out = trace_text_out(&script.traces, item.sample);
		if (!ret && options->dump)
			print_record(script.out, session, &item);
		if (!ret && item.sample)
			print_sample(&script, &item);
		else if (!ret)
			print_other_record(&script, item.record);
		trace_text_flush(&script.traces);
	}
	trace_text_finish(&script.traces);
	note_origins(&script);
	script_free(&script);
	return MIN(ret, 0);
}
