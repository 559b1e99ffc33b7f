// SPDX-License-Identifier: GPL-2.0-or-later
/* libelf could do this, but takes three times as long, and not every build of it knows zstd. */
#include "util/sym/elf-inflate.h"

#include <endian.h>
#include <libdeflate.h>
#include <zstd.h>

#include "util/base/text.h"

#define COMPRESS_ZSTD 2 /* which older headers lack */
#define MOST_EXPANSION 1032 /* deflate's limit */

struct gnu_header {
	char magic[4];
	u64 big_endian_size;
} __attribute__((packed));

bool elf_section_is_compressed(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED || starts_with(section->name, ".zdebug");
}

/* Gives the size of the header, or 0. */
static size_t read_header(const struct elf_file *file, const struct elf_section *section,
			  const u8 *bytes, GElf_Chdr *header)
{
	struct gnu_header gnu;

	if (section->header.sh_flags & SHF_COMPRESSED)
		return gelf_getchdr(section->scn, header) ?
			       gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT) :
			       0;
	if (section->header.sh_size < sizeof(gnu))
		return 0;
	memcpy(&gnu, bytes, sizeof(gnu));
	*header = (GElf_Chdr){ .ch_type = ELFCOMPRESS_ZLIB,
			       .ch_size = be64toh(gnu.big_endian_size) };
	return memcmp(gnu.magic, "ZLIB", sizeof(gnu.magic)) ? 0 : sizeof(gnu);
}

static bool decompress(void *to, const GElf_Chdr *header, const u8 *from, size_t size)
{
	struct libdeflate_decompressor *decompressor;
	bool is_whole;

	if (header->ch_type == COMPRESS_ZSTD)
		return ZSTD_decompress(to, header->ch_size, from, size) == header->ch_size;
	decompressor = libdeflate_alloc_decompressor();
	is_whole = decompressor && header->ch_type == ELFCOMPRESS_ZLIB &&
		   !libdeflate_zlib_decompress(decompressor, from, size, to, header->ch_size, NULL);
	libdeflate_free_decompressor(decompressor);
	return is_whole;
}

void *elf_inflate(const struct elf_file *file, const struct elf_section *section, size_t *size)
{
	const u8 *bytes = elf_section_bytes(file, section);
	GElf_Chdr header = { 0 };
	size_t skip = bytes ? read_header(file, section, bytes, &header) : 0;
	void *inflated;

	if (!skip || skip > section->header.sh_size ||
	    header.ch_size / MOST_EXPANSION > section->header.sh_size)
		return NULL;
	inflated = malloc(header.ch_size ?: 1);
	if (!inflated ||
	    !decompress(inflated, &header, bytes + skip, section->header.sh_size - skip)) {
		free(inflated);
		return NULL;
	}
	*size = header.ch_size;
	return inflated;
}
