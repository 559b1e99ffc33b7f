// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/snippet.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/bench/child.h"
#include "util/insn/insn.h"
#include "util/insn/operands.h"

#define MAX_TEXT_SIZE (4 << 20)

const char *const snippet_syntax_names[] = { "auto", "att", "intel", "nasm", NULL };
const char *const snippet_mode_names[] = { "as-written", "latency", "throughput", NULL };

void snippet_normalise_text(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (starts_with(from, "\xef\xbb\xbf")) {
			from += 2;
		} else if (starts_with(from, "\xc2\xa0")) {
			*to++ = ' ';
			from++;
		} else if (starts_with(from, "\033[") &&
			   from[2 + strspn(from + 2, "0123456789;")] == 'm') {
			from = strchr(from, 'm');
		} else if (!starts_with(from, "\r\n")) {
			*to++ = *from == '\r' ? '\n' : *from;
		}
	}
	*to = '\0';
}

char *snippet_read_text(const char *path, struct error *err)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	size_t size;
	char *text;

	if (fd < 0) {
		error_format_errno(err, "cannot open %s", path);
		return NULL;
	}
	text = file_read_fd(fd, MAX_TEXT_SIZE, &size, err);
	close(fd);
	if (!text) {
		error_format_prefix(err, "%s", path);
		return NULL;
	}
	if (strlen(text) != size) {
		error_format(err, "%s is binary or UTF-16; save it as UTF-8 text", path);
		free(text);
		return NULL;
	}
	snippet_normalise_text(text);
	return text;
}

int snippet_check_size(size_t size, struct error *err)
{
	if (!size)
		return error_set(err, "there is no code to run");
	if (size > SNIPPET_MAX_SIZE)
		return error_set(err, "the code is longer than %d bytes", SNIPPET_MAX_SIZE);
	return 0;
}

static int check_size(struct snippet *snippet, struct error *err)
{
	if (!snippet_check_size(snippet->code.len, err))
		return 0;
	snippet->code.len = 0;
	return -1;
}

void snippet_make_excerpt(struct snippet *snippet)
{
	struct operand_survey survey = operands_survey(snippet_bytes(snippet), snippet->code.len);

	snippet->zeroed_registers = survey.indexes & ~survey.bases;
	snippet->is_excerpt = true;
}

int snippet_parse_hex(struct snippet *snippet, const char *text, struct error *err)
{
	while (*text) {
		if (isspace((u8)*text) || *text == ',') {
			text++;
		} else if (*text == '#' || starts_with(text, "//")) {
			text = strchrnul(text, '\n');
		} else if (starts_with(text, "0x") || starts_with(text, "\\x")) {
			text += 2;
		} else if (isxdigit((u8)text[0]) && isxdigit((u8)text[1])) {
			out_char(&snippet->code, strtol((char[]){ text[0], text[1], 0 }, NULL, 16));
			text += 2;
		} else {
			return error_set(err, "expected two hexadecimal digits at '%.12s'", text);
		}
	}
	return check_size(snippet, err);
}

static void lift_instruction(struct snippet *snippet, const u8 *code, const struct insn *insn)
{
	size_t at = snippet->code.len, displacement = operands_rip_displacement(code, insn->length);

	if (insn_is_branch(insn) && insn->kind != INSN_JUMP && insn->kind != INSN_CONDITIONAL) {
		notes_add(&snippet->notes, "its %s is left out",
			  insn_is_call(insn)	    ? "call" :
			  insn->kind == INSN_RETURN ? "return" :
						      "indirect jump");
		return;
	}
	out_bytes(&snippet->code, code, insn->length);
	operands_branch_to_next((u8 *)snippet->code.buf + at, insn->length);
	if (displacement)
		vec_push(&snippet->fixups,
			 (struct fixup){ at + displacement,
					 SCRATCH_GLOBALS + insn->reference % GLOBALS_SPAN -
						 (insn->length - displacement) });
}

int snippet_lift(struct snippet *snippet, const u8 *code, size_t size, u64 address,
		 struct error *err)
{
	struct insn insn;

	for (size_t at = 0; at < size; at += insn.length) {
		if (!insn_decode(INSN_ARCH_X86_64, code + at, size - at, address + at, &insn))
			return error_set(err, "the bytes at %#" PRIx64 " are no instruction",
					 address + at);
		lift_instruction(snippet, code + at, &insn);
	}
	if (size && !snippet->code.len)
		return error_set(err, "the block is only a branch that cannot run out of place");
	snippet_make_excerpt(snippet);
	return check_size(snippet, err);
}

/* Each variant of the one instruction gets its fixup, moved as far as its displacement was. */
static void copy_fixup(struct snippet *snippet, const struct out *variants)
{
	struct fixup original = snippet->fixups.v[0];
	const u8 *code = (const u8 *)variants->buf;
	struct insn insn;
	s32 before, after;

	memcpy(&before, snippet->code.buf + original.displacement, sizeof(before));
	snippet->fixups.nr = 0;
	for (size_t at = 0; at < variants->len; at += insn.length) {
		size_t field = at + operands_rip_displacement(code + at, variants->len - at);

		insn_decode(INSN_ARCH_X86_64, code + at, variants->len - at, 0, &insn);
		if (field == at)
			continue;
		memcpy(&after, code + field, sizeof(after));
		vec_push(&snippet->fixups,
			 (struct fixup){ field, original.value + after - before });
	}
}

int snippet_set_mode(struct snippet *snippet, enum snippet_mode mode, struct error *err)
{
	const u8 *code = snippet_bytes(snippet);
	struct out variants = { 0 };
	int nr;

	snippet->variants = 1;
	if (mode == MODE_AS_WRITTEN)
		return 0;
	if (mode == MODE_LATENCY)
		nr = operands_chain(code, snippet->code.len, &variants, err);
	else
		nr = operands_spread(code, snippet->code.len, &variants, &snippet->notes, err);
	if (nr < 0) {
		out_free(&variants);
		return -1;
	}
	if (snippet->fixups.nr)
		copy_fixup(snippet, &variants);
	out_free(&snippet->code);
	snippet->code = variants;
	snippet->variants = nr;
	return 0;
}

size_t snippet_print_instruction(const struct snippet *snippet, size_t offset, struct out *out)
{
	struct insn_printer *printer = insn_printer_new(INSN_SYNTAX_ATT);
	const u8 *code = snippet_bytes(snippet) + offset;
	size_t size = snippet->code.len - offset;
	struct insn_text text = { 0 };
	struct insn insn;

	insn_decode(INSN_ARCH_X86_64, code, size, offset, &insn);
	insn_print(printer, INSN_ARCH_X86_64, code, size, offset, &text);
	insn_printer_free(printer);
	out_printf(out, "%s%s%s", text.mnemonic, text.operands[0] ? " " : "", text.operands);
	return insn.length;
}

void snippet_free(struct snippet *snippet)
{
	out_free(&snippet->code);
	out_free(&snippet->data);
	vec_free(&snippet->fixups);
	notes_free(&snippet->notes);
}
