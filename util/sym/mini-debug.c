// SPDX-License-Identifier: GPL-2.0-or-later
/* MiniDebugInfo: an ELF file with the local function symbols, compressed into a section. */
#include <lzma.h>

#include "util/base/out.h"
#include "util/sym/internal.h"

#define MAX_SIZE ((size_t)256 << 20)
#define STEP 65536

struct elf_file *open_mini_debug_file(const struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".gnu_debugdata");
	lzma_stream stream = { .next_in = elf_section_bytes(file, section) };
	struct out image = { 0 };
	lzma_ret status;

	if (!stream.next_in)
		return NULL;
	stream.avail_in = section->header.sh_size;
	status = lzma_stream_decoder(&stream, MAX_SIZE, 0);
	while (status == LZMA_OK && image.len < MAX_SIZE) {
		stream.next_out = (u8 *)out_reserve(&image, STEP);
		stream.avail_out = STEP;
		status = lzma_code(&stream, LZMA_FINISH);
		image.len = stream.total_out;
	}
	lzma_end(&stream);
	if (status == LZMA_STREAM_END)
		return elf_file_from_memory(file->path, image.buf, image.len);
	out_free(&image);
	return NULL;
}
