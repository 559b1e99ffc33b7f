/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader and the writer agree on; nothing outside util/data needs it. */
#ifndef BRPERF_DATA_LAYOUT_H
#define BRPERF_DATA_LAYOUT_H

#include "util/base/cursor.h"
#include "util/data/record.h"

#define FILE_MAGIC 0x32454c4946524550 /* "PERFILE2", from a little-endian host */
#define FILE_HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define NAME_ALIGN 64
#define COMPRESSION_ZSTD 1
#define ANONYMOUS_GROUP "{anon_group}"

/*
 * A piece of a feature, in a HEADER_EVENT_TYPE record, the one type that every perf ignores: the
 * magic, then the feature's bit, its size, and the piece's offset and length as u32, then the
 * bytes.
 */
#define PIECE_MAGIC 0x3146465245505242 /* "BRPERFF1" */
#define PIECE_HEADER_SIZE 32

/* A hidden sample, in a record of the same type: the magic, and then a whole SAMPLE record. */
#define HIDDEN_MAGIC 0x3153465245505242 /* "BRPERFS1" */
#define HIDDEN_HEADER_SIZE 16

enum swap { SWAP_TO_HOST, SWAP_FROM_HOST };

/* In place. The body of a tool's record stays as it is. */
void record_swap(struct perf_event_header *bytes, const struct header *header, enum swap swap);
void attr_swap(struct perf_event_attr *attr, enum swap swap);
/* An attribute of @size bytes, which may be shorter or longer than ours. */
void attr_read(struct perf_event_attr *attr, struct cursor *in, u64 size);
u32 attr_smallest_size(const struct perf_event_attr *attr);

static inline struct perf_event_header cursor_record_header(struct cursor *in)
{
	struct perf_event_header header;

	header.type = cursor_u32(in);
	header.misc = cursor_u16(in);
	header.size = cursor_u16(in);
	return header;
}

/* Keeps the bytes, which must outlive @header, and decodes them. Gives -1 if they are damaged. */
int feature_read(struct header *header, unsigned int bit, const void *data, size_t size);
/* What follows the record header of a build-id entry. */
void build_id_read(struct header *header, u16 misc, struct cursor *in);

/* Output in either byte order. */
struct emitter {
	struct out *out;
	bool swap;
};

void emit_u32(struct emitter *to, u32 value);
void emit_u64(struct emitter *to, u64 value);
void emit_string(struct emitter *to, const char *text);
void emit_record_header(struct emitter *to, u32 type, u16 misc, u16 size);
void emit_attr(struct emitter *to, const struct event *event, u32 size);
void emit_build_id(struct emitter *to, u32 type, const struct recorded_build_id *id);
/* False, and nothing emitted, if @header lacks it. */
bool emit_feature(struct emitter *to, const struct header *header, unsigned int bit);
/* The size that all of a file's attributes share. */
u32 header_attr_size(const struct header *header);

/* The name that perf would give it; in @arena. */
const char *event_default_name(const struct perf_event_attr *attr, struct arena *arena);

#endif
