/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Buffered output, with fast formatting of numbers and safe printing of text. */
#ifndef BRPERF_BASE_OUT_H
#define BRPERF_BASE_OUT_H

#include <endian.h>
#include <stdarg.h>
#include <string.h>

#include "util/base/types.h"

/*
 * Buffered output to a file descriptor, or to growing memory. Zeroed is an empty memory buffer.
 * After a write error the rest is dropped and @errnum tells why, so check once, at out_flush().
 */
struct out {
	char *buf;
	size_t len, cap;
	int fd;
	bool to_fd;
	int errnum;
};

struct out out_to_fd(int fd);
/* Gives -1, with errno set, if this or any earlier write failed. */
int out_flush(struct out *out);
/* Does not flush, nor close the descriptor. */
void out_free(struct out *out);
/* What a memory buffer holds, as a string that lives until the next call on @out. */
const char *out_string(struct out *out);

void out_make_room(struct out *out, size_t size);

/* Room for @size bytes at the end; the caller adds what it used to out->len. */
static inline char *out_reserve(struct out *out, size_t size)
{
	if (unlikely(out->cap - out->len <= size))
		out_make_room(out, size);
	return out->buf + out->len;
}

static inline void out_bytes(struct out *out, const void *data, size_t size)
{
	if (size)
		memcpy(out_reserve(out, size), data, size);
	out->len += size;
}

static inline void out_str(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

static inline void out_char(struct out *out, char c)
{
	*out_reserve(out, 1) = c;
	out->len++;
}

/* Eight hex digits, all at once. Gives their end. */
static inline char *put_hex32(char *to, u32 value)
{
	u64 digits = value, letters;

	digits = (digits | digits << 16) & 0x0000ffff0000ffff;
	digits = (digits | digits << 8) & 0x00ff00ff00ff00ff;
	digits = (digits | digits << 4) & 0x0f0f0f0f0f0f0f0f;
	letters = (digits + 0x0606060606060606) >> 4 & 0x0101010101010101;
	digits = htobe64(digits + 0x3030303030303030 + letters * ('a' - '9' - 1));
	memcpy(to, &digits, sizeof(digits));
	return to + sizeof(digits);
}

/* Nothing if @count is negative. */
void out_repeat(struct out *out, char c, long count);
/* Right-aligned in @width columns with @fill, and much faster than out_printf(). */
void out_hex(struct out *out, u64 value, int width, char fill);
void out_dec(struct out *out, u64 value, int width, char fill);
void out_printf(struct out *out, const char *fmt, ...) PRINTF_LIKE(2, 3);
void out_vprintf(struct out *out, const char *fmt, va_list args) PRINTF_LIKE(2, 0);

#endif
