/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory that is freed all at once. */
#ifndef BRPERF_BASE_ARENA_H
#define BRPERF_BASE_ARENA_H

#include "util/base/alloc.h"

/* Memory that is freed all at once and never moves. Zeroed is empty. */
struct arena {
	struct arena_chunk *chunks;
	char *next;
	size_t left;
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size) ALLOCATES;
void *arena_array(struct arena *arena, size_t nr, size_t size) ALLOCATES;
void *arena_memdup(struct arena *arena, const void *data, size_t size) ALLOCATES;
char *arena_strdup(struct arena *arena, const char *text) ALLOCATES;
char *arena_strndup(struct arena *arena, const char *text, size_t max_len) ALLOCATES;
char *arena_printf(struct arena *arena, const char *fmt, ...) PRINTF_LIKE(2, 3) ALLOCATES;
void arena_free(struct arena *arena);

#endif
