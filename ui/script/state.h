/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of one run of script, and the text that it keeps for reuse. */
#ifndef BRPERF_UI_SCRIPT_STATE_H
#define BRPERF_UI_SCRIPT_STATE_H

#include "ui/script/options.h"
#include "ui/script/trace-text.h"
#include "util/insn/insn.h"
#include "util/machine/call-chain.h"
#include "util/machine/session.h"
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
#define BYTES_AT_ONCE 8 /* are formatted, so as many may be read past the code */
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
	struct trace_text traces;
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
	struct call_chain chain;

	HASH(struct memo) memos;
	struct arena memo_arena;
	size_t memo_size;
	struct out scratch; /* where a memo is drafted */

	HASH(struct insn_chunk) chunks;
	HASH(struct explained) explained; /* the binaries that a note has been added for */
	u8 code[MAX_CODE_SIZE + BYTES_AT_ONCE];

	struct sources *sources;
	struct insn_printer *printer;
	struct arena arena;
};

static inline void out_copy(struct out *out, struct cached_text text)
{
	out_bytes(out, text.bytes, text.len);
}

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

#endif
