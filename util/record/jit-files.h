/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the perf maps and jitdumps of the recorded processes, as /tmp does not last. */
#ifndef BRPERF_RECORD_JIT_FILES_H
#define BRPERF_RECORD_JIT_FILES_H

#include "util/data/facts.h"

struct jit_files;

struct jit_files *jit_files_new(void);
void jit_files_free(struct jit_files *files);

/* It has mapped code without a file. Takes hold of its /tmp, while its container exists. */
void jit_files_add_process(struct jit_files *files, u32 pid);
/* Takes over @fd. */
void jit_files_add_dump(struct jit_files *files, u32 pid, int fd);

/* Adds to @names what the files say of @pages (see jit_pages_touch()), with bytes from @arena. */
void jit_files_finish(struct jit_files *files, const u64_vec *pages, struct fact_names *names,
		      struct arena *arena, struct notes *notes);

#endif
