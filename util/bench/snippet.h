/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code to time, and the ways to get it: from text, from bytes or from a recorded block. */
#ifndef BRPERF_BENCH_SNIPPET_H
#define BRPERF_BENCH_SNIPPET_H

#include "util/base/error.h"
#include "util/base/out.h"
#include "util/base/vec.h"
#include "util/bench/regions.h"

#define SNIPPET_MAX_SIZE 65536

enum snippet_syntax { SYNTAX_AUTO, SYNTAX_ATT, SYNTAX_INTEL, SYNTAX_NASM };
enum snippet_mode { MODE_AS_WRITTEN, MODE_LATENCY, MODE_THROUGHPUT };

/* For OPT_CHOICE. */
extern const char *const snippet_syntax_names[], *const snippet_mode_names[];

/* A RIP-relative operand that is to reach the same memory from every copy. */
struct fixup {
	u32 displacement; /* its offset in the code */
	u64 value; /* what the displacement and its own address add up to */
};

/* x86-64 code that can be copied anywhere, and ends by running off its end. Zeroed is empty. */
struct snippet {
	struct out code;
	unsigned int variants; /* how many iterations the code holds, after snippet_set_mode() */
	VEC(struct fixup) fixups;
	u16 zeroed_registers; /* these start at 0, not as pointers */
	bool is_excerpt; /* cut from a program, so memory appears wherever it reaches */
	struct out data; /* its constants and variables */
	u64 data_address;
	struct notes notes;
};

static inline const u8 *snippet_bytes(const struct snippet *snippet)
{
	return (const u8 *)snippet->code.buf;
}

struct snippet_source {
	const char *text;
	const char *file; /* for messages; NULL if it came from the command line */
	enum snippet_syntax syntax;
	const struct marked_region *region; /* NULL for all of the text */
	bool is_setup;
};

/* Removes what editors and tools add: byte order marks, CR, no-break spaces and colours. */
void snippet_normalise_text(char *text);
/* The normalised text of a file, or of standard input for "-". The caller frees it. */
char *snippet_read_text(const char *path, struct error *err);

/* Each fills an empty snippet, which is to be freed after a failure too. */
int snippet_assemble(struct snippet *snippet, const struct snippet_source *source,
		     struct error *err);
int snippet_parse_hex(struct snippet *snippet, const char *text, struct error *err);
/* From code that lay at @address and ran straight through. */
int snippet_lift(struct snippet *snippet, const u8 *code, size_t size, u64 address,
		 struct error *err);

int snippet_check_size(size_t size, struct error *err);
/* Sets is_excerpt, and has registers that serve only as an index start at 0. */
void snippet_make_excerpt(struct snippet *snippet);
int snippet_set_mode(struct snippet *snippet, enum snippet_mode mode, struct error *err);
/* Appends the instruction at @offset as AT&T text, and gives its length. */
size_t snippet_print_instruction(const struct snippet *snippet, size_t offset, struct out *out);
void snippet_free(struct snippet *snippet);

#endif
