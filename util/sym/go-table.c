// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout is that of pcHeader, functab and _func in Go's runtime package. */
#include "util/sym/go-table.h"

#define MAGIC_GO_1_16 0xfffffffa
#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* Where a moduledata, which starts with a pointer to the table, has the start of the text. */
#define MODULE_TEXT_WORD 22

struct go_table {
	const struct elf_file *file;
	bool has_offsets; /* from 1.18 on, functions are placed by 32-bit offsets from @text */
	u8 quantum; /* the unit of steps in the program counter */
	u64 text, nr_functions;
	struct cursor names, unit_files, file_names, programs, functions;
};

struct go_function {
	u64 start, end;
	u32 name, frame_program, file_program, line_program, first_file;
};

static u8 word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

static u64 read_field(const struct go_table *table, struct cursor *in)
{
	return table->has_offsets ? cursor_u32(in) : elf_read_word(table->file, in);
}

static struct cursor list_entry(const struct go_table *table, u64 index)
{
	return cursor_from(table->functions,
			   index * 2 * (table->has_offsets ? 4 : word_size(table->file)));
}

/* One past the last gives the end of the last. */
static u64 function_start(const struct go_table *table, u64 index)
{
	struct cursor entry = list_entry(table, index);

	return table->text + read_field(table, &entry);
}

static bool read_function(const struct go_table *table, u64 index, struct go_function *function)
{
	struct cursor entry = list_entry(table, index), in;

	function->start = table->text + read_field(table, &entry);
	in = cursor_from(table->functions, read_field(table, &entry));
	function->end = table->text + read_field(table, &entry);
	read_field(table, &in); /* its start again */
	function->name = cursor_u32(&in);
	cursor_take(&in, 2 * sizeof(u32)); /* arguments, deferreturn */
	function->frame_program = cursor_u32(&in);
	function->file_program = cursor_u32(&in);
	function->line_program = cursor_u32(&in);
	cursor_u32(&in);
	function->first_file = cursor_u32(&in);
	return !entry.overrun && !in.overrun && function->start < function->end;
}

static const char *string_in(struct cursor strings, u64 offset)
{
	struct cursor in = cursor_from(strings, offset);

	return cursor_string(&in);
}

/* Some linkers leave a pointer in a PIE zero, and its value in the relocation alone. */
static u64 pointer_at(const struct elf_file *file, u64 address)
{
	const struct elf_section *relocations = elf_section_named(file, ".rela.dyn") ?:
							elf_section_named(file, ".rela");
	struct cursor in = elf_bytes_at_address(file, address);
	u64 value = elf_read_word(file, &in);
	Elf_Data *data = !value && relocations ? elf_getdata(relocations->scn, NULL) : NULL;
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == address)
			return relocation.r_addend;
	return value;
}

/* From 1.26 on the header leaves it out, and the moduledata has a section to itself. */
static u64 text_of_module(const struct elf_file *file)
{
	const struct elf_section *module = elf_section_named(file, ".go.module");

	return module ? pointer_at(file,
				   module->header.sh_addr + MODULE_TEXT_WORD * word_size(file)) :
			0;
}

static bool read_header(struct go_table *table, u64 address)
{
	const struct elf_file *file = table->file;
	struct cursor *parts[] = { &table->names, &table->unit_files, &table->file_names,
				   &table->programs, &table->functions };
	struct cursor all = elf_bytes_at_address(file, address), in = all;
	u32 magic = cursor_u32(&in);
	struct go_function last;

	if ((magic != MAGIC_GO_1_16 && magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) ||
	    cursor_u16(&in))
		return false;
	table->has_offsets = magic != MAGIC_GO_1_16;
	table->quantum = cursor_u8(&in);
	if (cursor_u8(&in) != word_size(file))
		return false;
	table->nr_functions = elf_read_word(file, &in);
	elf_read_word(file, &in); /* the number of files */
	table->text = 0;
	if (table->has_offsets) {
		table->text = pointer_at(file, address + (in.at - all.at)) ?: text_of_module(file);
		elf_read_word(file, &in);
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		*parts[i] = cursor_from(all, elf_read_word(file, &in));
	return !in.overrun && table->nr_functions && table->nr_functions < all.left &&
	       (table->text || !table->has_offsets) &&
	       read_function(table, table->nr_functions - 1, &last) &&
	       elf_may_be_code(file, last.start);
}

static bool find_header(struct go_table *table)
{
	const struct elf_file *file = table->file;
	const struct elf_section *section = elf_section_named(file, ".gopclntab") ?:
						    elf_section_named(file,
								      ".data.rel.ro.gopclntab");

	if (section)
		return read_header(table, section->header.sh_addr);
	/* The C linker, which programs with cgo need, merges that section of a PIE into another. */
	section = elf_section_named(file, ".data.rel.ro");
	if (!elf_section_bytes(file, section) || !elf_section_named(file, ".go.buildinfo"))
		return false;
	for (u64 at = 0; at < section->header.sh_size; at += word_size(file))
		if (read_header(table, section->header.sh_addr + at))
			return true;
	return false;
}

struct go_table *go_table_new(const struct elf_file *file)
{
	struct go_table table = { .file = file };

	return find_header(&table) ? xmemdup(&table, sizeof(table)) : NULL;
}

void go_table_free(struct go_table *table)
{
	free(table);
}

void go_table_add_symbols(const struct go_table *table, struct symtab *symtab)
{
	for (u64 i = 0; i < table->nr_functions; i++) {
		struct go_function function;
		const char *name;

		if (!read_function(table, i, &function) || symtab_find(symtab, function.start))
			continue;
		name = string_in(table->names, function.name);
		if (*name)
			symtab_add(symtab, (struct symbol_draft){
						   .start = function.start,
						   .size = function.end - function.start,
						   .name = name,
						   .binding = STB_GLOBAL,
						   .is_code = true,
					   });
	}
	symtab_commit(symtab, false);
}

/* A program is pairs of a change in the value and the distance for which it holds. -1 if none. */
static s32 value_at(const struct go_table *table, u32 program, u64 distance)
{
	struct cursor in = cursor_from(table->programs, program);
	u32 value = -1;

	for (u64 reached = 0; program && in.left;) {
		u32 change = cursor_uleb128(&in);

		if (!change && reached)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		reached += cursor_uleb128(&in) * table->quantum;
		if (distance < reached)
			return (s32)value;
	}
	return -1;
}

static bool find_function(const struct go_table *table, u64 address, struct go_function *function)
{
	u64 low = 0, high = table->nr_functions;

	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;

		*(function_start(table, middle) <= address ? &low : &high) = middle;
	}
	return read_function(table, low, function) && address >= function->start &&
	       address < function->end;
}

s32 go_table_frame_size(const struct go_table *table, u64 address)
{
	struct go_function function;

	if (!find_function(table, address, &function))
		return -1;
	return value_at(table, function.frame_program, address - function.start);
}

bool go_table_line(const struct go_table *table, u64 address, struct source_line *line)
{
	struct go_function function;
	struct cursor file_entry;
	s32 file, number;
	const char *path;

	if (!find_function(table, address, &function))
		return false;
	file = value_at(table, function.file_program, address - function.start);
	number = value_at(table, function.line_program, address - function.start);
	if (file < 0 || number <= 0)
		return false;
	file_entry = cursor_from(table->unit_files,
				 ((u64)function.first_file + file) * sizeof(u32));
	path = string_in(table->file_names, cursor_u32(&file_entry));
	if (file_entry.overrun || !*path)
		return false;
	*line = (struct source_line){ .file = path, .line = number };
	return true;
}
