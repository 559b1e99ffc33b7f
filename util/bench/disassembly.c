// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns lines from objdump, gdb, llvm-mca and annotate back into assembly. */
#include <ctype.h>

#include "util/base/text.h"
#include "util/bench/alias.h"
#include "util/bench/assembly.h"
#include "util/bench/child.h"
#include "util/insn/insn.h"
#include "util/insn/operands.h"

#define HEX_DIGITS "0123456789abcdef"
#define PREFIXES "lock rep repe repz repne repnz bnd notrack data16 cs ds"
#define SOURCE_WORDS "else do try return break continue pass end loop begin default unsafe"
#define MAX_ROW_BYTES 32

struct row {
	u32 line;
	bool has_address;
	bool is_addressed_style; /* from a tool that gives every instruction an address */
	bool has_figures; /* or an arrow */
	u64 address;
	u8 bytes[MAX_ROW_BYTES];
	size_t nr_bytes;
	int column; /* of the text */
	const char *text; /* without its comment */
	const char *function; /* that starts here */
	const char *comment;
};

struct rows {
	VEC(struct row) all;
	bool is_addressed; /* else only jump targets have one, as in the TUI */
	bool is_certain; /* that this is no plain assembly */
};

static size_t hex_length(const char *text)
{
	return strspn(text, HEX_DIGITS);
}

static bool ends_word(char c)
{
	return !c || isblank((u8)c);
}

/* Arrows and lines: U+2190 to U+25FF. */
static size_t drawing_length(const char *text)
{
	u32 code_point;
	size_t length = utf8_decode(text, strnlen(text, 4), &code_point);

	return length && code_point >= 0x2190 && code_point <= 0x25ff ? length : 0;
}

/* Of a cell in a column before the code: 49.67, 6?, +-10%, |AA  |B   |, or gdb's =>. */
static size_t figure_length(const char *text)
{
	size_t length = strspn(text, "0123456789.+-%?*=>");

	if (*text == '|')
		return 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-");
	if (*text == 'U' || (length && text[length] && strchr("KMG", text[length])))
		length++;
	return ends_word(text[length]) ? length : 0;
}

/* "1149:", "0x1149 <+3>:" or "0x1149 <f(int)+3>:". Gives what follows, or NULL. */
static char *take_address(struct row *row, char *text)
{
	char *digits = text + (starts_with(text, "0x") ? 2 : 0), *end = digits + hex_length(digits);

	if (end == digits || end - digits > 16)
		return NULL;
	if (starts_with(end, " <")) {
		char *name = end + 2;

		for (end = strstr(name, ">:"); end && !ends_word(end[2]);)
			end = strstr(end + 1, ">:");
		if (!end)
			return NULL;
		row->is_addressed_style = true;
		*end++ = '\0';
		if (digits == text)
			row->function = name;
	} else if (*end != ':' || end[1] == ':') {
		return NULL;
	}
	row->has_address = true;
	row->address = strtoull(digits, NULL, 16);
	row->is_addressed_style |= digits != text;
	return end + 1 + (end[1] == '*'); /* the kernel's decodecode marks the faulting line */
}

static char *take_bytes(struct row *row, char *text)
{
	for (text += strspn(text, " \t"); hex_length(text) == 2 && ends_word(text[2]);
	     text += 2 + strspn(text + 2, " \t"))
		if (row->nr_bytes < MAX_ROW_BYTES)
			row->bytes[row->nr_bytes++] = strtoul(text, NULL, 16);
	return text;
}

static char *take_margin(struct row *row, char *text)
{
	bool is_source = false;

	for (;;) {
		char *after;
		size_t length;

		text += strspn(text, " \t");
		if (!row->has_address && !is_source && (after = take_address(row, text))) {
			text = after;
		} else if ((length = drawing_length(text))) {
			row->has_figures = true;
			text += length;
		} else if (!row->has_address && (length = figure_length(text))) {
			/* In annotate --stdio, a number after the colon is that of a source line.
			 */
			is_source = row->is_addressed_style && hex_length(text + length + 1) < 16;
			row->has_figures = true;
			text += length;
		} else if (!row->has_address && *text == ':' && ends_word(text[1])) {
			row->is_addressed_style = true;
			text++;
		} else {
			return take_bytes(row, text);
		}
	}
}

