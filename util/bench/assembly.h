/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Assembly text as a list of statements, and the passes that prepare it for an assembler. */
#ifndef BRPERF_BENCH_ASSEMBLY_H
#define BRPERF_BENCH_ASSEMBLY_H

#include "util/base/arena.h"
#include "util/bench/snippet.h"

struct statement {
	u32 line; /* in the user's text */
	bool is_label;
	const char *text; /* without comments or outer blanks; a label has no colon */
};

/* Zeroed is empty. */
struct assembly {
	enum snippet_syntax syntax; /* never SYNTAX_AUTO */
	VEC(struct statement) statements;
	struct arena arena;
};

/* What a ';' after a statement does. One that opens a line always starts a comment. */
enum semicolon { SEMICOLON_SEPARATES, SEMICOLON_COMMENTS };

/* Each of these two appends statements in assembly->syntax. */
void assembly_split(struct assembly *assembly, const char *text, enum semicolon semicolon);
/*
 * From what objdump, gdb or annotate print. With @use_bytes, an instruction whose bytes are shown
 * keeps that encoding.
 */
int assembly_from_disassembly(struct assembly *assembly, const char *text, bool use_bytes,
			      struct error *err);
bool is_disassembly(const char *text);

/* Moves constants that lie among the instructions to a data section. */
void assembly_move_constants(struct assembly *assembly);

void assembly_add(struct assembly *assembly, u32 line, bool is_label, const char *fmt, ...)
	PRINTF_LIKE(4, 5);
void assembly_free(struct assembly *assembly);

/* The same lines, with blanks for the comments. The caller frees it. */
char *blank_comments(const char *text, enum snippet_syntax syntax, enum semicolon semicolon);
/* Whether an extended regular expression matches in some line, whatever the case. */
bool text_matches(const char *text, const char *pattern);

/* The length of the symbol, mnemonic or directive at the start of @text. */
size_t word_length(const char *text);
/* Whether the word at the start of @text is in @list, which spaces part. Case does not matter. */
bool word_is_in(const char *text, const char *list);
const char *skip_blanks(const char *text);
/* Where the operand of a jump, call or loop begins; NULL for any other instruction. */
const char *branch_operand(const char *instruction);

#endif
