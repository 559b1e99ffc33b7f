// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/record-iter.h"

#include <stdio.h>

#include "util/data/limits.h"

enum { PARTIAL = 2 };

/* As byte_window_need(), but PARTIAL where only a part of a record is there. */
static int take_record(struct byte_window *window, bool swapped, struct raw_record *record,
		       struct error *err)
{
	int ret = byte_window_need(window, sizeof(record->header), err);

	if (ret > 0) {
		struct cursor in = cursor_of(window->at, sizeof(record->header), swapped);

		*record = (struct raw_record){ .header = cursor_record_header(&in) };
		if (record->header.size < sizeof(record->header))
			return error_set(err, "a record has a size of %u", record->header.size);
		ret = byte_window_need(window, record->header.size, err);
	}
	if (ret <= 0)
		return !ret && window->left ? PARTIAL : ret;
	record->bytes = window->at;
	record->offset = window->offset;
	record->lasting = !window->buffer;
	byte_window_advance(window, record->header.size);
	prefetch_record(window->at, window->left, record->header.size);
	return 1;
}

static struct cursor body_of(const struct record_iter *iter, const struct raw_record *record)
{
	return cursor_of(record->bytes + sizeof(record->header),
			 record->header.size - sizeof(record->header), iter->swapped);
}

static int start_unpacking(struct record_iter *iter, const struct raw_record *record,
			   struct error *err)
{
	struct cursor in = body_of(iter, record);

	if (record->header.type == PERF_RECORD_COMPRESSED2)
		in = cursor_split(&in, cursor_u64(&in));
	if (in.overrun)
		return error_set(err, "compressed data is longer than its record");
	if (!iter->unpacked.zstd)
		iter->unpacked = byte_window_of_zstd();
	byte_window_feed(&iter->unpacked, in.at, in.left);
	iter->unpacking = true;
	iter->wrapper_offset = record->offset;
	return 1;
}

/* Two types are followed by data that their size does not count. */
static int take_payload(struct record_iter *iter, struct raw_record *record, struct error *err)
{
	bool wanted = record->header.type == PERF_RECORD_HEADER_TRACING_DATA;
	struct cursor in = body_of(iter, record);
	u64 size = wanted ? cursor_u32(&in) : cursor_u64(&in);
	struct out *spare = &iter->spare;
	int ret;

	if (wanted && size > MAX_FEATURE_SIZE)
		return error_set(err, "the tracing data is larger than the limit");
	spare->len = 0;
	out_bytes(spare, record->bytes, record->header.size);
	ret = byte_window_skip(&iter->window, size, wanted ? spare : NULL, err);
	record->bytes = (const u8 *)spare->buf;
	record->lasting = false;
	record->payload = record->bytes + record->header.size;
	record->payload_size = spare->len - record->header.size;
	return ret ?: PARTIAL;
}

static int take_outer(struct record_iter *iter, struct raw_record *record, struct error *err)
{
	int ret = take_record(&iter->window, iter->swapped, record, err);

	if (ret != 1)
		return ret;
	switch (record->header.type) {
	case PERF_RECORD_COMPRESSED:
	case PERF_RECORD_COMPRESSED2:
		return start_unpacking(iter, record, err);
	case PERF_RECORD_AUXTRACE:
	case PERF_RECORD_HEADER_TRACING_DATA:
		return take_payload(iter, record, err);
	default:
		return 1;
	}
}

static int explain_end(struct record_iter *iter, int ret, u64 offset, struct error *err)
{
	char cause[sizeof(err->text)];

	if (offset >= iter->sure_until && !iter->missing)
		return 0;
	if (ret >= 0 && (iter->missing || !iter->size_known || iter->unpacked.left))
		return error_set(
			err,
			"is cut short at byte %" PRIu64
			", and only what precedes the cut was read; copy or record it again",
			iter->window.offset + iter->window.left);
	snprintf(cause, sizeof(cause), "%s",
		 ret < 0 ? err->text : "a record runs past the end of the data");
	return error_set(err,
			 "is damaged at byte %" PRIu64
			 " (%s), and only what precedes that was read; copy or record it again",
			 offset, cause);
}

int record_iter_next(struct record_iter *iter, struct raw_record *record, struct error *err)
{
	u64 offset = iter->window.offset;
	int ret;

	if (iter->unpacking) {
		ret = take_record(&iter->unpacked, iter->swapped, record, err);
		if (ret < 0)
			return explain_end(iter, ret, iter->wrapper_offset, err);
		if (ret == 1) {
			record->offset = iter->wrapper_offset;
			record->was_compressed = true;
			return 1;
		}
		iter->unpacking = false;
	}
	ret = take_outer(iter, record, err);
	if (likely(ret == 1))
		return 1;
	if (!ret && !iter->missing && !iter->unpacked.left)
		return 0;
	return explain_end(iter, ret, offset, err);
}

void record_iter_free(struct record_iter *iter)
{
	byte_window_free(&iter->window);
	byte_window_free(&iter->unpacked);
	file_unmap(&iter->map);
	out_free(&iter->spare);
}
