// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/assembly.h"

#include <ctype.h>
#include <regex.h>
#include <strings.h>

#include "util/base/text.h"
#include "util/bench/alias.h"

/* They say nothing about the code, and a part of a compiler's output has them unbalanced. */
#define NEEDLESS_DIRECTIVES \
	".file .loc .size .type .globl .global .weak .hidden .ident .addrsig .addrsig_sym"
#define NASM_DATA "db dw dd dq dt do dy dz resb resw resd resq rest reso resy resz times"

size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((u8)text[length]) || (text[length] && strchr("_.$?", text[length])))
		length++;
	return length;
}

bool word_is_in(const char *text, const char *list)
{
	size_t length = word_length(text);

	for (size_t size; *list; list = skip_blanks(list + size)) {
		size = strcspn(list, " ");
		if (size == length && !strncasecmp(text, list, size))
			return true;
	}
	return false;
}

const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\f");
}

const char *branch_operand(const char *instruction)
{
	while (word_is_in(instruction, "bnd notrack cs ds addr32 data16 rex.W"))
		instruction = skip_blanks(instruction + word_length(instruction));
	if (tolower((u8)*instruction) != 'j' &&
	    !word_is_in(instruction, "call callq loop loope loopne loopz loopnz xbegin"))
		return NULL;
	instruction = skip_blanks(instruction + strcspn(instruction, " \t"));
	if (word_is_in(instruction, "short near") &&
	    isblank((u8)instruction[word_length(instruction)]))
		instruction = skip_blanks(instruction + word_length(instruction));
	return instruction;
}

bool text_matches(const char *text, const char *pattern)
{
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB))
		abort();
	found = !regexec(&regex, text, 0, NULL, 0);
	regfree(&regex);
	return found;
}

/* 0 if no string or character constant starts here. */
static size_t quoted_length(const char *text, enum snippet_syntax syntax)
{
	bool nasm = syntax == SYNTAX_NASM;
	size_t length = 1;

	if (*text == '\'' && !nasm)
		return text[1] && text[1] != '\n' ? 2 + (text[2] == '\'') : 1;
	if (*text != '"' && *text != '\'')
		return 0;
	for (; text[length] && text[length] != *text && text[length] != '\n'; length++)
		length += !nasm && text[length] == '\\' && text[length + 1];
	return length + (text[length] == *text);
}

static bool starts_comment(const char *text, bool opens_line, enum snippet_syntax syntax,
			   enum semicolon semicolon)
{
	if (*text == ';')
		return opens_line || semicolon == SEMICOLON_COMMENTS;
	/* To NASM, // divides. */
	if (starts_with(text, "//"))
		return opens_line || syntax != SYNTAX_NASM;
	return *text == '#' || (opens_line && starts_with(text, "```"));
}

char *blank_comments(const char *text, enum snippet_syntax syntax, enum semicolon semicolon)
{
	char *copy = xasprintf("%s\n", text), *end;
	bool opens_line = true;

	for (char *at = copy; *at;) {
		if (starts_with(at, "/*") && (end = strstr(at + 2, "*/"))) {
			for (; at < end + 2; at++)
				*at = *at == '\n' ? '\n' : ' ';
		} else if (starts_comment(at, opens_line, syntax, semicolon)) {
			while (*at && *at != '\n')
				*at++ = ' ';
		} else {
			opens_line = *at == '\n' || (opens_line && isblank((u8)*at));
			at += quoted_length(at, syntax) ?: 1;
		}
	}
	return copy;
}

void assembly_add(struct assembly *assembly, u32 line, bool is_label, const char *fmt, ...)
{
	struct out text = { 0 };
	va_list args;

	va_start(args, fmt);
	out_vprintf(&text, fmt, args);
	va_end(args);
	while (text.len && isspace((u8)text.buf[text.len - 1]))
		text.len--;
	vec_push(&assembly->statements,
		 (struct statement){ line, is_label,
				     arena_strdup(&assembly->arena, out_string(&text)) });
	out_free(&text);
}

/* Adds the labels that open @text, and gives the rest. */
static const char *take_labels(struct assembly *assembly, u32 line, const char *text)
{
	for (size_t length; (length = word_length(text));) {
		const char *after = skip_blanks(text + length);
		const char *rest = skip_blanks(after + (*after == ':'));
		bool nasm_data = assembly->syntax == SYNTAX_NASM && word_is_in(rest, NASM_DATA) &&
				 !word_is_in(text, NASM_DATA);

		if ((*after != ':' && !nasm_data) || word_is_in(rest, "equ"))
			break;
		assembly_add(assembly, line, true, "%.*s", (int)length, text);
		text = rest;
	}
	return text;
}

static void add_statement(struct assembly *assembly, u32 line, const char *text)
{
	const char *target;

	text = take_labels(assembly, line, skip_blanks(text));
	/* Debug information refers to the views that .loc defines, as .LVU1. */
	if (!*text || starts_with(text, ".cfi_") || strstr(text, ".LVU") ||
	    word_is_in(text, NEEDLESS_DIRECTIVES))
		return;
	target = branch_operand(text);
	if (target && is_demangled_name(target))
		assembly_add(assembly, line, false, "%.*s%s", (int)(target - text), text,
			     alias_of(&assembly->arena, target, strlen(target)));
	else
		assembly_add(assembly, line, false, "%s", text);
}

void assembly_split(struct assembly *assembly, const char *text, enum semicolon semicolon)
{
	char *bare = blank_comments(text, assembly->syntax, semicolon), *start = bare;
	u32 line = 1;

	for (char *at = bare; *at;) {
		char end = *at;

		if (end != ';' && end != '\n') {
			at += quoted_length(at, assembly->syntax) ?: 1;
			continue;
		}
		*at++ = '\0';
		add_statement(assembly, line, start);
		line += end == '\n';
		start = at;
	}
	free(bare);
}

void assembly_free(struct assembly *assembly)
{
	vec_free(&assembly->statements);
	arena_free(&assembly->arena);
}
