/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions and lines in a Go program's pclntab, which its runtime needs and strip leaves. */
#ifndef BRPERF_SYM_GO_TABLE_H
#define BRPERF_SYM_GO_TABLE_H

#include "util/sym/elf-file.h"
#include "util/sym/symtab.h"

/* For any thread. The strings that it gives stay in the file. */
struct go_table;

/* NULL unless @file was built by Go 1.16 or later. */
struct go_table *go_table_new(const struct elf_file *file);
void go_table_free(struct go_table *table);

/* Fills the gaps of @symtab. */
void go_table_add_symbols(const struct go_table *table, struct symtab *symtab);
bool go_table_line(const struct go_table *table, u64 address, struct source_line *line);
/* How far the stack pointer lies below the return address there; -1 if unknown. */
s32 go_table_frame_size(const struct go_table *table, u64 address);

#endif