static void parse_row(struct row *row, char *line)
{
	char *text = take_margin(row, line), *end;

	for (const char *at = line; at < text; at++)
		row->column += (*at & 0xc0) != 0x80;
	/* An arrow leads a remark: the pasting person's, or a finding in annotate. */
	end = strstr(text, "  <- ") ?: strstr(text, "//") ?: strstr(text, "<--");
	end = end ?: strchrnul(text, '\0');
	*end = '\0';
	end = strchrnul(text, '#');
	row->comment = end + !!*end;
	while (end > text && isblank((u8)end[-1]))
		end--;
	*end = '\0';
	row->text = row->function ? "" : text;
}

/* Against a line of source or a heading. When in doubt it is one, and the assembler will object. */
static bool looks_like_instruction(const char *text)
{
	size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789");
	const char *operands = skip_blanks(text + length);

	if (word_is_in(text, PREFIXES) && *operands)
		return looks_like_instruction(operands);
	if (!islower((u8)*text) || !ends_word(text[length]) || word_is_in(text, SOURCE_WORDS) ||
	    strpbrk(operands, ";=\""))
		return false;
	if (!*operands || *operands == '$' || starts_with(operands, "0x"))
		return true;
	if (branch_operand(text) == operands && !strpbrk(operands, " (,{"))
		return true;
	return text_matches(operands,
			    "%[a-z]{2}|%[rk][0-9]|\\bptr\\b|^[0-9]+$|"
			    "^([re]?([a-d]x|[sd]i|[sb]p)|[a-d][lh]|([sd]i|[sb]p)l|"
			    "r[0-9]+[dwb]?|[xyz]?mm[0-9]+|k[0-7]|st(\\([0-7]\\))?) *([,{]|$)");
}

/* Whether no assembler would take the row. */
static bool is_telling(const struct row *row, const char *line)
{
	const char *label = skip_blanks(line), *target = branch_operand(row->text);
	size_t digits = hex_length(label);

	if (row->function)
		return true;
	if (!row->has_address)
		return row->has_figures && (target || looks_like_instruction(row->text));
	if (!*row->text || (row->nr_bytes == 1 && (row->bytes[0] == 0xdb || row->bytes[0] == 0xdd)))
		return false; /* NASM's db and dd */
	return row->is_addressed_style || row->has_figures || row->nr_bytes || digits >= 8 ||
	       (isdigit((u8)*label) && strspn(label, "0123456789") < digits) ||
	       (target && starts_with(target + hex_length(target), " <"));
}

static void parse_rows(struct rows *rows, struct arena *arena, const char *text)
{
	char *rest = arena_strdup(arena, text);
	bool all_have_addresses = true;
	u32 number = 0;

	for (char *line; (line = strsep(&rest, "\n"));) {
		struct row row = { .line = ++number };

		parse_row(&row, line);
		if (!*row.text && !row.function && !row.nr_bytes)
			continue;
		all_have_addresses &= row.has_address && row.address >= 0x100;
		rows->is_certain |= is_telling(&row, line);
		rows->is_addressed |=
			row.is_addressed_style ||
			(row.has_address && !row.has_figures &&
			 (strchr(line, '\t') || strstr(row.text, " <") || row.address >= 0x1000));
		vec_push(&rows->all, row);
	}
	if (all_have_addresses && rows->all.nr && !text_matches(text, "[ \t][0-9]+[bf][ \t]*(;|$)"))
		rows->is_certain = true;
}

bool is_disassembly(const char *text)
{
	char *bare = blank_comments(text, SYNTAX_ATT, SEMICOLON_COMMENTS);
	struct arena arena = { 0 };
	struct rows rows = { 0 };

	parse_rows(&rows, &arena, bare);
	vec_free(&rows.all);
	arena_free(&arena);
	free(bare);
	return rows.is_certain;
}

