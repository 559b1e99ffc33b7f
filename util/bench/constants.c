// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells constants from instructions that are written as bytes. */
#include <ctype.h>

#include "util/base/text.h"
#include "util/bench/assembly.h"

#define BYTE_DIRECTIVES ".byte .fill db"
#define NUMBER_DIRECTIVES                                                                     \
	".short .word .value .hword .2byte .long .int .4byte .quad .8byte .octa .zero .skip " \
	".space dw dd dq dt do dy dz resb resw resd resq rest reso resy resz"
#define DATA_ONLY_DIRECTIVES ".float .single .double .tfloat .ascii .asciz .string .base64"
#define ALIGNMENT_DIRECTIVES ".align .balign .p2align align alignb"

/* In the order of how surely a statement is data. */
enum content { CONTENT_OTHER, CONTENT_BYTES, CONTENT_NUMBERS, CONTENT_DATA };

enum use { USED_AS_DATA = 1, USED_AS_TARGET = 2 };

static enum content content_of(const struct statement *statement)
{
	const char *text = statement->text;

	if (statement->is_label)
		return CONTENT_OTHER;
	if (word_is_in(text, "times"))
		while (*text && !word_is_in(text, BYTE_DIRECTIVES " " NUMBER_DIRECTIVES))
			text += word_length(text) ?: 1;
	if (word_is_in(text, DATA_ONLY_DIRECTIVES))
		return CONTENT_DATA;
	if (word_is_in(text, NUMBER_DIRECTIVES))
		return CONTENT_NUMBERS;
	return word_is_in(text, BYTE_DIRECTIVES) ? CONTENT_BYTES : CONTENT_OTHER;
}

static bool is_directive(const struct statement *statement, const char *list)
{
	return !statement->is_label &&
	       word_is_in(statement->text + (*statement->text == '%'), list);
}

/* A numeric label is used as 1f or 1b. */
static bool mentions(const char *text, const char *label)
{
	size_t length = strlen(label), suffix = !!isdigit((u8)*label);

	for (; *text; text += word_length(text) ?: 1) {
		text += *text == '$' && text[1];
		if (word_length(text) == length + suffix && starts_with(text, label) &&
		    (!suffix || strchr("bf", text[length])))
			return true;
	}
	return false;
}

static unsigned int uses_of(const struct assembly *assembly, const char *label)
{
	unsigned int uses = 0;

	vec_for_each(statement, &assembly->statements) {
		const char *target;

		if (statement->is_label || !strstr(statement->text, label) ||
		    !mentions(statement->text, label))
			continue;
		target = branch_operand(statement->text);
		uses |= target && !strpbrk(target, "*[") ? USED_AS_TARGET : USED_AS_DATA;
	}
	return uses;
}

/* How many statements from @first make one constant, with its alignment and labels; or 0. */
static size_t constant_length(const struct assembly *assembly, const struct statement *first)
{
	const struct statement *at = first, *end = vec_last(&assembly->statements) + 1;
	enum content content = CONTENT_OTHER;
	const struct statement *labels, *values;
	unsigned int uses = 0, depth = 0;
	size_t length = 0;

	at += is_directive(at, ALIGNMENT_DIRECTIVES);
	for (labels = at; at < end && at->is_label;)
		at++;
	for (values = at; at < end; at++) {
		if (is_directive(at, ".rept rep"))
			depth++;
		else if (depth && is_directive(at, ".endr endrep"))
			depth--;
		else if (content_of(at))
			content = MAX(content, content_of(at));
		else
			break;
		if (!depth && content)
			length = at + 1 - first;
	}
	for (at = labels; length && at < values; at++)
		uses |= uses_of(assembly, at->text);
	if (uses & USED_AS_TARGET)
		return 0;
	return uses || content >= (labels < values ? CONTENT_NUMBERS : CONTENT_DATA) ? length : 0;
}

static bool leaves_us_in_code(const struct statement *statement, bool in_code)
{
	const char *text = statement->text + (*statement->text == '[');

	if (statement->is_label)
		return in_code;
	if (word_is_in(text, ".section .pushsection section segment"))
		return strstr(text, ".text") || strstr(text, "\"ax");
	if (word_is_in(text, ".text .popsection .previous endstruc"))
		return true;
	return in_code && !word_is_in(text, ".data .bss struc");
}

void assembly_move_constants(struct assembly *assembly)
{
	bool nasm = assembly->syntax == SYNTAX_NASM, in_code = true;
	struct assembly old = { .statements = assembly->statements };
	size_t previous_end = SIZE_MAX;

	memset(&assembly->statements, 0, sizeof(assembly->statements));
	for (size_t i = 0, length; i < old.statements.nr; i += length ?: 1) {
		const struct statement *first = &old.statements.v[i];

		in_code = leaves_us_in_code(first, in_code);
		length = in_code ? constant_length(&old, first) : 0;
		if (!length) {
			vec_push(&assembly->statements, *first);
			continue;
		}
		assembly_add(assembly, first->line, false,
			     nasm ? "[section .data]" : ".pushsection .data");
		/* Compiler Explorer hides the alignment of a compiler's constants. */
		if (i != previous_end || starts_with(first->text, ".L"))
			assembly_add(assembly, first->line, false,
				     nasm ? "align 64" : ".balign 64");
		for (size_t j = 0; j < length; j++)
			vec_push(&assembly->statements, first[j]);
		assembly_add(assembly, first[length - 1].line, false,
			     nasm ? "__SECT__" : ".popsection");
		previous_end = i + length;
	}
	vec_free(&old.statements);
}
