/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation that does not fail. */
#ifndef BRPERF_BASE_ALLOC_H
#define BRPERF_BASE_ALLOC_H

#include <stdlib.h>

#include "util/base/types.h"

/*
 * Allocation does not fail: it ends in out_of_memory(), which aborts unless the program defines
 * its own. A size that comes from a file must therefore be checked against a limit first.
 */
_Noreturn void out_of_memory(void);

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

void *xmalloc(size_t size) ALLOCATES;
void *xcalloc(size_t nr, size_t size) ALLOCATES;
void *xreallocarray(void *old, size_t nr, size_t size) ALLOCATES;
void *xmemdup(const void *data, size_t size) ALLOCATES;
char *xstrdup(const char *text) ALLOCATES;
char *xstrndup(const char *text, size_t len) ALLOCATES;
char *xasprintf(const char *fmt, ...) PRINTF_LIKE(1, 2) ALLOCATES;

/* From now on a large block that is freed goes back to the system. */
void alloc_return_large_blocks(void);
/* For when tables have stopped growing. Short-lived arrays then cost no page faults. */
void alloc_reuse_large_blocks(void);

#endif
