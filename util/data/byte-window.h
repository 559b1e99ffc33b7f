/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Buffered bytes from memory, a pipe or zstd, for record-iter.h. */
#ifndef BRPERF_DATA_BYTE_WINDOW_H
#define BRPERF_DATA_BYTE_WINDOW_H

#include "util/base/error.h"

/* A window on a sequence of bytes: memory, a pipe, or what zstd makes of the pieces it is fed. */
struct byte_window {
	const u8 *at;
	size_t left;
	u64 offset; /* of @at */
	u8 *buffer; /* NULL for memory, whose bytes stay where they are */
	int fd;
	struct ZSTD_DCtx_s *zstd;
	const u8 *packed;
	size_t packed_left;
	u64 packed_total;
};

struct byte_window byte_window_of_memory(const u8 *data, size_t size, u64 offset);
struct byte_window byte_window_of_fd(int fd);
struct byte_window byte_window_of_zstd(void);
void byte_window_free(struct byte_window *window);

/* The piece must stay in place until byte_window_need() gives 0. */
void byte_window_feed(struct byte_window *window, const void *packed, size_t size);

int byte_window_fill(struct byte_window *window, size_t size, struct error *err);

/* 1 if @size bytes, at most a record's worth, are now at window->at; 0 if fewer are; or -1. */
static inline int byte_window_need(struct byte_window *window, size_t size, struct error *err)
{
	return likely(window->left >= size) ? 1 : byte_window_fill(window, size, err);
}

static inline void byte_window_advance(struct byte_window *window, size_t size)
{
	window->at += size;
	window->left -= size;
	window->offset += size;
}

struct out;
/* Steps over @size bytes, and appends them to @keep unless it is NULL. Gives 1, 0 or -1 too. */
int byte_window_skip(struct byte_window *window, u64 size, struct out *keep, struct error *err);

#endif
