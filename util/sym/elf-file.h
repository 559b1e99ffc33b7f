/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An opened ELF file, with its segments and sections. */
#ifndef BRPERF_SYM_ELF_FILE_H
#define BRPERF_SYM_ELF_FILE_H

#include <gelf.h>

#include "util/base/vec.h"
#include "util/sym/build-id.h"

struct elf_section {
	const char *name;
	Elf_Scn *scn;
	GElf_Shdr header;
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
	void *padded_info; /* see lines.c */
	struct build_id build_id;
	/* By index. Those of a kernel module have the addresses that it is loaded at, less its
	 * start. */
	VEC(struct elf_section) sections;
	VEC(struct elf_segment) segments;
	bool has_code; /* a separate debug file has none */
};

struct elf_file *elf_file_open(const char *path, struct error *err);
void elf_file_close(struct elf_file *file);

/* The first with this name or type that has contents, or NULL. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type);
/* As they are in the file; NULL if they are not all there. */
const u8 *elf_section_bytes(const struct elf_file *file, const struct elf_section *section);

const struct elf_segment *elf_segment_at_address(const struct elf_file *file, u64 address);
const struct elf_segment *elf_segment_at_offset(const struct elf_file *file, u64 offset);

bool elf_notes_build_id(const void *notes, size_t size, bool swap, struct build_id *id);
/* The vDSO of this process, or NULL. */
struct elf_file *elf_file_of_running_vdso(void);

#endif
