/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls that are open at each branch of a path, from those at its start. */
#ifndef BRPERF_SOFT_DECODE_CONTEXTS_H
#define BRPERF_SOFT_DECODE_CONTEXTS_H

#include "util/record/sink.h"
#include "util/soft/decode/path.h"

/* A context is an index of one of these: the innermost open call, and the context that made it. */
struct open_call {
	struct {
		u64 outer, return_address;
	} key;
};

enum { CONTEXT_ROOT, CONTEXT_CUT_ROOT, NR_CONTEXT_ROOTS };

/* Zeroed is empty. */
struct path_contexts {
	HASH(struct open_call) calls; /* none if the start was not known */
	u32_vec after; /* by branch */
};

void path_contexts_follow(struct path_contexts *contexts, const struct path *path,
			  struct callers at_start);
void path_contexts_free(struct path_contexts *contexts);

/* The callers in @context, of which it puts up to MAX_CALLERS in @room. */
struct callers context_callers(const struct open_call *calls, u32 context, u64_vec *room);

#endif
