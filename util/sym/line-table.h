/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decodes one DWARF line table, of version 2 to 5. */
#ifndef BRPERF_SYM_LINE_TABLE_H
#define BRPERF_SYM_LINE_TABLE_H

#include "util/sym/elf-file.h"

#define SOURCE_MD5_SIZE 16

struct line_file {
	const char *folder; /* NULL: the unit's own */
	const char *name; /* NULL if the entry is empty or cannot be read */
	const u8 *md5; /* or NULL */
	const char *path; /* for the caller */
};

/* Holds from its address to that of the next row. Line 0 is a gap. */
struct line_row {
	u64 address;
	u32 file, line, discriminator;
};

struct line_table {
	VEC(struct line_file) files; /* by the numbers that rows and entries use */
	VEC(struct line_row) rows; /* by address */
};

struct line_sections {
	const struct elf_file *file;
	struct cursor line, str, line_str;
};

/* The strings stay in the sections. A damaged table gives the sequences before the damage. */
void line_table_read(struct line_table *table, const struct line_sections *sections, u64 offset);
void line_table_free(struct line_table *table);

#endif
