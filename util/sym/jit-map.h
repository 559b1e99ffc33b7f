/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads the symbols that a JIT compiler lists in perf-PID.map. */
#ifndef BRPERF_SYM_JIT_MAP_H
#define BRPERF_SYM_JIT_MAP_H

#include "util/sym/symtab.h"

/* From the text of a perf-PID.map: lines of "START SIZE NAME", the numbers in hex. */
void jit_map_load(struct symtab *symtab, const char *text, size_t size);

#endif
