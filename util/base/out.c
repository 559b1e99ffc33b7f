// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/out.h"

#include <errno.h>
#include <stdio.h>

#include "util/base/alloc.h"
#include "util/base/file.h"

#define FD_BUFFER_SIZE ((size_t)128 * 1024)
#define TYPICAL_PRINTF_SIZE 128

struct out out_to_fd(int fd)
{
	return (struct out){ .fd = fd, .to_fd = true };
}

int out_flush(struct out *out)
{
	if (out->to_fd) {
		if (!out->errnum && file_write_all(out->fd, out->buf, out->len) < 0)
			out->errnum = errno;
		out->len = 0;
	}
	if (!out->errnum)
		return 0;
	errno = out->errnum;
	return -1;
}

void out_free(struct out *out)
{
	free(out->buf);
	out->buf = NULL;
	out->len = 0;
	out->cap = 0;
}

const char *out_string(struct out *out)
{
	*out_reserve(out, 1) = '\0';
	return out->buf;
}

void out_make_room(struct out *out, size_t size)
{
	size_t needed;

	out_flush(out);
	if (size > SIZE_MAX / 4)
		out_of_memory();
	needed = out->len + size + 1;
	if (needed <= out->cap)
		return;
	out->cap = out->to_fd ? MAX(needed, FD_BUFFER_SIZE) : needed * 2;
	out->buf = xreallocarray(out->buf, out->cap, 1);
}

void out_repeat(struct out *out, char c, long count)
{
	if (count <= 0)
		return;
	memset(out_reserve(out, count), c, count);
	out->len += count;
}

void out_hex(struct out *out, u64 value, int width, char fill)
{
	int digits = (67 - __builtin_clzll(value | 1)) / 4;
	u64 leading = value << (64 - 4 * digits);

	out_repeat(out, fill, width - digits);
	put_hex32(put_hex32(out_reserve(out, 16), leading >> 32), leading);
	out->len += digits;
}

void out_dec(struct out *out, u64 value, int width, char fill)
{
	int digits = 1;
	char *text;

	for (u64 rest = value; rest >= 10; rest /= 10)
		digits++;
	out_repeat(out, fill, width - digits);
	text = out_reserve(out, digits);
	out->len += digits;
	for (; digits; value /= 10)
		text[--digits] = (char)('0' + value % 10);
}

void out_vprintf(struct out *out, const char *fmt, va_list args)
{
	char *text = out_reserve(out, TYPICAL_PRINTF_SIZE);
	size_t room = out->cap - out->len;
	va_list again;
	int len;

	va_copy(again, args);
	len = vsnprintf(text, room, fmt, args);
	if (len > 0 && (size_t)len >= room)
		vsnprintf(out_reserve(out, len), (size_t)len + 1, fmt, again);
	va_end(again);
	out->len += MAX(len, 0);
}

void out_printf(struct out *out, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	out_vprintf(out, fmt, args);
	va_end(args);
}
