// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the input for an ELF file and asks all that a view would; or for a symbol list. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/sym/binary.h"
#include "util/sym/jit.h"
#include "util/sym/kallsyms.h"

#define MAX_PROBES 64

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void probe(struct binary *binary, const struct symbol *symbol)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	u64 middle = symbol->start + (symbol->end - symbol->start) / 2;
	struct source_line line;
	size_t size;
	const u8 *code = binary_code(binary, middle, &size);

	if (!binary_symbol_at(binary, middle) ||
	    !symbol_has_name(binary, symbol, symbol_name(binary, symbol)))
		abort();
	if (code)
		(void)*(const volatile u8 *)&code[size - 1];
	binary_address(binary, binary_offset(binary, middle));
	binary_prefetch_lines(binary, &symbol->start, 1);
	binary_source_line(binary, middle, &line);
	binary_source_frames(binary, middle, frames);
	symbol_signature(binary, symbol);
}

static void probe_symbols(struct binary *binary)
{
	size_t nr;
	const struct symbol *symbols = binary_symbols(binary, &nr);

	for (size_t i = 0; i < MIN(nr, MAX_PROBES); i++)
		probe(binary, &symbols[i]);
}

static void try_as_elf(const u8 *data, size_t size)
{
	struct binaries *binaries = binaries_new(NULL, NULL);
	int fd = memfd_create("input", 0);
	struct binary *binary;
	char path[32];

	if (fd < 0 || file_write_all(fd, data, size) < 0)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	binary = binaries_get(binaries, &(struct binary_ref){ .kind = BINARY_FILE, .path = path });
	probe_symbols(binary);
	binaries_free(binaries);
	close(fd);
}

/* As a process's perf map and as its jitdump. */
static void try_as_jit(const u8 *data, size_t size)
{
	struct binaries *binaries = binaries_new(NULL, NULL);
	struct binary_ref ref = { .kind = BINARY_JIT, .pid = 1 };
	const struct jit_change *changes;
	bool is_timed;
	size_t nr;

	binaries_keep_jit(binaries, 1, &(struct kept_jit){ 0, { data, size }, { data, size } });
	probe_symbols(binaries_get(binaries, &ref));
	changes = binary_jit_changes(binaries_get(binaries, &ref), &nr, &is_timed);
	for (size_t i = 0; i < MIN(nr, MAX_PROBES); i++) {
		ref.version = changes[i].version;
		probe_symbols(binaries_get(binaries, &ref));
	}
	binaries_free(binaries);
}

static void try_as_text(const char *data, size_t size)
{
	struct symtab symtabs[2] = { 0 };
	char *text = xstrndup(data, size);

	try_as_jit((const u8 *)data, size);
	kallsyms_load_kernel(&symtabs[0], text, "_text", 0xffffffff9a000000);
	kallsyms_load_module(&symtabs[1], text, "a");
	for (size_t i = 0; i < ARRAY_SIZE(symtabs); i++) {
		vec_for_each(symbol, &symtabs[i].symbols)
			if (symtab_find(&symtabs[i], symbol->start) != symbol)
				abort();
		symtab_free(&symtabs[i]);
	}
	free(text);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size && data[0] == 0x7f)
		try_as_elf(data, size);
	else if (size)
		try_as_text((const char *)data, size);
	return 0;
}
