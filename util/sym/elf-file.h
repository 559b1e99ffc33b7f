/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An opened ELF file, with its segments and sections. */
#ifndef BRPERF_SYM_ELF_FILE_H
#define BRPERF_SYM_ELF_FILE_H

#include <gelf.h>

#include "util/base/cursor.h"
#include "util/base/vec.h"
#include "util/sym/build-id.h"

struct elf_section {
	const char *name;
	Elf_Scn *scn;
	GElf_Shdr header;
	void *inflated; /* once that is asked for */
	size_t inflated_size;
};

/* Bytes of the file that get loaded. */
struct elf_segment {
	u64 address, offset, size;
	bool is_code;
};

struct elf_file {
	char *path;
	Elf *elf;
	GElf_Ehdr header;
	const u8 *image;
	size_t size;
	void *copy; /* the image, where it came from memory */
	u64 modified; /* nanoseconds since 1970; 0 for an image from memory */
	struct build_id build_id;
	/* By index. Those of a kernel module have the addresses that it is loaded at, less its
	 * start. */
	VEC(struct elf_section) sections;
	VEC(struct elf_segment) segments;
	bool has_code; /* a separate debug file has none */
	u64 code_start, code_end; /* around the executable sections, which a debug file lists too */
	u64 eh_frame_index; /* the address of .eh_frame_hdr, or 0 */
};

struct elf_file *elf_file_open(const char *path, struct error *err);
/* Takes over @image, which is from malloc(). NULL if it is no ELF file. */
struct elf_file *elf_file_from_memory(const char *name, void *image, size_t size);
void elf_file_close(struct elf_file *file);

/* The first with this name or type that has contents, or NULL. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type);
/* As they are in the file; NULL if they are not all there. */
const u8 *elf_section_bytes(const struct elf_file *file, const struct elf_section *section);
/* Inflated if it is compressed, and so for one thread at a time. Empty if it cannot be read. */
struct cursor elf_section_inflated(const struct elf_file *file, const struct elf_section *section);
/* The same for the section @name, ".debug_line", which may be there as ".zdebug_line". */
struct cursor elf_debug_section(const struct elf_file *file, const char *name);

/* Debug information keeps the code that the linker discarded, at 0, 1, -1 or near them. */
static inline bool elf_may_be_code(const struct elf_file *file, u64 address)
{
	return address > 1 && address >= file->code_start && address < file->code_end;
}

/* Reads in the file's byte order. */
struct cursor elf_cursor(const struct elf_file *file, const void *data, size_t size);
/* As wide as an address. */
u64 elf_read_word(const struct elf_file *file, struct cursor *in);
/* From @address to the end of its segment; empty if the file loads nothing there. */
struct cursor elf_bytes_at_address(const struct elf_file *file, u64 address);

const struct elf_segment *elf_segment_at_address(const struct elf_file *file, u64 address);
const struct elf_segment *elf_segment_at_offset(const struct elf_file *file, u64 offset);

/* See content_id_of_file(). */
struct build_id elf_content_id(const struct elf_file *file);
bool elf_notes_build_id(const void *notes, size_t size, bool swap, struct build_id *id);
/* The vDSO of this process, or NULL. */
struct elf_file *elf_file_of_running_vdso(void);

#endif
