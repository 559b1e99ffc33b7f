/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a section of the facts needs to describe its layout, once for both directions. */
#ifndef BRPERF_DATA_FACTS_CODEC_H
#define BRPERF_DATA_FACTS_CODEC_H

#include <endian.h>

#include "util/base/cursor.h"
#include "util/data/facts.h"

/* It writes if @out is set, and else reads. The bytes are little-endian on every host. */
struct facts_codec {
	struct out *out;
	struct cursor in;
	struct arena *arena;
};

static inline void code_u64(struct facts_codec *codec, u64 *value)
{
	u64 little = htole64(*value);

	if (codec->out)
		out_bytes(codec->out, &little, sizeof(little));
	else
		*value = cursor_u64(&codec->in);
}

static inline void code_u32(struct facts_codec *codec, u32 *value)
{
	u32 little = htole32(*value);

	if (codec->out)
		out_bytes(codec->out, &little, sizeof(little));
	else
		*value = cursor_u32(&codec->in);
}

/* One that is negative, not a number or too large for a u64 counts as damage. */
static inline void code_double(struct facts_codec *codec, double *value)
{
	u64 bits;

	memcpy(&bits, value, sizeof(bits));
	code_u64(codec, &bits);
	if (codec->out)
		return;
	memcpy(value, &bits, sizeof(bits));
	if (!(*value >= 0 && *value < 0x1p63))
		codec->in.overrun = true;
}

/* In 1 to 10 bytes, seven bits each. */
void code_uleb128(struct facts_codec *codec, u64 *value);
/* What is read lives as long as the facts, and gets a NUL after it. */
void code_blob(struct facts_codec *codec, const u8 **bytes, u32 *size);
void code_string(struct facts_codec *codec, const char **text);

/* A count that the bytes do not back ends at the overrun, so it cannot make us allocate. */
#define code_table(codec, table, code_row)                                                \
	({                                                                                \
		u64 nr_ = (table)->nr;                                                    \
		code_u64(codec, &nr_);                                                    \
		for (u64 i_ = 0; i_ < nr_ && !(codec)->in.overrun; i_++)                  \
			code_row(codec, (codec)->out ? &(table)->v[i_] : vec_add(table)); \
	})

#define FACTS_TAG_SIZE 4

/*
 * To add a section: give it fields in struct facts, define it in a file of its own, declare it
 * below, list it in facts-format.c and describe it in Documentation/file-format.md.
 *
 * A reader skips unknown sections, and the bytes of a known one beyond those that it expects.
 */
struct facts_section {
	const char *tag;
	/* Must not change the facts when it writes. */
	void (*code)(struct facts_codec *codec, struct facts *facts);
	/* The rest may be NULL. */
	bool (*is_empty)(const struct facts *facts); /* then it is not written */
	bool (*is_consistent)(const struct facts *facts); /* asked once all sections are read */
	void (*free)(struct facts *facts);
};

extern const struct facts_section facts_run_section;
extern const struct facts_section facts_objects_section;
extern const struct facts_section facts_blocks_section;
extern const struct facts_section facts_edges_section;
extern const struct facts_section facts_code_section;
extern const struct facts_section facts_time_section;
extern const struct facts_section facts_region_section;
extern const struct facts_section facts_errors_section;
extern const struct facts_section facts_waits_section;
extern const struct facts_section facts_files_section;
extern const struct facts_section facts_jits_section;
extern const struct facts_section facts_repeats_section;

#endif
