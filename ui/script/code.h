/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorded code: reading it, decoding each instruction once, and disassembly. */
#ifndef BRPERF_UI_SCRIPT_CODE_H
#define BRPERF_UI_SCRIPT_CODE_H

#include "ui/script/state.h"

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

#endif
