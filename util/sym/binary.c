// SPDX-License-Identifier: GPL-2.0-or-later
/* One binary, each part of which is loaded when it is first asked for. */
#include "util/base/text.h"
#include "util/sym/demangle.h"
#include "util/sym/eh-frame.h"
#include "util/sym/elf-symbols.h"
#include "util/sym/go-table.h"
#include "util/sym/internal.h"
#include "util/sym/lines.h"
#include "util/sym/short-name.h"

static void once(struct binary *binary, atomic_bool *done, void (*load)(struct binary *binary))
{
	if (likely(*done))
		return;
	pthread_mutex_lock(&binary->lock);
	if (!*done)
		load(binary);
	*done = true;
	pthread_mutex_unlock(&binary->lock);
}

static void locate(struct binary *binary)
{
	static void (*const by_kind[])(struct binary *) = {
		[BINARY_FILE] = locate_file,	 [BINARY_VDSO] = locate_vdso,
		[BINARY_KERNEL] = locate_kernel, [BINARY_MODULE] = locate_module,
		[BINARY_JIT] = locate_jit,
	};

	by_kind[binary->ref.kind](binary);
	if (binary->file || binary->symtab.symbols.nr)
		binary->state = BINARY_FOUND;
}

static const struct elf_file *file_of(struct binary *binary)
{
	once(binary, &binary->located, locate);
	return binary->file;
}

static bool has_symbols(const struct elf_file *file)
{
	return file && elf_section_of_type(file, SHT_SYMTAB);
}

static void seek_debug_file(struct binary *binary)
{
	if (!binary->debug_sought &&
	    !(elf_file_has_lines(binary->file) && has_symbols(binary->file)))
		binary->debug = find_debug_file(binary);
	binary->debug_sought = true;
}

/* These are called with the lock held. */
static struct elf_file *downloaded_of(struct binary *binary)
{
	if (!binary->download_tried)
		binary->downloaded = download_debug_file(binary, &binary->file->build_id);
	binary->download_tried = true;
	return binary->downloaded;
}

static const struct go_table *go_table_of(struct binary *binary)
{
	if (!binary->go_table)
		binary->go_table = go_table_new(binary->file);
	return binary->go_table;
}

static void load_unnamed(struct binary *binary)
{
	eh_frame_load(&binary->unnamed, binary->file);
}

/* Else an exported label would lend its name to the stripped functions that follow it. */
static void end_labels_at_functions(struct binary *binary)
{
	vec_for_each(symbol, &binary->symtab.symbols) {
		if (!symbol->lacks_size || !symbol->is_code)
			continue;
		load_unnamed(binary);
		binary->unnamed_loaded = true;
		symtab_end_at_functions(&binary->symtab, &binary->unnamed);
		return;
	}
}

static void load_symbols(struct binary *binary)
{
	const struct elf_file *debug;
	bool stripped;

	seek_debug_file(binary);
	debug = binary->debug;
	if (!has_symbols(binary->file) && !has_symbols(debug))
		debug = downloaded_of(binary);
	stripped = !has_symbols(binary->file) && !has_symbols(debug);
	if (stripped)
		binary->mini_debug = open_mini_debug_file(binary->file);
	elf_load_symbols(&binary->symtab, binary->file, debug, binary->mini_debug);
	if (stripped && go_table_of(binary))
		go_table_add_symbols(binary->go_table, &binary->symtab);
	if (stripped)
		end_labels_at_functions(binary);
}

static const struct symtab *symtab_of(struct binary *binary)
{
	if (file_of(binary))
		once(binary, &binary->symbols_loaded, load_symbols);
	return &binary->symtab;
}

static void load_lines(struct binary *binary)
{
	struct elf_file *file;
	struct error err;

	seek_debug_file(binary);
	file = binary->debug ?: binary->file;
	if (!elf_file_has_lines(file) && file->header.e_type != ET_REL)
		file = downloaded_of(binary) ?: file;
	if (!elf_file_has_lines(file))
		binary->has_go_lines = go_table_of(binary);
	/* A module's DWARF is of no use until it is relocated. */
	if (!elf_file_has_lines(file) || file->header.e_type == ET_REL)
		return;
	binary->shared_debug = find_shared_debug_file(binary, file);
	binary->lines = lines_new(binary, file, binary->shared_debug, &err);
	if (!binary->lines)
		binaries_note(binary->owner, "%s", err.text);
}

