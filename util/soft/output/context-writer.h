/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the calling contexts of one path's branch stacks. */
#ifndef BRPERF_SOFT_OUTPUT_CONTEXT_WRITER_H
#define BRPERF_SOFT_OUTPUT_CONTEXT_WRITER_H

#include "util/data/writer.h"
#include "util/soft/decode/contexts.h"

/* Zeroed is ready. */
struct context_writer {
	const struct open_call *calls; /* NULL if the contexts are not known */
	u32 current; /* after the newest branch of the stack at hand */
	u32 announced;
	u64_vec callers, announced_callers, chain;
};

void context_writer_begin(struct context_writer *contexts, const struct open_call *calls);
/* Gives @sample the call chain from before the @later branches. It lasts until the next call. */
void context_writer_attach(struct context_writer *contexts, const struct branch_entry *later,
			   size_t nr_later, struct sample *sample);
/* For a @sample that has no room for one: writes a hidden one before it, if the context is new. */
void context_writer_announce(struct context_writer *contexts, const struct sample *sample,
			     const struct event *timer, struct writer *writer);
void context_writer_free(struct context_writer *contexts);

#endif
