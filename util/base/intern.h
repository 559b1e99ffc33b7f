/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Interned strings. */
#ifndef BRPERF_BASE_INTERN_H
#define BRPERF_BASE_INTERN_H

#include "util/base/arena.h"
#include "util/base/hash.h"

struct interned {
	u64 key;
	const char *text;
};

/* One copy of each string, so that pointers compare and hash as the strings would. */
struct strings {
	HASH(struct interned) table;
	struct arena arena;
};

/* The string ends at its NUL or after @max_len bytes. */
const char *strings_intern_n(struct strings *strings, const char *text, size_t max_len) ALLOCATES;
const char *strings_intern(struct strings *strings, const char *text) ALLOCATES;
void strings_free(struct strings *strings);

#endif
