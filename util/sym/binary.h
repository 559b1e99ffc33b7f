/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way in to util/sym: binaries, with their code, symbols and source lines. */
#ifndef BRPERF_SYM_BINARY_H
#define BRPERF_SYM_BINARY_H

#include "util/base/vec.h"
#include "util/sym/build-id.h"

/*
 * The code that a recording names: programs, libraries, the vDSO, the kernel, JIT output.
 * Documentation/symbols.md says where each is looked for.
 *
 * Nothing is read until it is asked for. Any thread may call any function here, and what they give
 * lives until binaries_free(). A binary that is not the recorded one gives no symbols, lines or
 * code at all.
 *
 * An OFFSET is where a mapping puts a run-time address:
 *	BINARY_FILE, BINARY_VDSO	run-time address - start of the map + its file offset
 *	BINARY_MODULE			run-time address - start of the module
 *	BINARY_KERNEL, BINARY_JIT	the run-time address itself
 * An ADDRESS is what objdump shows: the ELF address. Without an ELF file it is the offset.
 */

struct download {
	const char *kind; /* "debuginfo", "executable" or "source" */
	const char *name;
	u64 done, total; /* bytes; 0 if not known */
	u64 ns; /* since it began */
};

/* The user's options. Zeroed is the default; the strings must outlive the binaries. */
struct binary_search {
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	string_vec supplied; /* --binary */
	bool no_demangle;
	/*
	 * Called during each download, on any one thread, and with NULL at its end. False ends it.
	 * Without this, no server is asked.
	 */
	bool (*on_download)(const struct download *download);
};

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_JIT, /* memory without a file, which a perf map or a jitdump may describe */
};

/* What the recording says of a binary. The strings are copied. */
struct binary_ref {
	enum binary_kind kind;
	const char *path; /* as recorded; of a module its file or "[name]"; unused for BINARY_JIT */
	const char
		*name; /* perf's short one: "[ext4]", "[JIT] tid 7"; NULL: the path's last part */
	struct build_id build_id;
	struct build_id content_id; /* in its place: see content_id_of_file() */
	u64 recorded_at; /* without either: a file that is newer gets a warning. Seconds, or 0 */
	u32 version; /* BINARY_JIT: see binary_jit_changes() */
	u64 program_size; /* BINARY_MODULE: it is a BPF program, one symbol that the path names */
	u32 pid; /* BINARY_JIT: whose. Else a process that mapped it, for its container; or 0 */

	/* For the kernel, its modules and the vDSO, which may have no build-id. May be NULL. */
	const char *kernel_release;
	/* BINARY_KERNEL: the symbol after "[kernel.kallsyms]" in the map's name, and its pgoff. */
	const char *anchor;
	u64 anchor_address;
};

struct binaries;
struct binary;

/* @search may be NULL. NULL if an option names a file that cannot be used. */
struct binaries *binaries_new(const struct binary_search *search, struct error *err);
void binaries_free(struct binaries *binaries);
/* The same binary for the same kind, path and build-id (for BINARY_JIT, pid and version). Reads
 * nothing. */
struct binary *binaries_get(struct binaries *binaries, const struct binary_ref *ref);
/*
 * After the work is done: adds a line for each binary that was asked for and turned out to be
 * another build, and for each --binary, --kallsyms or --vmlinux that could not serve. Each only
 * once.
 */
void binaries_add_notes(struct binaries *binaries, struct notes *notes);

enum binary_state {
	BINARY_FOUND,
	BINARY_MISSING,
	BINARY_DIFFERS, /* there is a file, with another build-id */
};

enum binary_state binary_state(struct binary *binary);
/* Why binary_code() has nothing, with the way out; NULL if there is a file. Kallsyms holds no code.
 */
const char *binary_problem(struct binary *binary);

/* These read nothing. The path is as recorded; for BINARY_JIT it is /tmp/perf-PID.map. */
enum binary_kind binary_kind(const struct binary *binary);
const char *binary_path(const struct binary *binary);
const char *binary_name(const struct binary *binary);
const struct build_id *binary_recorded_build_id(const struct binary *binary);

