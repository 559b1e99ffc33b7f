// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/facts-codec.h"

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
