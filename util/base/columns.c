// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/columns.h"

#include "util/base/text.h"

static size_t character_columns(u32 c)
{
	if ((c >= 0x300 && c <= 0x36f) || (c >= 0x200b && c <= 0x200f))
		return 0;
	/* Hangul, CJK, full-width forms and emoji; wcwidth() would depend on the locale. */
	if ((c >= 0x1100 && c <= 0x115f) || (c >= 0x2e80 && c <= 0xa4cf) ||
	    (c >= 0xac00 && c <= 0xd7a3) || (c >= 0xf900 && c <= 0xfaff) ||
	    (c >= 0xff00 && c <= 0xff60) || (c >= 0x1f300 && c <= 0x1faff) ||
	    (c >= 0x20000 && c <= 0x3fffd))
		return 2;
	return 1;
}

size_t text_columns(const char *text, size_t len)
{
	size_t columns = text_plain_span(text, len);

	for (size_t at = columns; at < len;) {
		u32 c;
		size_t size = (u8)text[at] < 0x80 ? 0 : utf8_decode(text + at, len - at, &c);

		columns += size ? character_columns(c) : 1;
		at += MAX(size, 1);
	}
	return columns;
}
