// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/byte-window.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/alloc.h"
#include "util/base/out.h"
#include "util/data/limits.h"

#define BUFFER_SIZE (192 * 1024)

struct byte_window byte_window_of_memory(const u8 *data, size_t size, u64 offset)
{
	return (struct byte_window){ .at = data, .left = size, .offset = offset, .fd = -1 };
}

struct byte_window byte_window_of_fd(int fd)
{
	u8 *buffer = xmalloc(BUFFER_SIZE);

	return (struct byte_window){ .at = buffer, .buffer = buffer, .fd = fd };
}

struct byte_window byte_window_of_zstd(void)
{
	struct byte_window window = byte_window_of_fd(-1);

	window.zstd = ZSTD_createDCtx();
	if (!window.zstd)
		out_of_memory();
	return window;
}

void byte_window_free(struct byte_window *window)
{
	ZSTD_freeDCtx(window->zstd);
	free(window->buffer);
	*window = (struct byte_window){ .fd = -1 };
}

void byte_window_feed(struct byte_window *window, const void *packed, size_t size)
{
	window->packed = packed;
	window->packed_left = size;
	window->packed_total += size;
}

static ssize_t read_more(struct byte_window *window, u8 *to, size_t room, struct error *err)
{
	for (;;) {
		ssize_t got = read(window->fd, to, room);

		if (got >= 0)
			return got;
		if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = window->fd, .events = POLLIN }, 1, -1);
		else if (errno != EINTR)
			return error_errno(err, "reading failed");
	}
}

static ssize_t unpack_more(struct byte_window *window, u8 *to, size_t room, struct error *err)
{
	ZSTD_outBuffer out = { to, room, 0 };

	if (window->offset > EXPANSION_ALLOWANCE + window->packed_total * MAX_EXPANSION)
		return error_set(err, "compressed data grows more than %d times", MAX_EXPANSION);
	/* With nothing left to feed it, zstd may still hold output back; so ask at least once. */
	do {
		ZSTD_inBuffer in = { window->packed, window->packed_left, 0 };
		size_t ret = ZSTD_decompressStream(window->zstd, &out, &in);

		if (ZSTD_isError(ret))
			return error_set(err, "zstd says \"%s\"", ZSTD_getErrorName(ret));
		window->packed += in.pos;
		window->packed_left -= in.pos;
	} while (!out.pos && window->packed_left);
	return (ssize_t)out.pos;
}

int byte_window_fill(struct byte_window *window, size_t size, struct error *err)
{
	if (!window->buffer)
		return 0;
	memmove(window->buffer, window->at, window->left);
	window->at = window->buffer;
	while (window->left < size) {
		ssize_t got = (window->zstd ? unpack_more : read_more)(
			window, window->buffer + window->left, BUFFER_SIZE - window->left, err);

		if (got <= 0)
			return (int)got;
		window->left += got;
	}
	return 1;
}

int byte_window_skip(struct byte_window *window, u64 size, struct out *keep, struct error *err)
{
	while (size) {
		int ret = byte_window_need(window, 1, err);
		size_t step = MIN(size, window->left);

		if (ret <= 0)
			return ret;
		if (keep)
			out_bytes(keep, window->at, step);
		byte_window_advance(window, step);
		size -= step;
	}
	return 1;
}
