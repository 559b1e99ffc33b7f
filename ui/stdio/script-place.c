// SPDX-License-Identifier: GPL-2.0-or-later
/* How script shows an address: its symbol, binary and source; and call chains. */
#include "ui/stdio/script-internal.h"
#include "util/base/text.h"
#include "util/sym/source.h"

#define MAX_MEMO_SIZE ((size_t)32 << 20)
#define ADDRESS_WIDTH 16

struct cached_text script_keep_scratch(struct script *script)
{
	struct cached_text text = { .len = script->scratch.len };

	if (text.len)
		text.bytes = arena_memdup(&script->memo_arena, script->scratch.buf, text.len);
	script->memo_size += text.len;
	script->scratch.len = 0;
	return text;
}

void script_trim_memos(struct script *script)
{
	size_t size = script->memo_size + script->memos.nr * sizeof(struct memo) +
		      script->chunks.nr * sizeof(struct insn_chunk);

	if (size < MAX_MEMO_SIZE)
		return;
	hash_clear(&script->chunks);
	hash_clear(&script->memos);
	arena_free(&script->memo_arena);
	script->memo_size = 0;
}

static void print_name(struct out *out, const char *name, const struct location *at,
		       bool with_offset)
{
	out_text(out, name);
	if (with_offset) {
		out_str(out, "+0x");
		out_hex(out, at->elf_address - at->symbol->start, 0, ' ');
	}
}

void script_print_symbol(struct out *out, const struct location *at, bool with_offset)
{
	if (at->symbol)
		print_name(out, symbol_signature(at->binary, at->symbol), at, with_offset);
	else
		out_str(out, "[unknown]");
}

/* perf has a module by its path only if the build-ids list it, or an offset follows. */
static const char *dso_name(const struct script *script, const struct map *map)
{
	if (map->kind == MAP_KIND_MODULE && !(script->fields & FIELD_DSOFF) &&
	    !binary_recorded_build_id(map->binary)->size)
		return map->name;
	return binary_path(map->binary);
}

void script_print_dso(struct script *script, struct out *out, const struct map *map, u64 address)
{
	out_str(out, " (");
	out_text(out, map ? dso_name(script, map) : "[unknown]");
	if (map && script->fields & FIELD_DSOFF && binary_is_object(map->binary)) {
		out_str(out, "+0x");
		out_hex(out, map_offset(map, address), 0, ' ');
	}
	out_char(out, ')');
}

struct source_line script_source_of(const struct location *at)
{
	struct source_line line = { 0 };

	if (at->binary)
		binary_source_line(at->binary, at->elf_address, &line);
	return line;
}

static void print_source(struct script *script, struct out *out, const struct location *at,
			 struct source_line line)
{
	if (line.file) {
		out_text(out,
			 script->options->full_source_path ? line.file : path_basename(line.file));
		out_printf(out, ":%u", line.line);
	} else {
		out_text(out, at->map->name);
		out_printf(out, "[%" PRIx64 "]", at->elf_address);
	}
}

void script_print_srcline(struct script *script, struct out *out, const char *prefix,
			  const struct location *at)
{
	if (!at->map)
		return;
	out_str(out, prefix);
	print_source(script, out, at, script_source_of(at));
}

void script_print_srccode(struct script *script, struct source_line line)
{
	struct source_line *last = &hash_get(&script->threads, script->thread)->last_source;
	const char *text;

	if (!line.file || (last->file == line.file && last->line == line.line))
		return;
	text = sources_line(script->sources, line.file, line.line);
	if (!text)
		return;
	*last = line;
	out_printf(script->out, "|%-8u ", line.line);
	for (const char *tab; (tab = strchr(text, '\t')); text = tab + 1) {
		out_text_n(script->out, text, tab - text);
		out_char(script->out, '\t');
	}
	out_text(script->out, text);
	out_char(script->out, '\n');
}

/* The symbol and the binary, as far as they were chosen. */
static void print_place(struct script *script, struct out *out, const struct map *map, u64 address)
{
	struct location at;

	if (script->fields & FIELD_SYM) {
		map_resolve(map, address, &at);
		out_char(out, ' ');
		script_print_symbol(out, &at, script->fields & FIELD_SYMOFF);
	}
	if (script->fields & FIELD_DSO)
		script_print_dso(script, out, map, address);
}

