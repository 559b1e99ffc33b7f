/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds and reads the perf-PID.map in which a JIT compiler lists its functions. */
#ifndef BRPERF_SYM_JIT_MAP_H
#define BRPERF_SYM_JIT_MAP_H

#include "util/base/out.h"
#include "util/sym/symtab.h"

#define JIT_PAGE_BITS 12

/* The id that a running process has for itself, which differs in a container; else @pid. */
u32 jit_map_own_pid(u32 pid);

/* Adds a draft for each line of "START SIZE NAME", the numbers in hex. */
void jit_map_add_drafts(struct symtab *symtab, const char *text, size_t size);
/* Writes the lines whose code touches one of @pages. */
void jit_map_thin(const char *text, size_t size, const u64_vec *pages, struct out *out);

/* @pages are addresses shifted by JIT_PAGE_BITS, in rising order. */
static inline bool jit_pages_touch(const u64_vec *pages, u64 start, u64 size)
{
	size_t at = vec_bisect(pages, page, *page < start >> JIT_PAGE_BITS);

	return size && at < pages->nr && pages->v[at] <= (start + size - 1) >> JIT_PAGE_BITS;
}

#endif
