/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source lines and inlined calls of a file, read unit by unit as they are asked for. */
#ifndef BRPERF_SYM_LINES_H
#define BRPERF_SYM_LINES_H

#include "util/sym/binary.h"
#include "util/sym/elf-file.h"

/* For any thread. */
struct lines;

bool elf_file_has_lines(const struct elf_file *file);

/*
 * @file has the DWARF of @binary, and @shared the entries that dwz moved out of it, or is NULL.
 * All must outlive the lines.
 */
struct lines *lines_new(struct binary *binary, const struct elf_file *file,
			const struct elf_file *shared, struct error *err);
void lines_free(struct lines *lines);

bool lines_find(struct lines *lines, u64 address, struct source_line *line);
bool lines_find_own(struct lines *lines, u64 address, struct source_line *line);
void lines_prefetch(struct lines *lines, const u64 *addresses, size_t nr, bool own);
size_t lines_frames(struct lines *lines, u64 address,
		    struct source_frame frames[MAX_SOURCE_FRAMES]);
/* The MD5 sum of a source file that the calls above have named, or NULL if DWARF has none. */
const u8 *lines_md5(struct lines *lines, const char *path);

#endif