/* Keeps the instructions and the functions' names. */
static int select_rows(struct rows *rows, struct error *err)
{
	struct row *kept = rows->all.v, *model = NULL;

	vec_for_each(row, &rows->all) {
		/* objdump wraps the bytes of a long instruction. */
		if (!*row->text && !row->function) {
			for (size_t i = 0; kept > rows->all.v && i < row->nr_bytes; i++)
				if (row->has_address && kept[-1].nr_bytes < MAX_ROW_BYTES)
					kept[-1].bytes[kept[-1].nr_bytes++] = row->bytes[i];
			continue;
		}
		if (starts_with(row->text, "R_X86_64_") || strstr(row->text, "file format "))
			continue;
		if (!row->has_address) {
			if (rows->is_addressed && (row->has_figures || row->is_addressed_style))
				continue;
			if (!looks_like_instruction(row->text) &&
			    !(row->has_figures && branch_operand(row->text)))
				continue;
			if (rows->is_addressed)
				return error_set(
					err,
					"line %u has no address, so it may be source or an added instruction; delete it or give it one",
					row->line);
		}
		/* The first line of a paste may have lost its indentation. */
		if (!rows->is_addressed && row->line > 1) {
			model = model ?: kept;
			if (model != kept && row->column != model->column)
				return error_set(
					err,
					"lines %u and %u are indented differently, so one may be source; delete it or align them",
					model->line, row->line);
		}
		if (!rows->is_addressed)
			row->nr_bytes = 0;
		*kept++ = *row;
	}
	rows->all.nr = kept - rows->all.v;
	return 0;
}

static void add_bytes(struct assembly *assembly, const struct row *row, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		assembly_add(assembly, row->line, false, ".byte %u", row->bytes[i]);
}

static const struct row *first_row_at(const struct rows *rows, u64 address)
{
	vec_for_each(row, &rows->all)
		if (row->has_address && !row->function && row->address == address)
			return row;
	return NULL;
}

/* The symbol for a direct branch to @address. */
static const char *target_symbol(struct assembly *assembly, const struct rows *rows,
				 const struct row *row, u64 address)
{
	const char *operand = branch_operand(row->text) ?: row->text, *name = strchr(operand, '<');
	bool is_call = strstr(row->text, "call") && strstr(row->text, "call") < operand;
	/* In an object file, a call that is still to be linked leads to the next instruction. */
	bool unlinked = is_call && row < vec_last(&rows->all) && row[1].address == address;

	if (!unlinked && (!is_call || first_row_at(rows, address)))
		return arena_printf(&assembly->arena, ".L%" PRIx64, address);
	if (unlinked)
		return alias_of(&assembly->arena, "another function", strlen("another function"));
	if (name && ends_with(name, ">"))
		return alias_of(&assembly->arena, name + 1, strlen(name) - 2);
	return alias_of(&assembly->arena, operand, strlen(operand));
}

static void add_encoded(struct assembly *assembly, const struct rows *rows, const struct row *row,
			const struct insn *insn)
{
	size_t at = operands_rip_displacement(row->bytes, row->nr_bytes), size = 4;

	if (insn_has_target(insn)) {
		size = insn->length < 5 ? 1 : 4;
		add_bytes(assembly, row, 0, insn->length - size);
		assembly_add(assembly, row->line, false, "%s %s - . - %zu",
			     size == 1 ? ".byte" : ".long",
			     target_symbol(assembly, rows, row, insn->target), size);
	} else if (at) {
		add_bytes(assembly, row, 0, at);
		assembly_add(assembly, row->line, false,
			     ".long " GLOBALS_SYMBOL " + %" PRIu64 " - . - %zu",
			     insn->reference % GLOBALS_SPAN, insn->length - at);
		add_bytes(assembly, row, at + size, insn->length);
	} else {
		add_bytes(assembly, row, 0, insn->length);
	}
}