static bool is_page_fault(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

void script_print_addr(struct script *script)
{
	u64 address = script->sample->addr;

	out_hex(script->out, address, ADDRESS_WIDTH, ' ');
	if (is_page_fault(&script->sample->event->attr))
		print_place(script, script->out, space_find(script->space, address), address);
}

static void format_ip(struct script *script, struct out *out, const struct map *map, u64 address)
{
	struct location at;

	out_hex(out, address, ADDRESS_WIDTH, ' ');
	print_place(script, out, map, address);
	if (script->fields & FIELD_SRCLINE) {
		map_resolve(map, address, &at);
		script_print_srcline(script, out, "\n  ", &at);
	}
}

static void format_source_frame(struct script *script, struct out *out, const struct location *at,
				const struct source_frame *frame)
{
	const char *name = frame->function ?: symbol_signature(at->binary, at->symbol);
	bool inlined = frame->function;

	out_char(out, '\t');
	out_hex(out, at->address, ADDRESS_WIDTH, ' ');
	if (script->fields & FIELD_SYM) {
		out_char(out, ' ');
		print_name(out, name, at, script->fields & FIELD_SYMOFF);
	}
	if (script->fields & FIELD_DSO && !inlined)
		script_print_dso(script, out, at->map, at->address);
	if (script->fields & FIELD_SRCLINE) {
		out_str(out, "\n  ");
		print_source(script, out, at, frame->source);
	}
	out_str(out, inlined ? " (inlined)\n" : "\n");
}

static void format_frame(struct script *script, struct out *out, const struct map *map, u64 address)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct location at;
	size_t nr = 0;

	map_resolve(map, address, &at);
	if (at.symbol && script->options->show_inlined)
		nr = binary_source_frames(at.binary, at.elf_address, frames);
	for (size_t i = 0; i < nr; i++)
		format_source_frame(script, out, &at, &frames[i]);
	if (!nr) {
		out_char(out, '\t');
		format_ip(script, out, map, address);
		out_char(out, '\n');
	}
}

static void print_code_address(struct script *script, enum memo_kind kind, u8 cpumode, u64 address)
{
	const struct map *map = space_find_in_mode(script->space, cpumode, address);
	struct memo *memo = script_memo(script, kind, map, address);

	if (!memo->text.bytes) {
		(kind == MEMO_FRAME ? format_frame : format_ip)(script, &script->scratch, map,
								address);
		memo->text = script_keep_scratch(script);
	}
	out_copy(script->out, memo->text);
}

static u8 mode_of_context(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

/* In LBR call-stack mode the entries are the open calls, and stand for the user's part. */
static void print_open_calls(struct script *script, u32 room)
{
	const struct sample *sample = script->sample;

	print_code_address(script, MEMO_FRAME, PERF_RECORD_MISC_USER, sample->branches[0].to);
	for (u32 i = 0; i < sample->nr_branches && i + 1 < room; i++)
		print_code_address(script, MEMO_FRAME, PERF_RECORD_MISC_USER,
				   sample->branches[i].from);
}

/* A walk without frame pointers can take junk for a marker. perf then shows nothing. */
static bool has_false_marker(const struct sample *sample, u32 room)
{
	for (u32 i = 0; i < sample->nr_callchain && room; i++) {
		u64 address = sample->callchain[i];

		if (address < PERF_CONTEXT_MAX)
			room--;
		else if (address == PERF_CONTEXT_USER_DEFERRED)
			break;
		else if (mode_of_context(address) == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
			return true;
	}
	return false;
}

static void print_call_chain(struct script *script)
{
	const struct sample *sample = script->sample;
	u32 room = script->options->max_stack;
	u8 cpumode = PERF_RECORD_MISC_USER;

	if (!sample->event->has_call_stack && has_false_marker(sample, room))
		return;
	for (u32 i = 0; i < sample->nr_callchain && room; i++) {
		u64 address = sample->callchain[i];

		if (address == PERF_CONTEXT_USER_DEFERRED)
			return;
		if (address == PERF_CONTEXT_USER && sample->event->has_call_stack &&
		    sample->nr_branches) {
			print_open_calls(script, room);
			return;
		}
		if (address >= PERF_CONTEXT_MAX) {
			cpumode = mode_of_context(address);
		} else {
			print_code_address(script, MEMO_FRAME, cpumode, address);
			room--;
		}
	}
}

void script_print_ip(struct script *script, bool as_call_chain)
{
	out_char(script->out, as_call_chain ? '\n' : ' ');
	if (as_call_chain)
		print_call_chain(script);
	else
		print_code_address(script, MEMO_IP, script->sample->cpumode, script->sample->ip);
}
