/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads, decodes and lists the instructions of a profile's binaries. */
#ifndef BRPERF_PROFILE_CODE_READER_H
#define BRPERF_PROFILE_CODE_READER_H

#include "util/insn/effects.h"
#include "util/profile/profile.h"

/* The instructions of one binary, from its file or from the recording. */
struct code_reader {
	const struct profile *profile;
	struct binary *binary;
	enum insn_arch arch;
};

/* The architecture is the file's, or for code without one the recording's. */
struct code_reader code_reader_of(const struct profile *profile, const struct profile_event *event,
				  struct binary *binary);
/* False if the code is not at hand, or is no instruction. */
bool code_decode(const struct code_reader *code, u64 address, struct insn *insn);
bool code_effects(const struct code_reader *code, u64 address, struct insn_effects *effects);
/* Of the instructions from @start to @end inclusive; 0 unless one leads to the other. */
u32 code_nr_instructions(const struct code_reader *code, u64 start, u64 end);
/* Of an instruction without the addresses in it, so that it survives a rebuild. */
u64 code_insn_hash(const struct code_reader *code, u64 address, const struct insn *insn);
/* Appends those of a symbol's instructions but its padding, and at most of its first 64 KiB. */
void code_symbol_hashes(const struct code_reader *code, const struct symbol *symbol,
			u64_vec *hashes);
/* Appends the instructions from @start to @end as lines of "address: mnemonic operands" that are
 * safe for a terminal. */
void code_list(const struct code_reader *code, struct insn_printer *printer, u64 start, u64 end,
	       struct out *text);
/* What made a taken branch: by its code, or else its recorded type. INSN_PLAIN if neither tells. */
enum insn_kind code_edge_kind(const struct code_reader *code, const struct edge *edge);

#endif
