// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "util/base/alloc.h"

#define LEVEL 3 /* twice as fast as the default, and a tenth larger */
#define GZIP_WINDOW (MAX_WBITS + 16)
#define STEP (1 << 20)

void gzip_append(struct out *out, const void *data, size_t size)
{
	z_stream stream = { .next_in = data };
	int status;

	if (deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	do {
		size_t left = size - stream.total_in;

		stream.avail_in = MIN(left, STEP);
		stream.next_out = (u8 *)out_reserve(out, STEP);
		stream.avail_out = STEP;
		status = deflate(&stream, left > STEP ? Z_NO_FLUSH : Z_FINISH);
		out->len += STEP - stream.avail_out;
	} while (status == Z_OK);
	deflateEnd(&stream);
}
