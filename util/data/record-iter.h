/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts one file or stream into raw records. */
#ifndef BRPERF_DATA_RECORD_ITER_H
#define BRPERF_DATA_RECORD_ITER_H

#include "util/base/file.h"
#include "util/data/byte-window.h"
#include "util/data/layout.h"

/* The records of one file or stream in the order of writing, with compressed ones unpacked. */
struct record_iter {
	struct byte_window window;
	struct byte_window unpacked;
	struct file_map map; /* ours to unmap, if any */
	bool swapped;
	bool unpacking, ended;
	u64 wrapper_offset;
	bool size_known;
	u64 missing; /* bytes that the header promised beyond the end of the file */
	u64 sure_until; /* a fault from this offset on is where a recorder was killed */
	u64 last_time;
	struct out spare; /* the record before a payload, and that of the tracing data */
};

struct raw_record {
	struct perf_event_header header; /* in the host's order */
	const u8 *bytes; /* in the file's order, perhaps not aligned */
	bool lasting; /* else the bytes are gone with the next record */
	bool was_compressed;
	u64 offset;
	const u8 *payload; /* what follows a TRACING_DATA record */
	size_t payload_size;
};

/*
 * Each record's size leads to the next, which is a chain of cache misses. But most sizes repeat, so
 * guess where a later record starts, and ask for its fixed fields.
 */
static inline void prefetch_record(const u8 *at, size_t left, size_t size)
{
	size_t ahead = 16 * size;

	for (size_t line = 0; line <= 128 && ahead + line < left; line += 64)
		__builtin_prefetch(at + ahead + line);
}

/* 1, or 0 at the end, or -1 with a text that goes after the file's name. */
int record_iter_next(struct record_iter *iter, struct raw_record *record, struct error *err);
void record_iter_free(struct record_iter *iter);

#endif
