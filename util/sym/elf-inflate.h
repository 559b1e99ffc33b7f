/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sections that are compressed with zlib or zstd. */
#ifndef BRPERF_SYM_ELF_INFLATE_H
#define BRPERF_SYM_ELF_INFLATE_H

#include "util/sym/elf-file.h"

bool elf_section_is_compressed(const struct elf_section *section);
/* From malloc(); NULL if it is damaged or too large. */
void *elf_inflate(const struct elf_file *file, const struct elf_section *section, size_t *size);

#endif
