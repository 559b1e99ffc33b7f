// SPDX-License-Identifier: GPL-2.0-or-later
/* libdw splits the section into entries, but leaves their addresses encoded. */
#include "util/sym/eh-frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/base/hash.h"
#include "util/base/out.h"

#define FORMAT_BITS 0x0f

struct cie {
	u64 key; /* its offset */
	u8 encoding; /* of the addresses in its FDEs */
};

/* Bytes of the file, and where they are loaded. */
struct loaded_bytes {
	const struct elf_file *file;
	struct cursor all;
	u64 address;
};

static u64 read_number(const struct elf_file *file, struct cursor *in, u8 format)
{
	switch (format) {
	case DW_EH_PE_absptr:
		return elf_read_word(file, in);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return cursor_leb128(in, format == DW_EH_PE_sleb128);
	case DW_EH_PE_udata2:
		return cursor_u16(in);
	case DW_EH_PE_sdata2:
		return (s16)cursor_u16(in);
	case DW_EH_PE_udata4:
		return cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (s32)cursor_u32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(in);
	default:
		in->overrun = true;
		return 0;
	}
}

static u64 read_address(const struct loaded_bytes *bytes, struct cursor *in, u8 encoding)
{
	u64 here = bytes->address + (in->at - bytes->all.at);
	u64 address = read_number(bytes->file, in, encoding & FORMAT_BITS);

	if ((encoding & ~FORMAT_BITS) == DW_EH_PE_pcrel)
		address += here;
	else if (encoding & ~FORMAT_BITS)
		in->overrun = true;
	return bytes->file->header.e_ident[EI_CLASS] == ELFCLASS32 ? (u32)address : address;
}

static u8 address_encoding(const struct elf_file *file, const Dwarf_CIE *cie)
{
	struct cursor in = elf_cursor(file, cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_u8(&in);
		if (*letter == 'L')
			cursor_u8(&in);
		else if (*letter == 'P')
			read_number(file, &in, cursor_u8(&in) & FORMAT_BITS);
	}
	return DW_EH_PE_absptr;
}

static struct loaded_bytes bytes_at_address(const struct elf_file *file, u64 address)
{
	return (struct loaded_bytes){ file, elf_bytes_at_address(file, address), address };
}

/* A file without section headers still tells the unwinder where the table is. */
static struct loaded_bytes find_table(const struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".eh_frame");
	const u8 *bytes = elf_section_bytes(file, section);
	struct loaded_bytes index;
	struct cursor in;
	u8 encoding;

	if (bytes)
		return (struct loaded_bytes){ file,
					      elf_cursor(file, bytes, section->header.sh_size),
					      section->header.sh_addr };
	if (!file->eh_frame_index)
		return (struct loaded_bytes){ .file = file };
	index = bytes_at_address(file, file->eh_frame_index);
	in = cursor_from(index.all, 1);
	encoding = cursor_u8(&in);
	cursor_take(&in, 2);
	return bytes_at_address(file, read_address(&index, &in, encoding));
}

static void add_function(struct symtab *symtab, const struct loaded_bytes *table,
			 const Dwarf_FDE *fde, u8 encoding, struct out *name)
{
	struct cursor in = elf_cursor(table->file, fde->start, fde->end - fde->start);
	u64 start = read_address(table, &in, encoding);
	u64 size = read_number(table->file, &in, encoding & FORMAT_BITS);

	if (in.overrun || !elf_may_be_code(table->file, start))
		return;
	name->len = 0;
	out_str(name, "sub_");
	out_hex(name, start, 0, ' ');
	symtab_add(symtab, (struct symbol_draft){
				   .start = start,
				   .size = MIN(size, table->file->code_end - start),
				   .name = arena_strdup(&symtab->names, out_string(name)),
				   .is_code = true,
				   .is_unnamed = true,
			   });
}

void eh_frame_load(struct symtab *symtab, const struct elf_file *file)
{
	struct loaded_bytes table = find_table(file);
	Elf_Data data = { .d_buf = (void *)table.all.at, .d_size = table.all.left };
	HASH(struct cie) cies = { 0 };
	struct out name = { 0 };
	Dwarf_CFI_Entry entry;

	/* A module's addresses are of no use until it is relocated. */
	if (file->header.e_type == ET_REL)
		return;
	for (Dwarf_Off at = 0, next;
	     !dwarf_next_cfi(file->header.e_ident, &data, true, at, &next, &entry); at = next) {
		const struct cie *cie;

		if (dwarf_cfi_cie_p(&entry))
			hash_get(&cies, at)->encoding = address_encoding(file, &entry.cie);
		else if ((cie = hash_find(&cies, entry.fde.CIE_pointer)))
			add_function(symtab, &table, &entry.fde, cie->encoding, &name);
	}
	symtab_commit(symtab, false);
	out_free(&name);
	hash_free(&cies);
}

static u64 relative_at(const struct elf_file *file, u64 address, u64 base)
{
	struct cursor in = elf_bytes_at_address(file, address);

	return base + (s32)cursor_u32(&in);
}

bool eh_frame_function_at(const struct elf_file *file, u64 address, u64 *start, u64 *size)
{
	static const u8 usual_head[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const u64 index = file->eh_frame_index, table = index + 12;
	struct cursor head = elf_bytes_at_address(file, index);
	u64 low = 0, high = (u32)relative_at(file, index + 8, 0), fde;

	if (!index || head.left < sizeof(usual_head) ||
	    memcmp(head.at, usual_head, sizeof(usual_head)) != 0)
		return false;
	while (high - low > 1) {
		u64 middle = low + (high - low) / 2;

		*(relative_at(file, table + 8 * middle, index) <= address ? &low : &high) = middle;
	}
	*start = relative_at(file, table + 8 * low, index);
	fde = relative_at(file, table + 8 * low + 4, index);
	*size = (u32)relative_at(file, fde + 12, 0);
	/* The first shows that the FDE has the usual encoding too. */
	return relative_at(file, fde + 8, fde + 8) == *start && address - *start < *size;
}
