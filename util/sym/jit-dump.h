/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the jit-PID.dump in which a JIT compiler logs its functions, with their code and lines. */
#ifndef BRPERF_SYM_JIT_DUMP_H
#define BRPERF_SYM_JIT_DUMP_H

#include "util/base/intern.h"
#include "util/base/out.h"
#include "util/sym/binary.h"

struct jit_line {
	u64 offset; /* in its function; it holds up to the next */
	struct source_line source;
};

/* A function at one address. One that was moved has an entry for each. */
struct jit_function {
	u64 start, size, time;
	const char *name;
	const u8 *code;
	size_t first_line, nr_lines;
	size_t origin; /* the entry that it was first loaded as */
	const u8 *record, *line_record; /* the latter may be NULL */
	u32 record_size, line_record_size;
};

/* It borrows the bytes that it was read from. Zeroed is empty. */
struct jit_dump {
	const u8 *header;
	u32 header_size;
	bool is_timed; /* by CLOCK_MONOTONIC */
	VEC(struct jit_function) functions; /* oldest first */
	VEC(struct jit_line) lines;
	struct strings files;
};

/* A runtime maps the file, so that a recording has its path. */
bool jit_dump_is_path(const char *path);
/* A file that is cut or damaged gives the functions before the fault. */
void jit_dump_read(struct jit_dump *dump, const void *data, size_t size);
void jit_dump_free(struct jit_dump *dump);

bool jit_dump_line(const struct jit_dump *dump, const struct jit_function *function, u64 address,
		   struct source_line *line);
/* Writes a jitdump of the functions that touch one of @pages: see jit_pages_touch(). */
void jit_dump_thin(const struct jit_dump *dump, const u64_vec *pages, struct out *out);

#endif
