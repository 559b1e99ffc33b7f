/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Field-by-field decoding, encoding and byte swapping of records. */
#ifndef BRPERF_DATA_CODEC_H
#define BRPERF_DATA_CODEC_H

#include "util/data/layout.h"

/* One description of a record's fields serves to decode it, to encode it and to swap its bytes. */
struct record_codec {
	struct out *out; /* encoding, unless NULL */
	struct cursor in;
	bool swapping; /* the input, in place, while it is decoded */
	enum swap swap;
	read_value_vec *reads; /* NULL: do not keep them */
};

void reverse_bytes(void *data, size_t size);
/* Swaps a word of bit-fields, whose @widths end in 0, with their order. */
u64 swap_bit_fields(u64 word, const u8 *widths, enum swap swap);

static ALWAYS_INLINE void code_scalar(struct record_codec *codec, void *value, size_t size)
{
	void *at = (void *)codec->in.at;

	if (codec->out) {
		out_bytes(codec->out, value, size);
		return;
	}
	cursor_copy(&codec->in, value, size);
	if (unlikely(codec->swapping) && !codec->in.overrun) {
		reverse_bytes(at, size);
		if (codec->swap == SWAP_TO_HOST)
			memcpy(value, at, size);
	}
}

#define code_field(codec, field) code_scalar(codec, &(field), sizeof(field))

/* Gives where the bytes are. Encoding NULL writes zeros. */
static inline const void *code_bytes(struct record_codec *codec, const void *data, u64 size)
{
	if (!codec->out)
		return cursor_take(&codec->in, size);
	if (size > RECORD_MAX_SIZE)
		codec->in.overrun = true;
	else if (data)
		out_bytes(codec->out, data, size);
	else
		out_repeat(codec->out, 0, (long)size);
	return data;
}

void code_sample(struct record_codec *codec, struct sample *sample);
/* The same, for decoding in the host's byte order only, and faster. -1 if it is damaged. */
int decode_sample(const struct perf_event_header *bytes, read_value_vec *reads,
		  struct sample *sample);
/* What ends a side-band record. */
void code_sample_id(struct record_codec *codec, struct sample *sample);

#endif
