// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/path.h"

#include <math.h>

#include "ui/script/code.h"
#include "ui/script/place.h"
#include "util/base/text.h"

/* These are perf's. */
#define TAIL_SCAN_SIZE 128
#define INSN_COLUMNS 30

#define MAX_COUNTER_LETTERS 255 /* a file may claim counters of any width */

struct walk {
	struct script *script;
	struct code_window code;
	u64 symbol_start, symbol_size; /* of the last label; as in perf, a file offset */
	u32 cycles;
	u64 high_half; /* of the last address */
	char high_digits[8];
};

static bool open_range(struct walk *walk, u64 start, u64 end)
{
	const struct map *map = space_find(walk->script->space, start);

	walk->code.map = map;
	return start && end && end - start <= MAX_CODE_SIZE - INSN_MAX_LENGTH &&
	       code_open(&walk->code, walk->script, map, start, end - start + INSN_MAX_LENGTH);
}

static void print_label(struct walk *walk, u64 address)
{
	struct script *script = walk->script;
	struct out *out = script->out;
	struct location at;
	u64 into;

	map_resolve(walk->code.map, address, &at);
	if (!at.symbol)
		return;
	into = at.elf_address - at.symbol->start;
	walk->symbol_start = at.offset - into;
	walk->symbol_size = at.symbol->end - at.symbol->start;
	out_char(out, '\t');
	script_print_symbol(out, &at, false);
	if (into) {
		out_char(out, '+');
		out_dec(out, into, 0, ' ');
	}
	out_char(out, ':');
	if (script->fields & FIELD_SRCLINE)
		script_print_srcline(script, out, "\t", &at);
	out_char(out, '\n');
}

static bool has_left_symbol(const struct walk *walk, u64 address)
{
	return map_offset(walk->code.map, address) - walk->symbol_start >= walk->symbol_size;
}

static void print_source(struct walk *walk, u64 address)
{
	struct location at;

	if (likely(!(walk->script->fields & FIELD_SRCCODE)))
		return;
	map_resolve(walk->code.map, address, &at);
	script_print_srccode(walk->script, &at);
}

static ALWAYS_INLINE void print_address(struct walk *walk, u64 address)
{
	struct out *out = walk->script->out;
	char *to = out_reserve(out, 18);

	if (unlikely(address >> 32 != walk->high_half)) {
		walk->high_half = address >> 32;
		put_hex32(walk->high_digits, address >> 32);
	}
	*to++ = '\t';
	*put_hex32(mempcpy(to, walk->high_digits, 8), address) = '\t';
	out->len += 18;
}

#define SIXTEEN(h)                                                                              \
	h "0 ", h "1 ", h "2 ", h "3 ", h "4 ", h "5 ", h "6 ", h "7 ", h "8 ", h "9 ", h "a ", \
		h "b ", h "c ", h "d ", h "e ", h "f "

static const char byte_texts[256][4] = {
	SIXTEEN("0"), SIXTEEN("1"), SIXTEEN("2"), SIXTEEN("3"), SIXTEEN("4"), SIXTEEN("5"),
	SIXTEEN("6"), SIXTEEN("7"), SIXTEEN("8"), SIXTEEN("9"), SIXTEEN("a"), SIXTEEN("b"),
	SIXTEEN("c"), SIXTEEN("d"), SIXTEEN("e"), SIXTEEN("f"),
};

/* Formats more than it keeps, as a loop of just @length turns would often be mispredicted. */
static ALWAYS_INLINE size_t print_bytes(struct out *out, const u8 *bytes, size_t length)
{
	size_t columns = strlen("insn: ") + 3 * length;
	char *to = mempcpy(out_reserve(out, columns + 3 * BYTES_AT_ONCE),
			   "insn: ", strlen("insn: "));

	for (size_t i = 0; i < length; i += BYTES_AT_ONCE) {
#pragma GCC unroll 8
		for (size_t k = 0; k < BYTES_AT_ONCE; k++, to += 3)
			memcpy(to, &byte_texts[bytes[i + k]], 4);
	}
	out->len += columns;
	return columns;
}

/* The line of an instruction, without its end. */
static ALWAYS_INLINE void print_insn(struct walk *walk, u64 address, u8 length, size_t width)
{
	const struct code_window *code = &walk->code;
	struct out *out = walk->script->out;
	struct cached_text text = { "<bad>", strlen("<bad>") };

	print_address(walk, address);
	if (length && walk->script->fields & FIELD_BRSTACKDISASM)
		text = code_disassembly(code, address);
	if (length && !(walk->script->fields & FIELD_BRSTACKDISASM))
		text.len = print_bytes(out, code->bytes + (address - code->start), length);
	else
		out_copy(out, text);
	if (text.len < width)
		out_repeat(out, ' ', (long)(width - text.len));
	if (walk->script->fields & FIELD_BRSTACKINSNLEN) {
		out_str(out, "\tilen: ");
		out_dec(out, length, 0, ' ');
	}
}

static ALWAYS_INLINE void print_line(struct walk *walk, u64 address, u8 length)
{
	print_insn(walk, address, length, 0);
	out_char(walk->script->out, '\n');
}

