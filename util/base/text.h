/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splitting, matching and parsing strings. */
#ifndef BRPERF_BASE_TEXT_H
#define BRPERF_BASE_TEXT_H

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/out.h"
#include "util/base/vec.h"

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *path_basename(const char *path);

/* Decodes one UTF-8 character and gives its length, or 0 if the bytes are not one. */
size_t utf8_decode(const char *text, size_t len, u32 *code_point);

/*
 * Writes text that came from a file or a user. Each control character, and each byte that is not
 * UTF-8, becomes '?', so that no name can steer a terminal or start a line.
 */
void out_text(struct out *out, const char *text);
void out_text_n(struct out *out, const char *text, size_t len);

/* Appends the pieces of @list between any of @separators, without blanks around; none is empty. */
void text_split(struct arena *arena, const char *list, const char *separators, string_vec *pieces);

/* The whole of @text must be the number. Integers are decimal, or hexadecimal after 0x. */
bool parse_u64(const char *text, u64 *value);
/* "7" or "2-5". */
bool parse_u64_range(const char *text, u64 *first, u64 *last);
bool parse_double(const char *text, double *value);

/* Gives -1: "unknown @what 'word'", and then the nearest of @names, or all if they are few. */
int error_unknown_name(struct error *err, const char *what, const char *word,
		       const char *const *names, size_t nr_names);

/* How many of the first bytes are printable ASCII. */
size_t text_plain_span(const char *text, size_t len);

#endif
