/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs as or nasm, and words their messages in terms of the user's lines. */
#ifndef BRPERF_BENCH_ASSEMBLER_H
#define BRPERF_BENCH_ASSEMBLER_H

#include "util/base/file.h"
#include "util/bench/assembly.h"

/* Maps the ELF object. The first error goes to @err, and the other messages to @notes. */
int assembler_run(const struct assembly *assembly, const struct snippet_source *source,
		  struct file_map *object, struct notes *notes, struct error *err);

#endif
