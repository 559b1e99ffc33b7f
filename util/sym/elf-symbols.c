// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/elf-symbols.h"

#include "util/sym/plt.h"

struct symbol_reader {
	const struct elf_file *file;
	Elf_Data *symbols, *large_indexes;
	size_t names;
	int next;
};

static struct symbol_reader symbol_reader_of(const struct elf_file *file, u32 type)
{
	const struct elf_section *table = elf_section_of_type(file, type);
	const struct elf_section *indexes = elf_section_of_type(file, SHT_SYMTAB_SHNDX);
	struct symbol_reader reader = { .file = file };

	if (table) {
		reader.symbols = elf_getdata(table->scn, NULL);
		reader.names = table->header.sh_link;
	}
	if (indexes && type == SHT_SYMTAB)
		reader.large_indexes = elf_getdata(indexes->scn, NULL);
	return reader;
}

/* The next symbol that has a name and lies in a section. */
static const char *next_symbol(struct symbol_reader *reader, GElf_Sym *symbol,
			       const struct elf_section **section)
{
	const struct elf_file *file = reader->file;
	Elf32_Word index;

	while (gelf_getsymshndx(reader->symbols, reader->large_indexes, reader->next++, symbol,
				&index)) {
		const char *name = elf_strptr(file->elf, reader->names, symbol->st_name);

		if (symbol->st_shndx != SHN_XINDEX)
			index = symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : 0;
		if (name && *name && index && index < file->sections.nr) {
			*section = &file->sections.v[index];
			return name;
		}
	}
	return NULL;
}

/* Arm and RISC-V mark where code and data begin with $x, $d and the like. */
static bool is_mapping_symbol(const struct elf_file *file, const char *name)
{
	u16 machine = file->header.e_machine;

	return name[0] == '$' &&
	       (machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV);
}

static bool names_code_or_data(const GElf_Sym *symbol, const struct elf_section *section)
{
	u8 visibility = GELF_ST_VISIBILITY(symbol->st_other);

	if (!(section->header.sh_flags & SHF_ALLOC))
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
	case STT_OBJECT:
		return true;
	case STT_NOTYPE:
		return visibility != STV_HIDDEN && visibility != STV_INTERNAL &&
		       (section->header.sh_flags & SHF_EXECINSTR || strstr(section->name, "data"));
	default:
		return false;
	}
}

static void load_table(struct symtab *symtab, const struct elf_file *file, u32 type)
{
	struct symbol_reader reader = symbol_reader_of(file, type);
	const struct elf_section *section;
	const char *name;
	GElf_Sym symbol;

	/* Growing by steps would leave the heap full of holes. */
	if (reader.symbols)
		vec_reserve(&symtab->drafts, reader.symbols->d_size / sizeof(Elf64_Sym));
	while ((name = next_symbol(&reader, &symbol, &section))) {
		const GElf_Shdr *header = &section->header;
		u8 kind = GELF_ST_TYPE(symbol.st_info);
		u64 start = symbol.st_value;

		if (!names_code_or_data(&symbol, section) || is_mapping_symbol(file, name) ||
		    plt_is_section(file, section))
			continue;
		if (file->header.e_type == ET_REL)
			start += header->sh_addr;
		if (file->header.e_machine == EM_ARM && kind == STT_FUNC)
			start &= ~(u64)1; /* the mark of Thumb code */
		if (start - header->sh_addr >= header->sh_size || symtab_find(symtab, start))
			continue;
		symtab_add(symtab, (struct symbol_draft){
					   .start = start,
					   .size = symbol.st_size,
					   .limit = header->sh_addr + header->sh_size,
					   .name = name,
					   .binding = GELF_ST_BIND(symbol.st_info),
					   .is_code = header->sh_flags & SHF_EXECINSTR,
					   .is_resolver = kind == STT_GNU_IFUNC,
					   .is_label = kind == STT_NOTYPE,
				   });
	}
	symtab_commit(symtab, false);
}

void elf_load_symbols(struct symtab *symtab, const struct elf_file *file,
		      const struct elf_file *debug, const struct elf_file *mini)
{
	/* Each table only fills the gaps of those before it. */
	if (debug)
		load_table(symtab, debug, SHT_SYMTAB);
	load_table(symtab, file, SHT_SYMTAB);
	load_table(symtab, file, SHT_DYNSYM);
	if (mini)
		load_table(symtab, mini, SHT_SYMTAB);
	plt_add_symbols(symtab, file);
}

bool elf_symbol_address(const struct elf_file *file, const char *wanted, u64 *address)
{
	struct symbol_reader reader = symbol_reader_of(file, SHT_SYMTAB);
	const struct elf_section *section;
	const char *name;
	GElf_Sym symbol;

	while ((name = next_symbol(&reader, &symbol, &section))) {
		if (!strcmp(name, wanted)) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}
