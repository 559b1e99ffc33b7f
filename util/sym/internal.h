/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of util/sym share about a binary. */
#ifndef BRPERF_SYM_INTERNAL_H
#define BRPERF_SYM_INTERNAL_H

#include <pthread.h>
#include <stdatomic.h>

#include "util/base/intern.h"
#include "util/sym/debuginfod.h"
#include "util/sym/elf-file.h"
#include "util/sym/jit.h"
#include "util/sym/symtab.h"

/* A file that --binary or --vmlinux names. */
struct supplied {
	const char *path;
	struct build_id build_id;
	atomic_bool matched; /* or the user has been told that it is not */
};

struct binary_key {
	const char *path; /* interned */
	u8 kind;
	struct build_id build_id;
	u8 padding[2];
	u64 version;
};

struct binary_entry {
	struct binary_key key;
	struct binary *binary;
	bool is_told; /* that it differs */
};

struct jit_source {
	u32 key; /* the process */
	struct kept_jit kept;
	const char *dump_path;
};

struct binaries {
	struct binary_search search; /* its symfs is never NULL */
	VEC(struct supplied) supplied;
	struct debuginfod debuginfod;

	pthread_mutex_t lock; /* of what follows; taken after a binary's own */
	HASH(struct binary_entry) table;
	HASH(struct jit_source) jit_sources;
	struct strings strings;
	struct notes notes;
	struct build_id kernel_build_id;
	bool kallsyms_sought;
	char *kallsyms; /* of the recorded kernel, or NULL */
	bool kallsyms_is_live;
};

struct binary {
	struct binaries *owner;
	struct binary_ref ref;
	pthread_mutex_t lock;

	/* Each is set once its group of members is final. */
	atomic_bool located, debug_sought, symbols_loaded, unnamed_loaded, lines_sought;

	enum binary_state state;
	char *problem;
	struct elf_file *file;
	struct jit_code *jit;
	u64 kernel_shift; /* run-time address less ELF address */

	struct elf_file *debug;
	/* Under the lock: a debug file for the symbols or the lines, where that falls short. */
	struct elf_file *downloaded;
	bool download_tried;

	struct elf_file *mini_debug;
	struct go_table *go_table; /* only where the file is stripped */
	struct symtab symtab;
	/* For each symbol, once it is asked for: without its parameters, and with them. */
	const char *_Atomic *_Atomic shown_names[2];

	struct symtab unnamed; /* every function of the unwind table */

	struct elf_file *shared_debug;
	struct lines *lines;
	bool has_go_lines; /* in place of those */
};

void binaries_note(struct binaries *binaries, const char *fmt, ...) PRINTF_LIKE(2, 3);

/* The MD5 sum that the compiler gave for a source file, or NULL. */
const u8 *binary_source_md5(struct binary *binary, const char *path);
/* No later than this was it compiled, in nanoseconds since 1970; 0 if nothing tells. */
u64 binary_build_time(struct binary *binary);

/* locate.c. These are called with the binary's lock held. */

/* Takes the file, and gives true, if it is the recorded one; else it may set the problem. */
bool locate_try(struct binary *binary, const char *fmt, ...) PRINTF_LIKE(2, 3);
bool locate_by_build_id(struct binary *binary);
bool locate_by_name(struct binary *binary);
void locate_file(struct binary *binary);
/* Unless something more telling is known already. */
void locate_set_problem(struct binary *binary, const char *fmt, ...) PRINTF_LIKE(2, 3);

/* debug-file.c */
struct elf_file *find_debug_file(const struct binary *binary);
struct elf_file *download_debug_file(const struct binary *binary, const struct build_id *id);
struct elf_file *find_shared_debug_file(const struct binary *binary, const struct elf_file *user);

/* mini-debug.c. NULL if @file holds none. */
struct elf_file *open_mini_debug_file(const struct elf_file *file);

/* jit.c */
void locate_jit(struct binary *binary);
void jit_code_free(struct jit_code *jit);
/* From @address to the end of its function; empty unless a jitdump has that. */
struct cursor jit_code_bytes(const struct jit_code *jit, u64 address);
bool jit_code_line(const struct jit_code *jit, u64 address, struct source_line *line);

/* kernel.c */
void locate_kernel(struct binary *binary);
void locate_module(struct binary *binary);
void locate_vdso(struct binary *binary);

#endif