/* "0x2e80(%rip)" and "[rip+0x2e80]" get a symbol in place of the number. */
static void add_with_global(struct assembly *assembly, const struct row *row, const char *rip)
{
	const char *text = row->text, *start = rip, *end = rip,
		   *comment = skip_blanks(row->comment);
	bool att = *rip == '(';
	u64 address;

	if (att) {
		while (start > text && !strchr(" \t,*:", start[-1]))
			start--;
	} else {
		start += strlen("[rip");
		end = strchrnul(start, ']');
	}
	address = strtoull(start + strspn(start, " +-"), NULL, 0);
	if (!address && !isdigit((u8)start[strspn(start, " +-")])) {
		assembly_add(assembly, row->line, false, "%s", text);
		return;
	}
	address = isxdigit((u8)*comment) ? strtoull(comment, NULL, 16) : ALIGN_DOWN(address, 64);
	assembly_add(assembly, row->line, false, "%.*s%s" GLOBALS_SYMBOL "+%" PRIu64 "%s",
		     (int)(start - text), text, att ? "" : "+", address % GLOBALS_SPAN, end);
}

static void add_text(struct assembly *assembly, const struct rows *rows, const struct row *row)
{
	const char *text = row->text, *operand = branch_operand(text);
	const char *rip = strstr(text, "(%rip)") ?: strstr(text, "[rip");
	char *end = NULL;
	u64 address = operand ? strtoull(operand, &end, 16) : 0;

	if (operand && end > operand && (!*end || starts_with(end, " <")))
		assembly_add(assembly, row->line, false, "%.*s%s", (int)(operand - text), text,
			     target_symbol(assembly, rows, row, address));
	else if (operand && is_demangled_name(operand))
		assembly_add(assembly, row->line, false, "%.*s%s", (int)(operand - text), text,
			     alias_of(&assembly->arena, operand, strlen(operand)));
	else if (rip)
		add_with_global(assembly, row, rip);
	else if (strstr(text, "nopw") || strstr(text, "cs nop") || strstr(text, " cs:["))
		/* No assembler reads the prefixes of padding back. */
		assembly_add(assembly, row->line, false, ".byte 0x66, 0x0f, 0x1f, 0x44, 0, 0");
	else
		assembly_add(assembly, row->line, false, "%s", text);
}

static int add_row(struct assembly *assembly, const struct rows *rows, const struct row *row,
		   bool use_bytes, struct error *err)
{
	struct insn insn;

	if (row->function) {
		assembly_add(assembly, row->line, true, "%s",
			     alias_of(&assembly->arena, row->function, strlen(row->function)));
		return 0;
	}
	if (!row->nr_bytes) {
		add_text(assembly, rows, row);
		return 0;
	}
	if (!insn_decode(INSN_ARCH_X86_64, row->bytes, row->nr_bytes, row->address, &insn) ||
	    insn.length != row->nr_bytes) {
		/* llvm-objdump gives a lock a line of its own, and objdump joins fwait to the next.
		 */
		if (!word_is_in(row->text, PREFIXES) && row->bytes[0] != 0x9b)
			return error_set(
				err,
				"the bytes in line %u are not one x86-64 instruction; if the next line held the rest, paste it too",
				row->line);
		add_bytes(assembly, row, 0, row->nr_bytes);
	} else if (use_bytes || (insn.is_nop && strstr(row->text, "nop"))) {
		add_encoded(assembly, rows, row, &insn);
	} else {
		add_text(assembly, rows, row);
	}
	return 0;
}

int assembly_from_disassembly(struct assembly *assembly, const char *text, bool use_bytes,
			      struct error *err)
{
	struct rows rows = { 0 };
	int ret;

	parse_rows(&rows, &assembly->arena, text);
	ret = select_rows(&rows, err);
	if (!ret && rows.all.nr > SNIPPET_MAX_SIZE / 2)
		ret = error_set(err, "the listing has %zu instructions; paste only those to time",
				rows.all.nr);
	for (size_t i = 0; !ret && i < rows.all.nr; i++) {
		const struct row *row = &rows.all.v[i];

		/* A line that was duplicated has the first one's address. */
		if (row->has_address && first_row_at(&rows, row->address) == row)
			assembly_add(assembly, row->line, true, ".L%" PRIx64, row->address);
		ret = add_row(assembly, &rows, row, use_bytes, err);
	}
	vec_free(&rows.all);
	return ret;
}
