// SPDX-License-Identifier: GPL-2.0-or-later
/* libdw gets an ELF file of headers alone, whose sections are then pointed at the real bytes. */
#include "util/sym/dwarf-view.h"

#include <elfutils/version.h>
#include <stdio.h>

#define NAME_SIZE 24

static const char section_names[NR_DEBUG_SECTIONS][NAME_SIZE] = {
	[DEBUG_INFO] = ".debug_info",	      [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_LINE] = ".debug_line",	      [DEBUG_STR] = ".debug_str",
	[DEBUG_LINE_STR] = ".debug_line_str", [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_ADDR] = ".debug_addr",	      [DEBUG_RANGES] = ".debug_ranges",
	[DEBUG_RNGLISTS] = ".debug_rnglists",
};

struct hollow_elf {
	Elf64_Ehdr header;
	Elf64_Shdr sections[NR_DEBUG_SECTIONS + 2]; /* the null section first, and the names last */
	char names[NR_DEBUG_SECTIONS + 1][NAME_SIZE];
};

void dwarf_view_take_sections(struct dwarf_view *view, const struct elf_file *file,
			      const char *suffix)
{
	for (size_t i = 0; i < NR_DEBUG_SECTIONS; i++) {
		char *name = xasprintf("%s%s", section_names[i], suffix);

		view->sections[i] = elf_debug_section(file, name);
		free(name);
	}
}

/* Before 0.189, libdw checks where a string starts, but not that it ends. */
static void drop_unended_string(struct cursor *strings, bool admits_size)
{
	const u8 *last = strings->left ? memrchr(strings->at, '\0', strings->left) : NULL;

	strings->left = last ? last - strings->at + !admits_size : 0;
}

/* The same for a string within the last entry. A sound childless unit may end in any byte. */
static void pad_info(struct dwarf_view *view)
{
	struct cursor *info = &view->sections[DEBUG_INFO];

	if (info->left && info->at[info->left - 1])
		info->at = view->padded_info = memcpy(xcalloc(info->left + 1, 1), info->at,
						      info->left);
}

static void to_file_order(void *data, size_t size, Elf_Type type, unsigned int order)
{
	Elf_Data piece = { .d_buf = data, .d_type = type, .d_size = size, .d_version = EV_CURRENT };

	elf64_xlatetof(&piece, &piece, order);
}

static struct hollow_elf *hollow_elf_new(const struct cursor *sections)
{
	bool big = sections[DEBUG_INFO].swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	u8 order = big ? ELFDATA2MSB : ELFDATA2LSB;
	struct hollow_elf *elf = xcalloc(1, sizeof(*elf));

	elf->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT },
		.e_shoff = offsetof(struct hollow_elf, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = ARRAY_SIZE(elf->sections),
		.e_shstrndx = NR_DEBUG_SECTIONS + 1,
	};
	memcpy(elf->names[1], section_names, sizeof(section_names));
	for (size_t i = 0; i < NR_DEBUG_SECTIONS; i++)
		elf->sections[i + 1] = (Elf64_Shdr){
			.sh_name = (i + 1) * NAME_SIZE,
			.sh_type = sections[i].left ? SHT_PROGBITS : SHT_NOBITS,
			.sh_size = 1,
		};
	elf->sections[NR_DEBUG_SECTIONS + 1] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct hollow_elf, names),
		.sh_size = sizeof(elf->names),
	};
	to_file_order(&elf->header, sizeof(elf->header), ELF_T_EHDR, order);
	to_file_order(elf->sections, sizeof(elf->sections), ELF_T_SHDR, order);
	return elf;
}

static void point_at(Elf_Scn *scn, const struct cursor *bytes)
{
	/* Which of the two libdw asks for depends on its version. */
	Elf_Data *both[] = { elf_rawdata(scn, NULL), elf_getdata(scn, NULL) };

	for (size_t i = 0; i < ARRAY_SIZE(both) && both[i]; i++) {
		both[i]->d_buf = (void *)bytes->at;
		both[i]->d_size = bytes->left;
	}
}

bool dwarf_view_open(struct dwarf_view *view)
{
	struct cursor shown[NR_DEBUG_SECTIONS];

	pad_info(view);
	memcpy(shown, view->sections, sizeof(shown));
	/* In .debug_str those also admit an offset that equals the size. */
	drop_unended_string(&shown[DEBUG_STR], !_ELFUTILS_PREREQ(0, 189));
	drop_unended_string(&shown[DEBUG_LINE_STR], false);
	view->headers = hollow_elf_new(shown);
	view->elf = elf_memory(view->headers, sizeof(struct hollow_elf));
	for (size_t i = 0; i < NR_DEBUG_SECTIONS; i++)
		if (shown[i].left)
			point_at(elf_getscn(view->elf, i + 1), &shown[i]);
	view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
	return view->dwarf;
}

void dwarf_view_close(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	free(view->headers);
	free(view->padded_info);
	*view = (struct dwarf_view){ 0 };
}

const char *die_text(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word fallback)
{
	Dwarf_Attribute found;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, attribute, &found), &value) ? fallback : value;
}
