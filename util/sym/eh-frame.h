/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where functions start and end, by the unwind tables that even a stripped file keeps. */
#ifndef BRPERF_SYM_EH_FRAME_H
#define BRPERF_SYM_EH_FRAME_H

#include "util/sym/elf-file.h"
#include "util/sym/symtab.h"

/* Adds a symbol "sub_ADDRESS" for each FDE. */
void eh_frame_load(struct symtab *symtab, const struct elf_file *file);

/* The FDE around @address, by the sorted index that linkers write. False if it has none. */
bool eh_frame_function_at(const struct elf_file *file, u64 address, u64 *start, u64 *size);

#endif