static struct lines *lines_of(struct binary *binary)
{
	if (file_of(binary))
		once(binary, &binary->lines_sought, load_lines);
	return binary->lines;
}

size_t binary_backing_files(struct binary *binary, struct backing_file files[MAX_BACKING_FILES])
{
	size_t nr = 0;

	lines_of(binary);
	for (size_t i = 0; i < MAX_BACKING_FILES; i++) {
		const struct elf_file *all[] = { binary->file, binary->downloaded ?: binary->debug,
						 binary->shared_debug };

		if (all[i])
			files[nr++] = (struct backing_file){ all[i]->path, &all[i]->build_id };
	}
	return nr;
}

enum binary_state binary_state(struct binary *binary)
{
	file_of(binary);
	return binary->state;
}

const char *binary_problem(struct binary *binary)
{
	return file_of(binary) ? NULL : binary->problem;
}

enum binary_kind binary_kind(const struct binary *binary)
{
	return binary->ref.kind;
}

const char *binary_path(const struct binary *binary)
{
	return binary->ref.path;
}

const char *binary_name(const struct binary *binary)
{
	return binary->ref.name;
}

const struct build_id *binary_recorded_build_id(const struct binary *binary)
{
	return &binary->ref.build_id;
}

const struct build_id *binary_build_id(struct binary *binary)
{
	if (!binary->ref.build_id.size && file_of(binary))
		return &binary->file->build_id;
	return &binary->ref.build_id;
}

const struct build_id *binary_identity(struct binary *binary)
{
	return binary->ref.content_id.size ? &binary->ref.content_id : binary_build_id(binary);
}

const char *binary_file(struct binary *binary)
{
	return file_of(binary) ? binary->file->path : NULL;
}

u16 binary_machine(struct binary *binary)
{
	return file_of(binary) ? binary->file->header.e_machine : EM_NONE;
}

bool binary_is_fixed(struct binary *binary)
{
	return file_of(binary) && binary->file->header.e_type == ET_EXEC && !binary->kernel_shift;
}

bool binary_is_object(struct binary *binary)
{
	return binary->ref.kind != BINARY_JIT && (file_of(binary) || binary->state != BINARY_FOUND);
}

static bool is_mapped_from_file(struct binary *binary)
{
	return file_of(binary) &&
	       (binary->ref.kind == BINARY_FILE || binary->ref.kind == BINARY_VDSO);
}

u64 binary_address(struct binary *binary, u64 offset)
{
	const struct elf_segment *segment;

	if (!is_mapped_from_file(binary))
		return offset - binary->kernel_shift;
	segment = elf_segment_at_offset(binary->file, offset);
	return segment ? offset - segment->offset + segment->address : offset;
}

u64 binary_offset(struct binary *binary, u64 address)
{
	const struct elf_segment *segment;

	if (!is_mapped_from_file(binary))
		return address + binary->kernel_shift;
	segment = elf_segment_at_address(binary->file, address);
	return segment ? address - segment->address + segment->offset : address;
}

const u8 *binary_code(struct binary *binary, u64 address, size_t *size)
{
	struct cursor code = { 0 };

	if (file_of(binary))
		code = elf_bytes_at_address(binary->file, address);
	else if (binary->jit)
		code = jit_code_bytes(binary->jit, address);
	*size = code.left;
	return code.at;
}

const struct symbol *binary_named_symbol_at(struct binary *binary, u64 address)
{
	return symtab_find(symtab_of(binary), address);
}

const struct symbol *binary_symbol_at(struct binary *binary, u64 address)
{
	const struct symbol *symbol = binary_named_symbol_at(binary, address);

	if (likely(symbol) || !binary->file || !elf_may_be_code(binary->file, address))
		return symbol;
	once(binary, &binary->unnamed_loaded, load_unnamed);
	return symtab_find(&binary->unnamed, address);
}

