/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Branch stacks with their call stacks, for llvm-profgen's context-sensitive mode. */
#ifndef BRPERF_EXPORT_PGO_CONTEXTS_H
#define BRPERF_EXPORT_PGO_CONTEXTS_H

#include "util/profile/profile.h"

struct logged_place {
	struct place key;
};

struct logged_context {
	size_t first; /* in words: the call chain, and then the branches' ends, the newest first */
	u32 nr_frames, nr_branches;
};

/* Zeroed is empty. */
struct context_log {
	HASH(struct logged_place) places;
	u32_vec words; /* indexes into @places */
	VEC(struct logged_context) samples;
};

/* For config.visit_stack, with the log as the context and config.visit_chains. */
void context_log_add(void *context, const struct resolved_stack *stack);
void context_log_free(struct context_log *log);

/* As llvm-profgen --perfscript reads it, with ELF addresses. */
int pgo_write_contexts(const struct context_log *log, struct binary *binary, struct out *out,
		       struct error *err);

#endif