/* The recorded build-id, or else that of the file found. Never NULL. */
const struct build_id *binary_build_id(struct binary *binary);
/* The same, or else what the recorder knew it by. It tells builds apart, and is not shown. */
const struct build_id *binary_identity(struct binary *binary);
/* The file that the code comes from, or NULL. */
const char *binary_file(struct binary *binary);

#define MAX_BACKING_FILES 3

struct backing_file {
	const char *path;
	const struct build_id *id;
};

/* That file, and then the separate debug files that serve it. 0 if it is missing. */
size_t binary_backing_files(struct binary *binary, struct backing_file files[MAX_BACKING_FILES]);

/* EM_X86_64, EM_386, EM_AARCH64 and so on, of <elf.h>; EM_NONE without an ELF file. */
u16 binary_machine(struct binary *binary);
/* ET_EXEC: its addresses are the run-time ones. */
bool binary_is_fixed(struct binary *binary);
/* False if all that stands for it is a list of symbols, in which file offsets mean nothing. */
bool binary_is_object(struct binary *binary);

/* Each gives its argument back where the file is missing or has no such place. */
u64 binary_address(struct binary *binary, u64 offset);
u64 binary_offset(struct binary *binary, u64 address);

/* The bytes from @address to the end of its segment, and in @size how many. Or NULL and 0. */
const u8 *binary_code(struct binary *binary, u64 address, size_t *size);

struct symbol {
	u64 start, end; /* addresses; @end is the first that is not its own */
	const char *raw_name; /* as in the file: mangled */
	u8 binding; /* STB_* */
	bool is_code;
	bool is_resolver; /* an IFUNC: it only gives the address of the function of that name */
	bool is_unnamed; /* only the unwind table knows it; its name, "sub_1a2b", is its address */
	bool lacks_size; /* so it ends where the next starts */
};

/* The innermost symbol that holds @address, or NULL. PLT stubs are "name@plt". */
const struct symbol *binary_symbol_at(struct binary *binary, u64 address);
/* The same without the functions that have no name. */
const struct symbol *binary_named_symbol_at(struct binary *binary, u64 address);
/* All that have a name, by address, one for each start. */
const struct symbol *binary_symbols(struct binary *binary, size_t *nr);
/* Demangled, without the parameters. Untrusted text, like every name here. */
const char *symbol_name(struct binary *binary, const struct symbol *symbol);
/* With the parameters, which tell overloads apart. */
const char *symbol_signature(struct binary *binary, const struct symbol *symbol);
/* The length of such a name without the " [clone .cold]" of a part that the compiler made. */
size_t symbol_name_stem(const char *name);
/* Whether a user who types @name means it: by its raw, plain or short name, stem or signature. */
bool symbol_has_name(struct binary *binary, const struct symbol *symbol, const char *name);

struct source_line {
	const char *file; /* the whole path; within a binary, equal paths are equal pointers */
	u32 line;
	u32 discriminator;
};

/* False, and zeroes, if the debug information has no line for @address. */
bool binary_source_line(struct binary *binary, u64 address, struct source_line *line);
/*
 * Optional, before many calls of binary_source_line(): reads on all cores what these @addresses
 * will need. Not for use inside parallel_for().
 */
void binary_prefetch_lines(struct binary *binary, const u64 *addresses, size_t nr);

/* The same two for the function that holds the code: of inlined code, the line that calls it. */
bool binary_own_line(struct binary *binary, u64 address, struct source_line *line);
void binary_prefetch_own_lines(struct binary *binary, const u64 *addresses, size_t nr);

#define MAX_SOURCE_FRAMES 64

struct source_frame {
	const char *function; /* as by symbol_signature(); NULL in the last, the symbol's */
	struct source_line source;
	u32 start_line; /* where the function is declared; 0 if unknown */
	const char *name; /* as by symbol_name(), or NULL likewise */
};

/*
 * The functions that were inlined at @address, innermost first, and last the one that holds them.
 * 0 if the debug information has none. Far slower than binary_source_line().
 */
size_t binary_source_frames(struct binary *binary, u64 address,
			    struct source_frame frames[MAX_SOURCE_FRAMES]);

#endif