const struct symbol *binary_symbols(struct binary *binary, size_t *nr)
{
	*nr = symtab_of(binary)->symbols.nr;
	return binary->symtab.symbols.v;
}

static const char *_Atomic *shown_names(struct binary *binary, bool with_parameters)
{
	if (unlikely(!binary->shown_names[with_parameters])) {
		pthread_mutex_lock(&binary->lock);
		if (!binary->shown_names[with_parameters])
			binary->shown_names[with_parameters] = xcalloc(binary->symtab.symbols.nr,
								       sizeof(char *));
		pthread_mutex_unlock(&binary->lock);
	}
	return binary->shown_names[with_parameters];
}

static const char *demangle_once(struct binary *binary, const struct symbol *symbol,
				 bool with_parameters)
{
	const char *_Atomic *kept;
	char *demangled = NULL;

	if (symbol->is_unnamed)
		return symbol->raw_name;
	kept = &shown_names(binary, with_parameters)[symbol - binary->symtab.symbols.v];
	if (likely(*kept))
		return *kept;
	if (!binary->owner->search.no_demangle)
		demangled = demangle(symbol->raw_name, with_parameters);
	pthread_mutex_lock(&binary->lock);
	if (!*kept)
		*kept = demangled ? arena_strdup(&binary->symtab.names, demangled) :
				    symbol->raw_name;
	pthread_mutex_unlock(&binary->lock);
	free(demangled);
	return *kept;
}

const char *symbol_name(struct binary *binary, const struct symbol *symbol)
{
	return demangle_once(binary, symbol, false);
}

const char *symbol_signature(struct binary *binary, const struct symbol *symbol)
{
	return demangle_once(binary, symbol, true);
}

size_t symbol_name_stem(const char *name)
{
	const char *mark = strstr(name, CLONE_MARK);

	return mark ? (size_t)(mark - name) : strlen(name);
}

static bool is_name_or_stem(const char *shown, const char *name)
{
	return starts_with(shown, name) &&
	       (!shown[strlen(name)] || symbol_name_stem(shown) == strlen(name));
}

bool symbol_has_name(struct binary *binary, const struct symbol *symbol, const char *name)
{
	return !strcmp(symbol->raw_name, name) ||
	       is_name_or_stem(symbol_name(binary, symbol), name) ||
	       is_short_name_of(symbol_name(binary, symbol), name) ||
	       (strchr(name, '(') && !strcmp(symbol_signature(binary, symbol), name));
}

bool binary_source_line(struct binary *binary, u64 address, struct source_line *line)
{
	*line = (struct source_line){ 0 };
	if (lines_of(binary))
		return lines_find(binary->lines, address, line);
	if (binary->jit)
		return jit_code_line(binary->jit, address, line);
	return binary->has_go_lines && go_table_line(binary->go_table, address, line);
}

void binary_prefetch_lines(struct binary *binary, const u64 *addresses, size_t nr)
{
	if (nr && lines_of(binary))
		lines_prefetch(binary->lines, addresses, nr, false);
}

bool binary_own_line(struct binary *binary, u64 address, struct source_line *line)
{
	return lines_of(binary) ? lines_find_own(binary->lines, address, line) :
				  binary_source_line(binary, address, line);
}

void binary_prefetch_own_lines(struct binary *binary, const u64 *addresses, size_t nr)
{
	if (nr && lines_of(binary))
		lines_prefetch(binary->lines, addresses, nr, true);
}

size_t binary_source_frames(struct binary *binary, u64 address,
			    struct source_frame frames[MAX_SOURCE_FRAMES])
{
	if (!lines_of(binary))
		return 0;
	return lines_frames(binary->lines, address, frames);
}

const u8 *binary_source_md5(struct binary *binary, const char *path)
{
	return lines_of(binary) ? lines_md5(binary->lines, path) : NULL;
}

u64 binary_build_time(struct binary *binary)
{
	/* Nix and Bazel give all their files a time at the start of 1970. */
	const u64 second_day = (u64)24 * 3600 * 1000000000;
	u64 time;

	lines_of(binary);
	time = binary->file ? binary->file->modified : 0;
	if (binary->debug)
		time = MIN(time, binary->debug->modified);
	return time < second_day ? 0 : time;
}
