/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols that an assembler takes, in place of demangled names such as "ns::cube(long)". */
#ifndef BRPERF_BENCH_ALIAS_H
#define BRPERF_BENCH_ALIAS_H

#include "util/base/arena.h"
#include "util/base/out.h"

/* Whether the operand of a branch is one. */
bool is_demangled_name(const char *operand);
/* The alias spells the name out, so no table is needed to read it back. */
const char *alias_of(struct arena *arena, const char *name, size_t length);
/* Puts aliases for demangled labels and their uses, and for ns::name. The caller frees it. */
char *alias_demangled_names(const char *text);
/* Appends @text, with the names back in place of the aliases. */
void alias_restore_names(struct out *out, const char *text);

#endif
