/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source lines and inlined calls of a file, read unit by unit as they are asked for. */
#ifndef BRPERF_SYM_LINES_H
#define BRPERF_SYM_LINES_H

#include "util/sym/binary.h"
#include "util/sym/elf-file.h"

/* The DWARF line tables of a file, read unit by unit as they are asked for. For any thread. */
struct lines;

bool elf_file_has_lines(const struct elf_file *file);

/* @shared is the file with the strings that dwz moved out, or NULL. Both must outlive the lines. */
struct lines *lines_new(struct elf_file *file, struct elf_file *shared, struct error *err);
void lines_free(struct lines *lines);

bool lines_find(struct lines *lines, u64 address, struct source_line *line);
void lines_prefetch(struct lines *lines, const u64 *addresses, size_t nr);
size_t lines_frames(struct lines *lines, u64 address, bool demangled,
		    struct source_frame frames[MAX_SOURCE_FRAMES]);

#endif
