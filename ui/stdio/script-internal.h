/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of `script` share. */
#ifndef BRPERF_UI_STDIO_SCRIPT_INTERNAL_H
#define BRPERF_UI_STDIO_SCRIPT_INTERNAL_H

#include "ui/stdio/script.h"
#include "util/insn/insn.h"
#include "util/sym/binary.h"

struct cached_text {
	const char *bytes;
	size_t len;
};

enum memo_kind { MEMO_IP, MEMO_FRAME, MEMO_ENTRY, MEMO_DISASSEMBLY };

/* Millions of entries name a few thousand places, so each is formatted once and then copied. */
struct memo {
	struct memo_key {
		const struct map *map;
		u64 address;
		u32 fields;
		u32 kind;
	} key;
	struct cached_text text; /* NULL until it is formatted */
};

/* All that a walk needs to know of an instruction, in one byte. */
struct insn_brief {
	u8 length : 4; /* 0: the bytes are no instruction */
	u8 has_symbol : 1;
	u8 always_leaves : 1;
};

#define CHUNK_SIZE 64
#define MAX_CODE_SIZE 16384 /* as in perf, which leaves out longer ranges */

/* The instructions that were seen to start in a stretch of code. Ranges that overlap share them. */
struct insn_chunk {
	struct {
		const struct map *map;
		u64 number;
	} key;
	struct insn_brief briefs[CHUNK_SIZE];
};

struct explained {
	const struct binary *key;
};

struct script_event {
	bool ready;
	u32 fields;
	struct cached_text name; /* padded, with its colon */
	struct cached_text legend;
};

struct script_thread {
	const struct thread *key;
	struct source_line last_source;
	bool exited;
};

struct script {
	const struct script_options *options;
	struct session *session;
	struct out *out;
	VEC(struct script_event) events;
	HASH(struct script_thread) threads;
	u64 first_time, previous_time;

	/* Of the sample at hand. */
	const struct sample *sample;
	const struct thread *thread;
	const struct space *space;
	u32 fields;
	u32 repeated_fields; /* those that @repeated was formatted for, or 0 */
	struct out repeated;

	HASH(struct memo) memos;
	struct arena memo_arena;
	size_t memo_size;
	struct out scratch; /* where a memo is drafted */

	HASH(struct insn_chunk) chunks;
	HASH(struct explained) explained; /* the binaries that a note has been added for */
	u8 code[MAX_CODE_SIZE];

	struct sources *sources;
	struct insn_printer *printer;
	struct arena arena;
};

static inline void out_copy(struct out *out, struct cached_text text)
{
	out_bytes(out, text.bytes, text.len);
}

/* script-place.c */

/* The pointer lasts until the next call. */
static inline struct memo *script_memo(struct script *script, enum memo_kind kind,
				       const struct map *map, u64 address)
{
	return hash_get(&script->memos, (struct memo_key){ map, address, script->fields, kind });
}

/* Moves the scratch text to where it lasts until script_trim_memos(). */
struct cached_text script_keep_scratch(struct script *script);
/* Between samples: forgets all memos once they take too much memory. */
void script_trim_memos(struct script *script);

void script_print_symbol(struct out *out, const struct location *at, bool with_offset);
void script_print_dso(struct script *script, struct out *out, const struct map *map, u64 address);
/* Nothing, not even @prefix, for an address that is not mapped. */
void script_print_srcline(struct script *script, struct out *out, const char *prefix,
			  const struct location *at);
struct source_line script_source_of(const struct location *at);
/* The text of the line, unless it is the one that this thread showed last. */
void script_print_srccode(struct script *script, struct source_line line);
void script_print_addr(struct script *script);
/* The sample's address, or its call chain. */
void script_print_ip(struct script *script, bool as_call_chain);

/* script-entries.c: brstack, brstacksym and brstackoff */
void script_print_entries(struct script *script);

/* script-code.c */

/* Bytes of the sample's process. They last until the next code_open(). */
struct code_window {
	struct script *script;
	const struct map *map;
	enum insn_arch arch;
	u64 start;
	const u8 *bytes;
	size_t size;
	struct insn_chunk *chunk; /* the last that was used */
};

/* False if there is nothing to decode; a note says why. @map may be NULL. */
bool code_open(struct code_window *code, struct script *script, const struct map *map, u64 start,
	       size_t size);
struct insn_brief code_look_up(struct code_window *code, u64 address);

static inline struct insn_brief code_insn(struct code_window *code, u64 address)
{
	struct insn_brief brief = { 0 };

	if (code->chunk && code->chunk->key.number == address / CHUNK_SIZE)
		brief = code->chunk->briefs[address % CHUNK_SIZE];
	if (!brief.length)
		brief = code_look_up(code, address);
	if (address - code->start + brief.length > code->size)
		brief.length = 0;
	return brief;
}

/* Of an instruction that has a length. */
struct cached_text code_disassembly(const struct code_window *code, u64 address);
/* insn, insnlen and disasm */
void script_print_insn(struct script *script);

/* script-path.c: brstackinsn and its kin */
void script_print_path(struct script *script);

#endif
