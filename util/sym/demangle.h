/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the names that C++ and Rust compilers give the linker back into those of the source. */
#ifndef BRPERF_SYM_DEMANGLE_H
#define BRPERF_SYM_DEMANGLE_H

#include "util/base/types.h"

/* What follows the name of a copy or a part that the compiler made: "f [clone .cold]". */
#define CLONE_MARK " [clone "

/* Of C++ and Rust. NULL if @name is neither; the caller frees it. */
char *demangle(const char *name, bool with_parameters);

#endif