static void print_counters(const struct script *script, u32 index)
{
	const struct sample *sample = script->sample;
	const struct event *event = sample->event;
	u64 packed = sample->counters ? sample->counters[index] : 0;
	struct out *out = script->out;
	bool any = false;

	out_str(out, "br_cntr: ");
	for (u32 i = 0; i < event->nr_counters; i++) {
		u64 count = event_counter(event, packed, i);

		if (script->options->verbose) {
			out_text(out, event->counters[i]->name);
			out_printf(out, " %" PRIu64 " ", count);
			continue;
		}
		for (u64 shown = 0; shown < MIN(count, MAX_COUNTER_LETTERS); shown++)
			for (const char *letter = event->counters[i]->letter; *letter; letter++)
				out_char(out, *letter);
		if (count == event_counter_max(event) || count > MAX_COUNTER_LETTERS)
			out_char(out, '+');
		any |= count > 0;
	}
	if (event->nr_counters && !any && !script->options->verbose)
		out_char(out, '-');
	out_char(out, '\t');
}

/* As "%.2f" of the quotient in single precision. Times 100 that is exact, so ties are true. */
static void print_ipc(struct out *out, u32 instructions, u32 cycles)
{
	u64 hundredths = (u64)llrint((double)((float)instructions / (float)cycles) * 100);

	out_char(out, ' ');
	out_dec(out, hundredths / 100, 0, ' ');
	out_bytes(out, (char[]){ '.', '0' + hundredths / 10 % 10, '0' + hundredths % 10 }, 3);
	out_str(out, " IPC");
}

static void print_outcome(struct walk *walk, u32 index, u32 instructions)
{
	const struct sample *sample = walk->script->sample;
	const struct branch_entry *entry = &sample->branches[index];
	struct out *out = walk->script->out;

	if (walk->script->fields & FIELD_BRCNTR)
		print_counters(walk->script, index);
	out_char(out, '#');
	if (entry->predicted)
		out_str(out, " PRED");
	if (entry->mispred)
		out_str(out, " MISPRED");
	if (entry->in_tx)
		out_str(out, " INTX");
	if (entry->abort)
		out_str(out, " ABORT");
	if (entry->cycles) {
		walk->cycles += entry->cycles;
		out_char(out, ' ');
		out_dec(out, entry->cycles, 0, ' ');
		out_str(out, " cycles [");
		out_dec(out, walk->cycles, 0, ' ');
		out_char(out, ']');
		if (instructions)
			print_ipc(out, instructions, entry->cycles);
	}
	out_char(out, '\n');
}

static void print_branch(struct walk *walk, u32 index, u8 length, u32 instructions)
{
	struct script *script = walk->script;
	u64 address = script->sample->branches[index].from;
	struct location at;

	print_insn(walk, address, length, INSN_COLUMNS);
	out_char(script->out, '\t');
	if (script->fields & FIELD_SRCLINE) {
		map_resolve(walk->code.map, address, &at);
		script_print_srcline(script, script->out, " srcline: ", &at);
		out_char(script->out, '\t');
	}
	print_outcome(walk, index, instructions);
	print_source(walk, address);
}

/* From @start to the branch of entry @index. There is no IPC unless that is the @whole range. */
static void print_range(struct walk *walk, u64 start, u32 index, bool whole)
{
	u64 end = walk->script->sample->branches[index].from;
	u32 instructions = 0;

	if (!open_range(walk, start, end))
		return;
	for (u64 address = start; address - start < walk->code.size;) {
		struct insn_brief insn = code_insn(&walk->code, address);

		instructions++;
		if (insn.has_symbol && has_left_symbol(walk, address))
			print_label(walk, address);
		if (address == end) {
			print_branch(walk, index, insn.length, whole ? instructions : 0);
			return;
		}
		print_line(walk, address, insn.length);
		if (!insn.length)
			break;
		print_source(walk, address);
		address += insn.length;
	}
	out_str(walk->script->out, "\tmismatch of LBR data and executable\n");
}

/* From the newest branch to the sample. The stack may lack a later branch, which bars the way. */
static void print_tail(struct walk *walk, u64 start, u64 ip)
{
	u64 end = ip < start ? start + TAIL_SCAN_SIZE : ip;
	bool readable = open_range(walk, start, end);

	if (walk->code.map && has_left_symbol(walk, start))
		print_label(walk, start);
	if (!readable && open_range(walk, ip, ip))
		start = end = ip;
	else if (!readable)
		return;
	for (u64 address = start; address - start <= end - start;) {
		struct insn_brief insn = code_insn(&walk->code, address);

		print_line(walk, address, insn.length);
		if (!insn.length)
			return;
		if (insn.always_leaves && address != ip) {
			out_str(walk->script->out, "\t... not reaching sample ...\n");
			return;
		}
		print_source(walk, address);
		address += insn.length;
	}
}

static bool crosses_modes(u64 start, u64 end)
{
	return start && end && (s64)(start ^ end) < 0;
}

void script_print_path(struct script *script)
{
	const struct sample *sample = script->sample;
	const struct branch_entry *entries = sample->branches;
	u32 index = sample->nr_branches - 1;
	struct walk walk = { .script = script, .high_half = UINT64_MAX };

	/* With a filter, or open calls, what lies between two entries did not run straight. */
	if (!sample->nr_branches || !sample->event->has_ranges)
		return;
	if (script->options->max_blocks)
		index = MIN(index, script->options->max_blocks);
	out_char(script->out, '\n');
	print_range(&walk, entries[index].from, index, false);
	while (index) {
		u64 start = entries[index--].to;

		/* The return from a kernel that was not recorded leaves an entry in the way. */
		if (crosses_modes(start, entries[index].from) && index)
			index--;
		print_range(&walk, start, index, true);
	}
	if (entries[0].from != sample->ip && !entries[0].abort)
		print_tail(&walk, entries[0].to, sample->ip);
}
