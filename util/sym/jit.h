/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording tells util/sym of the code that its processes made, and what it gets back. */
#ifndef BRPERF_SYM_JIT_H
#define BRPERF_SYM_JIT_H

#include "util/base/file.h"
#include "util/sym/binary.h"

/* The recorder's copies, which may be empty. The bytes must outlive the binaries. */
struct kept_jit {
	u64 started; /* nanoseconds since 1970; a map that is older is another process's */
	struct file_map map, dump;
};

/* These count only before the process's BINARY_JIT is first read. */
void binaries_keep_jit(struct binaries *binaries, u32 pid, const struct kept_jit *kept);
void binaries_name_jit_dump(struct binaries *binaries, u32 pid, const char *path);
bool binaries_have_jit_dump(struct binaries *binaries, u32 pid);

/* From @time on, by CLOCK_MONOTONIC, the addresses belong to the BINARY_JIT of this @version. */
struct jit_change {
	u64 time, start, end;
	u32 version;
};

/*
 * Version 0 has the last code at each address. These are the loads, oldest first, of the functions
 * that shared addresses with another. @is_timed is false if their times are by another clock.
 */
const struct jit_change *binary_jit_changes(struct binary *binary, size_t *nr, bool *is_timed);

#endif
