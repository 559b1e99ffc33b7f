// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/link.h"

#include <elf.h>

#include "util/base/cursor.h"
#include "util/bench/alias.h"
#include "util/bench/child.h"

#define MAX_SECTIONS 1024
/* Between undefined symbols: room for a table, and no two in one cache set. */
#define UNDEFINED_SPACING 0x4040
/* What IACA's macros emit: mov $111 or $222 to %ebx, and a nop with two prefixes. */
#define IACA_BEGIN "\xbb\x6f\0\0\0\x64\x67\x90"
#define IACA_END "\xbb\xde\0\0\0\x64\x67\x90"
#define IACA_SIZE 8

struct linker {
	const struct file_map *object;
	struct linked_code *code;
	struct snippet *snippet;
	Elf64_Shdr symbols;
	size_t section; /* of the code */
	u64 begin, end; /* in it */
	u64 addresses[MAX_SECTIONS]; /* of the data sections that are placed */
	struct error *err;
};

static struct cursor object_part(const struct file_map *object, u64 offset, u64 size)
{
	struct cursor whole = cursor_of(object->data, object->size, false);

	cursor_take(&whole, offset);
	return cursor_split(&whole, size);
}

/* Zeroes, for what lies outside the file. */
static void object_copy(const struct file_map *object, u64 offset, void *to, size_t size)
{
	struct cursor part = object_part(object, offset, size);

	cursor_copy(&part, to, size);
}

static Elf64_Shdr section_at(const struct linker *linker, size_t index)
{
	Elf64_Ehdr header;
	Elf64_Shdr section = { 0 };

	object_copy(linker->object, 0, &header, sizeof(header));
	if (index < MIN(header.e_shnum, MAX_SECTIONS))
		object_copy(linker->object, header.e_shoff + index * sizeof(section), &section,
			    sizeof(section));
	return section;
}

#define for_each_section(linker, index, section) \
	for (size_t index = 1; ((section) = section_at(linker, index)).sh_type != SHT_NULL; index++)

static const char *symbol_at(const struct linker *linker, size_t index, Elf64_Sym *symbol)
{
	Elf64_Shdr strings = section_at(linker, linker->symbols.sh_link);
	struct cursor names = object_part(linker->object, strings.sh_offset, strings.sh_size);

	object_copy(linker->object, linker->symbols.sh_offset + index * sizeof(*symbol), symbol,
		    sizeof(*symbol));
	cursor_take(&names, symbol->st_name);
	return cursor_string(&names);
}

static size_t nr_symbols(const struct linker *linker)
{
	return linker->symbols.sh_size / sizeof(Elf64_Sym);
}

static const char *users_name(struct linker *linker, const char *name)
{
	struct out out = { 0 };

	alias_restore_names(&out, name);
	name = arena_strdup(&linker->code->arena, out_string(&out));
	out_free(&out);
	return name;
}

static bool find_symbol(const struct linker *linker, const char *part, Elf64_Sym *symbol)
{
	for (size_t i = 1; i < nr_symbols(linker); i++)
		if (strstr(symbol_at(linker, i, symbol), part))
			return true;
	return false;
}

static int choose_section(struct linker *linker)
{
	Elf64_Shdr section;

	for_each_section(linker, i, section)
	{
		if (!(section.sh_flags & SHF_EXECINSTR) || !section.sh_size)
			continue;
		if (linker->section)
			return error_set(
				linker->err,
				"the code is in several sections; keep one, or mark a part with # LLVM-MCA-BEGIN and # LLVM-MCA-END");
		linker->section = i;
	}
	return 0;
}

static int take_code(struct linker *linker)
{
	Elf64_Sym begin, end;
	bool has_begin = find_symbol(linker, REGION_BEGIN_SYMBOL, &begin);
	Elf64_Shdr section;
	struct cursor bytes;
	const u8 *first, *last;

	if (has_begin)
		linker->section = begin.st_shndx;
	else if (choose_section(linker) < 0)
		return -1;
	section = section_at(linker, linker->section);
	bytes = object_part(linker->object, section.sh_offset, section.sh_size);
	linker->begin = has_begin ? begin.st_value : 0;
	linker->end = bytes.left;
	if (find_symbol(linker, REGION_END_SYMBOL, &end)) {
		if (end.st_shndx != linker->section)
			return error_set(linker->err, "the region ends in another section");
		linker->end = MIN(end.st_value, bytes.left);
	} else if (bytes.left && (first = memmem(bytes.at, bytes.left, IACA_BEGIN, IACA_SIZE)) &&
		   (last = memmem(first, bytes.at + bytes.left - first, IACA_END, IACA_SIZE))) {
		linker->begin = first + IACA_SIZE - bytes.at;
		linker->end = last - bytes.at;
		linker->snippet->is_excerpt = true;
		notes_add(&linker->snippet->notes,
			  "only the region between IACA's markers is timed");
	}
	if (linker->begin < linker->end)
		out_bytes(&linker->code->bytes, bytes.at + linker->begin,
			  linker->end - linker->begin);
	return 0;
}

/* Gives the address of @size zeroed bytes, or 0. */
static u64 allocate_data(struct linker *linker, u64 size, u64 alignment)
{
	struct out *data = &linker->snippet->data;
	u64 offset = ALIGN_UP(data->len, CLAMP(alignment, 64, DATA_SIZE));

	if (size > DATA_SIZE || offset + size > DATA_SIZE) {
		error_format(linker->err, "the data is larger than %d MiB", DATA_SIZE >> 20);
		return 0;
	}
	out_repeat(data, 0, offset + size - data->len);
	return linker->snippet->data_address + offset;
}

static char *data_at(const struct linker *linker, u64 address)
{
	return linker->snippet->data.buf + (address - linker->snippet->data_address);
}

