// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/place.h"

#include "util/base/text.h"
#include "util/sym/source.h"

#define ADDRESS_WIDTH 16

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

void script_print_srccode(struct script *script, const struct location *at)
{
	struct source_line line = script_source_of(at);
	struct source_line *last = &hash_get(&script->threads, script->thread)->last_source;
	const char *text;

	if (!line.file || (last->file == line.file && last->line == line.line))
		return;
	text = sources_line(script->sources, at->binary, line.file, line.line);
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

static void print_call_chain(struct script *script)
{
	const struct session_item item = { .sample = script->sample,
					   .thread = script->thread,
					   .space = script->space };

	call_chain_read(&script->chain, script->session->header, &item, script->options->max_stack);
	vec_for_each(frame, &script->chain.frames)
		print_code_address(script, MEMO_FRAME, frame->cpumode, frame->address);
}

void script_print_ip(struct script *script, bool as_call_chain)
{
	out_char(script->out, as_call_chain ? '\n' : ' ');
	if (as_call_chain)
		print_call_chain(script);
	else
		print_code_address(script, MEMO_IP, script->sample->cpumode, script->sample->ip);
}
