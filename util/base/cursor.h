/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bounds-checked reader of bytes in either byte order. */
#ifndef BRPERF_BASE_CURSOR_H
#define BRPERF_BASE_CURSOR_H

#include <string.h>

#include "util/base/types.h"

/*
 * Reads untrusted bytes. A read past the end gives zero or NULL and sets @overrun, which stays
 * set: read a whole structure, then check once.
 */
struct cursor {
	const u8 *at;
	size_t left;
	bool swap; /* the bytes are in the other byte order */
	bool overrun;
};

static inline struct cursor cursor_of(const void *data, size_t size, bool swap)
{
	return (struct cursor){ .at = data, .left = size, .swap = swap };
}

static inline const void *cursor_take(struct cursor *cursor, u64 size)
{
	const u8 *taken = cursor->at;

	if (unlikely(size > cursor->left || !taken)) {
		cursor->overrun |= size > 0;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += size;
	cursor->left -= size;
	return taken;
}

static inline const void *cursor_take_array(struct cursor *cursor, u64 nr, size_t size)
{
	u64 total;

	return cursor_take(cursor, __builtin_mul_overflow(nr, size, &total) ? UINT64_MAX : total);
}

/* A cursor over the next @size bytes. */
static inline struct cursor cursor_split(struct cursor *cursor, u64 size)
{
	const void *data = cursor_take(cursor, size);
	struct cursor part = cursor_of(data, data ? size : 0, cursor->swap);

	part.overrun = cursor->overrun;
	return part;
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
	const void *from = cursor_take(cursor, size);

	if (likely(from))
		memcpy(to, from, size);
	else
		memset(to, 0, size);
}

static inline u8 cursor_u8(struct cursor *cursor)
{
	u8 value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

#define DEFINE_CURSOR_READ(bits)                                                      \
	static inline u##bits cursor_u##bits(struct cursor *cursor)                   \
	{                                                                             \
		u##bits value;                                                        \
                                                                                      \
		cursor_copy(cursor, &value, sizeof(value));                           \
		return unlikely(cursor->swap) ? __builtin_bswap##bits(value) : value; \
	}

DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

/* Bits beyond the 64th are dropped. */
static inline u64 cursor_leb128(struct cursor *cursor, bool is_signed)
{
	u64 value = 0, shift = 0;
	u8 byte;

	do {
		byte = cursor_u8(cursor);
		if (shift < 64)
			value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

#define cursor_uleb128(cursor) cursor_leb128(cursor, false)
#define cursor_sleb128(cursor) ((s64)cursor_leb128(cursor, true))

/* A cursor over what lies @offset bytes ahead. */
static inline struct cursor cursor_from(struct cursor cursor, u64 offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

/* A string that ends in a NUL; "" if there is none. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t len = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;

	return cursor_take(cursor, (u64)len + 1) ?: "";
}

#endif
