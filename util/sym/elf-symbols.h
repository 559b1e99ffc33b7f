/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads the symbols of an ELF file. */
#ifndef BRPERF_SYM_ELF_SYMBOLS_H
#define BRPERF_SYM_ELF_SYMBOLS_H

#include "util/sym/elf-file.h"
#include "util/sym/symtab.h"

/* The separate @debug file and the @mini one may be NULL. The names stay in the files. */
void elf_load_symbols(struct symtab *symtab, const struct elf_file *file,
		      const struct elf_file *debug, const struct elf_file *mini);
/* Finds any symbol, also an alias that the table would drop. */
bool elf_symbol_address(const struct elf_file *file, const char *name, u64 *address);

#endif