static int relocate_section(struct linker *linker, size_t index);

/* Only what the code reaches is placed, which leaves debug and unwind information out. */
static u64 place_section(struct linker *linker, size_t index)
{
	Elf64_Shdr section = section_at(linker, index);
	u64 address;

	if (section.sh_type == SHT_NULL) {
		error_format(linker->err, "the text has too many sections");
		return 0;
	}
	if (linker->addresses[index])
		return linker->addresses[index];
	if (!(address = allocate_data(linker, MAX(section.sh_size, 1), section.sh_addralign)))
		return 0;
	linker->addresses[index] = address;
	if (section.sh_type != SHT_NOBITS)
		object_copy(linker->object, section.sh_offset, data_at(linker, address),
			    section.sh_size);
	return relocate_section(linker, index) < 0 ? 0 : address;
}

/* Gives 0 on failure. */
static u64 resolve(struct linker *linker, size_t index, bool is_relative_in_code,
		   const char **undefined)
{
	Elf64_Sym symbol;
	const char *name = symbol_at(linker, index, &symbol);
	u64 address;

	if (index && (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_COMMON)) {
		*undefined = users_name(linker, name);
		return SCRATCH_GLOBALS + index * UNDEFINED_SPACING % GLOBALS_SPAN;
	}
	if (!index || symbol.st_shndx == SHN_ABS) {
		error_format(linker->err, "the code branches to a fixed address; use a label");
		return 0;
	}
	if (!(section_at(linker, symbol.st_shndx).sh_flags & SHF_EXECINSTR))
		return (address = place_section(linker, symbol.st_shndx)) ?
			       address + symbol.st_value :
			       0;
	if (is_relative_in_code) {
		*undefined = *name ? users_name(linker, name) : ".L in another section";
		return SCRATCH_GLOBALS;
	}
	error_format(
		linker->err,
		"the code needs its own address, as for a jump table, but it is timed in many copies; time one case");
	return 0;
}

static bool goes_through_got(u32 type)
{
	return type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX ||
	       type == R_X86_64_REX_GOTPCRELX;
}

static int relocate(struct linker *linker, size_t section, const Elf64_Rela *relocation)
{
	u32 type = ELF64_R_TYPE(relocation->r_info);
	bool in_code = section == linker->section;
	size_t size = type == R_X86_64_64 ? 8 : type == R_X86_64_PC8 ? 1 : 4;
	struct code_reference reference = {
		.offset = relocation->r_offset - linker->begin,
		.is_relative = type == R_X86_64_PC32 || type == R_X86_64_PLT32 ||
			       type == R_X86_64_PC8 || goes_through_got(type),
	};
	u64 place = linker->addresses[section] + relocation->r_offset, address, slot;

	if (relocation->r_offset + size >
		    (in_code ? linker->end : section_at(linker, section).sh_size) ||
	    (in_code && relocation->r_offset < linker->begin))
		return 0;
	/* An offset of 0 from %fs is in scratch memory. */
	if (type == R_X86_64_TPOFF32)
		return 0;
	if (!reference.is_relative && type != R_X86_64_64 && type != R_X86_64_32 &&
	    type != R_X86_64_32S)
		return error_set(linker->err, "the code needs a linker (relocation type %u)", type);
	address = resolve(linker, ELF64_R_SYM(relocation->r_info), in_code && reference.is_relative,
			  &reference.undefined);
	if (!address)
		return -1;
	if (goes_through_got(type)) {
		if (!(slot = allocate_data(linker, sizeof(address), 0)))
			return -1;
		memcpy(data_at(linker, slot), &address, sizeof(address));
		address = slot;
	}
	reference.value = address + relocation->r_addend;
	if (!in_code) {
		reference.value -= reference.is_relative ? place : 0;
		memcpy(data_at(linker, place), &reference.value, size);
		return 0;
	}
	if (!reference.is_relative)
		memcpy(linker->code->bytes.buf + reference.offset, &reference.value, size);
	vec_push(&linker->code->references, reference);
	return 0;
}

static int relocate_section(struct linker *linker, size_t index)
{
	Elf64_Shdr section;
	Elf64_Rela relocation;

	for_each_section(linker, i, section)
	{
		if (section.sh_type != SHT_RELA || section.sh_info != index)
			continue;
		for (u64 at = 0; at < section.sh_size; at += sizeof(relocation)) {
			object_copy(linker->object, section.sh_offset + at, &relocation,
				    sizeof(relocation));
			if (relocate(linker, index, &relocation) < 0)
				return -1;
		}
	}
	return 0;
}

static void take_labels(struct linker *linker)
{
	Elf64_Sym symbol;

	for (size_t i = 1; i < nr_symbols(linker); i++) {
		const char *name = symbol_at(linker, i, &symbol);

		if (*name && symbol.st_shndx == linker->section &&
		    !strstr(name, REGION_BEGIN_SYMBOL) && symbol.st_value >= linker->begin &&
		    symbol.st_value < linker->end)
			vec_push(&linker->code->labels,
				 (struct code_label){ symbol.st_value - linker->begin,
						      users_name(linker, name) });
	}
}

int link_object(struct linked_code *code, struct snippet *snippet, const struct file_map *object,
		struct error *err)
{
	struct linker linker = { object, code, snippet, .err = err };
	Elf64_Shdr section;

	for_each_section(&linker, i, section) if (section.sh_type == SHT_SYMTAB)
		linker.symbols = section;
	if (take_code(&linker) < 0)
		return -1;
	take_labels(&linker);
	return linker.section ? relocate_section(&linker, linker.section) : 0;
}

void linked_code_free(struct linked_code *code)
{
	out_free(&code->bytes);
	vec_free(&code->references);
	vec_free(&code->labels);
	arena_free(&code->arena);
}
