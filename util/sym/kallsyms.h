/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads the symbols of the kernel and its modules from kallsyms. */
#ifndef BRPERF_SYM_KALLSYMS_H
#define BRPERF_SYM_KALLSYMS_H

#include "util/sym/symtab.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/* The text of the list; the caller frees it. NULL also if its addresses are hidden. */
char *kallsyms_read(const char *path, struct error *err);

/* The kernel's own symbols, moved so that the one named @anchor is at @anchor_address. */
void kallsyms_load_kernel(struct symtab *symtab, const char *text, const char *anchor,
			  u64 anchor_address);
/* Those of one module, as offsets from its start. */
void kallsyms_load_module(struct symtab *symtab, const char *text, const char *module);

#endif
