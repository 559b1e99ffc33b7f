// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linkers differ in the size and order of PLT stubs, but each stub jumps through a slot of the GOT,
 * and a relocation says what goes into that slot. So the stubs are decoded, not counted.
 */
#include "util/sym/plt.h"

#include "util/base/cursor.h"
#include "util/base/hash.h"
#include "util/base/text.h"

#define X86_STUB_SIZE 16
#define ARM64_STUB_SIZE 24 /* with branch protection */

struct slot {
	u64 key; /* its address */
	const char *name;
	u64 resolver; /* of an indirect function */
};

struct stub {
	u64 start, end, slot;
};

struct plt {
	const struct elf_file *file;
	struct symtab *symtab;
	HASH(struct slot) slots;
	VEC(struct stub) stubs;
	const struct elf_section *got, *got_plt;
};

bool plt_is_section(const struct elf_file *file, const struct elf_section *section)
{
	u16 machine = file->header.e_machine;

	return (machine == EM_X86_64 || machine == EM_386 || machine == EM_AARCH64) &&
	       (starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt"));
}

/* These machines' instructions are little-endian. */
static struct cursor code_cursor(const u8 *code, size_t size)
{
	return cursor_of(code, size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static bool skip_bytes(struct cursor *code, const char *opcode, size_t operand_size)
{
	size_t len = strlen(opcode);

	if (code->left < len + operand_size || memcmp(code->at, opcode, len) != 0)
		return false;
	return cursor_take(code, len + operand_size);
}

/* Each gives the length up to the end of what it decoded, or 0 if no stub starts at @address. */
static size_t decode_x86_stub(const struct elf_file *file, struct cursor code, u64 address, u64 got,
			      u64 *slot)
{
	bool wide = file->header.e_machine == EM_X86_64;
	size_t size = code.left;

	skip_bytes(&code, wide ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb", 0); /* endbr */
	skip_bytes(&code, wide ? "\x41\xbb" : "\xb9", 4); /* mold: mov $index, %reg */
	skip_bytes(&code, "\xf2", 0); /* bnd */
	if (skip_bytes(&code, "\xff\x25", 0)) {
		*slot = cursor_u32(&code);
		if (wide)
			*slot = address + (size - code.left) + (s64)(s32)*slot;
	} else if (!wide && skip_bytes(&code, "\xff\xa3", 0)) { /* jmp *offset(%ebx) */
		*slot = (u32)(got + cursor_u32(&code));
	} else {
		return 0;
	}
	return code.overrun ? 0 : size - code.left;
}

static size_t decode_arm64_stub(struct cursor code, u64 address, u64 *slot)
{
	size_t size = code.left;
	u32 adrp, ldr;
	u64 pages;

	if (skip_bytes(&code, "\x5f\x24\x03\xd5", 0)) /* bti c */
		address += 4;
	adrp = cursor_u32(&code);
	ldr = cursor_u32(&code);
	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	pages = (pages ^ BIT(20)) - BIT(20);
	*slot = ALIGN_DOWN(address, 4096) + (pages << 12) + (ldr >> 10 & 0xfff) * 8;
	return size - code.left;
}

static void find_stubs(struct plt *plt, const struct elf_section *section, u64 got)
{
	const u8 *bytes = elf_section_bytes(plt->file, section);
	bool arm64 = plt->file->header.e_machine == EM_AARCH64;
	u64 size = section->header.sh_size, step = arm64 ? 4 : 8;

	for (u64 at = 0; bytes && at < size;) {
		struct cursor code = code_cursor(bytes + at, size - at);
		u64 address = section->header.sh_addr + at, slot = 0;
		size_t len = arm64 ? decode_arm64_stub(code, address, &slot) :
				     decode_x86_stub(plt->file, code, address, got, &slot);

		if (len) {
			u64 end = address + MIN(size - at, arm64 ? ARM64_STUB_SIZE : X86_STUB_SIZE);

			if (plt->stubs.nr && vec_last(&plt->stubs)->start < address)
				vec_last(&plt->stubs)->end = MIN(vec_last(&plt->stubs)->end,
								 address);
			vec_push(&plt->stubs, (struct stub){ address, end, slot });
			hash_get(&plt->slots, slot);
		}
		at += len ? ALIGN_UP(len, step) : step;
	}
}

/* A relocation without an addend finds it in the slot. Only i386 has them, hence 32 bits. */
static u64 slot_contents(const struct elf_file *file, u64 address)
{
	const struct elf_segment *segment = elf_segment_at_address(file, address);
	struct cursor slot;

	if (!segment)
		return 0;
	slot = code_cursor(file->image + segment->offset, segment->size);
	cursor_take(&slot, address - segment->address);
	return cursor_u32(&slot);
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static bool holds(const struct elf_section *section, u64 address)
{
	return section && address - section->header.sh_addr < section->header.sh_size;
}

/* Code reads the GOT directly too, as with -fno-plt. */
static void add_slot_symbol(struct plt *plt, u64 address, const char *name)
{
	symtab_add(plt->symtab,
		   (struct symbol_draft){
			   .start = address,
			   .size = plt->file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
			   .name = arena_printf(&plt->symtab->names, "%s@got", name),
		   });
}

static void name_slots(struct plt *plt, const struct elf_section *relocations)
{
	const struct elf_file *file = plt->file;
	u32 link = relocations->header.sh_link;
	const struct elf_section *table = &file->sections.v[link < file->sections.nr ? link : 0];
	Elf_Data *data = elf_getdata(relocations->scn, NULL);
	Elf_Data *symbols = elf_getdata(table->scn, NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
		struct slot *slot = hash_find(&plt->slots, relocation.r_offset);
		int index = GELF_R_SYM(relocation.r_info);
		const char *name = NULL;

		if (!holds(plt->got, relocation.r_offset) &&
		    !holds(plt->got_plt, relocation.r_offset) && !slot)
			continue;
		if (index && gelf_getsym(symbols, index, &symbol))
			name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
		if (name && *name)
			add_slot_symbol(plt, relocation.r_offset, name);
		if (slot && name)
			slot->name = name;
		else if (slot)
			slot->resolver = relocation.r_addend ? (u64)relocation.r_addend :
							       slot_contents(file, slot->key);
	}
}

/* NULL for the stub that calls the dynamic linker, whose slot has no relocation. */
static const char *stub_name(struct plt *plt, const struct stub *stub)
{
	const struct slot *slot = hash_find(&plt->slots, stub->slot);
	const struct elf_segment *segment = elf_segment_at_address(plt->file, stub->start);
	const struct symbol *resolver = symtab_find(plt->symtab, slot->resolver);
	struct arena *names = &plt->symtab->names;

	if (slot->name)
		return arena_printf(names, "%s@plt", slot->name);
	if (!slot->resolver || !segment)
		return NULL;
	if (resolver && resolver->start == slot->resolver)
		return arena_printf(names, "%s@plt", resolver->raw_name);
	return arena_printf(names, "offset_%#" PRIx64 "@plt",
			    stub->start - segment->address + segment->offset);
}

static void add_symbol(struct symtab *symtab, const char *name, u64 start, u64 size, u64 limit)
{
	symtab_add(symtab, (struct symbol_draft){ .start = start,
						  .size = size,
						  .limit = limit,
						  .name = name,
						  .binding = STB_GLOBAL,
						  .is_code = true,
						  .is_filler = !size });
}

void plt_add_symbols(struct symtab *symtab, const struct elf_file *file)
{
	struct plt plt = { .file = file,
			   .symtab = symtab,
			   .got = elf_section_named(file, ".got"),
			   .got_plt = elf_section_named(file, ".got.plt") };
	const struct elf_section *got = plt.got_plt ?: plt.got;

	vec_for_each(section, &file->sections) {
		const GElf_Shdr *header = &section->header;

		if (!plt_is_section(file, section) || !(header->sh_flags & SHF_ALLOC))
			continue;
		find_stubs(&plt, section, got ? got->header.sh_addr : 0);
		/* What comes before the first stub goes by the name of the section. */
		add_symbol(symtab, section->name, header->sh_addr, 0,
			   header->sh_addr + header->sh_size);
	}
	vec_for_each(section, &file->sections)
		if (got && section->header.sh_flags & SHF_ALLOC &&
		    (section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL))
			name_slots(&plt, section);
	vec_for_each(stub, &plt.stubs) {
		const char *name = stub_name(&plt, stub);

		if (name)
			add_symbol(symtab, name, stub->start, stub->end - stub->start, 0);
	}
	symtab_commit(symtab, true);
	hash_free(&plt.slots);
	vec_free(&plt.stubs);
}
