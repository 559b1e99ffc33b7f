/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function's instructions and source lines, with their figures. */
#ifndef BRPERF_PROFILE_ANNOTATION_H
#define BRPERF_PROFILE_ANNOTATION_H

#include "util/profile/annotator.h"
#include "util/profile/blocks.h"

#define NO_LINE SIZE_MAX

struct event_hits {
	u64 samples, period;
};

/* The ranges that end at one branch. */
struct annotated_branch {
	struct block block;
	size_t first_line; /* of the longest */
	double ipc; /* of the longest that was timed, as in perf; 0 if none was */
};

enum line_kind {
	LINE_INSTRUCTION,
	LINE_SOURCE,
	LINE_GAP, /* bytes that are no instructions, or that the recording lacks */
};

/* All text is untrusted. */
struct annotation_line {
	enum line_kind kind;
	u64 address; /* of a source line, that of the instruction below it */
	struct source_line source;
	struct source_line own; /* of inlined code, the line that calls it; else the same */
	const char *text; /* the mnemonic; the source, unindented; or what the gap is */

	/* The rest is for instructions. */
	struct insn insn;
	u8 bytes[INSN_MAX_LENGTH];
	const char *operands; /* without a direct target */
	const char *name; /* of the target or reference: "main", "table+0x8"; or NULL */
	size_t target_line; /* of a jump within the function, or NO_LINE */
	u32 jump_sources;
	bool covered; /* by a timed range */
	double cycles; /* its even share of the ranges that cover it */
	struct event_hits *hits; /* as annotator_sampled(); NULL if there are none */
	const struct annotated_branch *branch; /* or NULL */
};

/* A function's code, with its source and what the profile knows of each instruction. */
struct annotation {
	struct annotator *annotator;
	struct function function;
	enum insn_arch arch;
	VEC(struct annotation_line) lines;
	u32_vec instructions; /* their lines */
	const char *missing_source; /* the first file that was not found */

	struct event_hits *hits; /* of the whole function */
	struct pass_stats total;
	double average_ipc, ipc_coverage; /* the latter in percent */
	struct arena arena;
};

/* NULL, with the way out in @err, if the recorded code is not at hand. */
struct annotation *annotation_new(struct annotator *annotator, const struct function *function,
				  bool with_source, struct error *err);
void annotation_free(struct annotation *annotation);

/* The line of the instruction that holds @address, or NO_LINE. */
size_t annotation_line_at(const struct annotation *annotation, u64 address);
/* The line of the nearest branch that ends a range through @line, or NO_LINE. */
size_t annotation_block_at(const struct annotation *annotation, size_t line);
static inline bool annotation_line_is_inlined(const struct annotation_line *line)
{
	return line->own.file != line->source.file || line->own.line != line->source.line;
}

/* What ranks lines: the cycles of the block that ends there, or without cycles the period. */
double annotation_heat(const struct annotation *annotation, const struct annotation_line *line);

/* The two halves of annotation_new(). */
int annotation_disassemble(struct annotation *annotation, struct error *err);
void annotation_add_source(struct annotation *annotation);

#endif
