/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names the stubs of the procedure linkage table. */
#ifndef BRPERF_SYM_PLT_H
#define BRPERF_SYM_PLT_H

#include "util/sym/elf-file.h"
#include "util/sym/symtab.h"

/* Whether plt_add_symbols() names the code in @section. */
bool plt_is_section(const struct elf_file *file, const struct elf_section *section);
/* Names stubs and GOT slots. Call it last: a stub of an indirect function is named after that
 * function's symbol. */
void plt_add_symbols(struct symtab *symtab, const struct elf_file *file);

#endif
