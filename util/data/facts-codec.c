// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/facts-codec.h"

#include <endian.h>

void code_u64(struct facts_codec *codec, u64 *value)
{
	u64 little = htole64(*value);

	if (codec->out)
		out_bytes(codec->out, &little, sizeof(little));
	else
		*value = cursor_u64(&codec->in);
}

void code_u32(struct facts_codec *codec, u32 *value)
{
	u32 little = htole32(*value);

	if (codec->out)
		out_bytes(codec->out, &little, sizeof(little));
	else
		*value = cursor_u32(&codec->in);
}

void code_double(struct facts_codec *codec, double *value)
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

void code_blob(struct facts_codec *codec, const u8 **bytes, u32 *size)
{
	const void *stored;

	code_u32(codec, size);
	if (codec->out) {
		out_bytes(codec->out, *bytes, *size);
		return;
	}
	stored = cursor_take(&codec->in, *size);
	if (!stored)
		*size = 0;
	*bytes = memcpy(arena_alloc(codec->arena, (size_t)*size + 1), stored ?: "", *size);
}

void code_string(struct facts_codec *codec, const char **text)
{
	u32 len = codec->out ? strlen(*text) : 0;

	code_blob(codec, (const u8 **)text, &len);
}

void code_uleb128(struct facts_codec *codec, u64 *value)
{
	if (codec->out) {
		u64 rest = *value;

		for (; rest >= 0x80; rest >>= 7)
			out_char(codec->out, (char)(rest | 0x80));
		out_char(codec->out, (char)rest);
		return;
	}
	*value = 0;
	for (unsigned int shift = 0; shift < 64; shift += 7) {
		u8 byte = cursor_u8(&codec->in);

		*value |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return;
	}
	codec->in.overrun = true;
}
