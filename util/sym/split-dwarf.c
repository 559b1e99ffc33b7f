// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A split unit takes its addresses, and before DWARF 5 its ranges, from the binary. With its part
 * of each of those sections it reads like a whole one.
 */
#include "util/sym/split-dwarf.h"

#include <dwarf.h>

#include "util/base/text.h"

struct skeleton {
	u64 id;
	struct cursor addresses, ranges;
};

const char *split_unit_name(Dwarf_Die *die)
{
	Dwarf_Attribute name;

	return dwarf_formstring(dwarf_attr(die, DW_AT_dwo_name, &name) ?:
					dwarf_attr(die, DW_AT_GNU_dwo_name, &name));
}

static u64 unit_id(Dwarf_CU *unit)
{
	u64 id = 0;

	dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

static bool open_view(struct split_unit *unit, const struct skeleton *skeleton)
{
	Dwarf_CU *next = NULL;
	u8 type;

	unit->view.sections[DEBUG_ADDR] = skeleton->addresses;
	unit->view.sections[DEBUG_RANGES] = skeleton->ranges;
	if (dwarf_view_open(&unit->view))
		while (!dwarf_get_units(unit->view.dwarf, next, &next, NULL, &type, &unit->die,
					NULL))
			if (type == DW_UT_split_compile && unit_id(next) == skeleton->id)
				return true;
	dwarf_view_close(&unit->view);
	return false;
}

/* Frees @path. */
static bool try_dwo(struct split_unit *unit, const struct skeleton *skeleton, char *path)
{
	unit->dwo = elf_file_open(path, NULL);
	free(path);
	if (!unit->dwo)
		return false;
	/* With -fdebug-types-section each type has a section by this name too. */
	vec_for_each(section, &unit->dwo->sections) {
		if (!ends_with(section->name, "debug_info.dwo"))
			continue;
		dwarf_view_take_sections(&unit->view, unit->dwo, ".dwo");
		unit->view.sections[DEBUG_INFO] = elf_section_inflated(unit->dwo, section);
		if (open_view(unit, skeleton))
			return true;
	}
	elf_file_close(unit->dwo);
	unit->dwo = NULL;
	return false;
}

static bool find_dwo(struct split_unit *unit, const struct skeleton *skeleton,
		     const struct split_search *search, Dwarf_Die *die)
{
	const char *name = split_unit_name(die);
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute));

	if (*name == '/' || !folder)
		folder = "";
	if ((*search->symfs &&
	     try_dwo(unit, skeleton, xasprintf("%s/%s/%s", search->symfs, folder, name))) ||
	    try_dwo(unit, skeleton, xasprintf("%s%s%s", folder, *folder ? "/" : "", name)))
		return true;
	/* The build tree may have moved, with the binary anywhere in it. */
	for (size_t i = 0; i < ARRAY_SIZE(search->binaries); i++) {
		const char *binary = search->binaries[i];
		int len = (int)(path_basename(binary) - binary);

		for (const char *tail = name; tail && *tail; tail = strchr(tail + 1, '/'))
			if (try_dwo(unit, skeleton, xasprintf("%.*s%s", len, binary, tail)))
				return true;
	}
	return false;
}

static struct cursor *indexed_section(struct dwarf_view *view, u32 column, bool is_gnu_index)
{
	switch (column) {
	case DW_SECT_INFO:
		return &view->sections[DEBUG_INFO];
	case DW_SECT_ABBREV:
		return &view->sections[DEBUG_ABBREV];
	case DW_SECT_STR_OFFSETS:
		return &view->sections[DEBUG_STR_OFFSETS];
	case DW_SECT_RNGLISTS:
		return is_gnu_index ? NULL : &view->sections[DEBUG_RNGLISTS];
	default:
		return NULL;
	}
}

/* Narrows the sections of a package to the parts that its @index gives for the unit @id. */
static bool narrow_to_unit(struct dwarf_view *view, struct cursor index, u64 id)
{
	bool is_gnu_index = cursor_u32(&index) == 2;
	u64 row_size = (u64)cursor_u32(&index) * sizeof(u32);
	u64 nr_units = cursor_u32(&index), nr_slots = cursor_u32(&index), row = 0;
	struct cursor ids = cursor_split(&index, nr_slots * sizeof(u64));
	struct cursor rows = cursor_split(&index, nr_slots * sizeof(u32));
	struct cursor columns = cursor_split(&index, row_size);
	struct cursor offsets = cursor_split(&index, nr_units * row_size);
	struct cursor sizes = cursor_split(&index, nr_units * row_size);

	while (ids.left && !row) {
		row = cursor_u32(&rows);
		if (cursor_u64(&ids) != id)
			row = 0;
	}
	if (index.overrun || !row || row > nr_units)
		return false;
	cursor_take(&offsets, (row - 1) * row_size);
	cursor_take(&sizes, (row - 1) * row_size);
	while (columns.left) {
		struct cursor *section = indexed_section(view, cursor_u32(&columns), is_gnu_index);
		u32 offset = cursor_u32(&offsets), size = cursor_u32(&sizes);

		if (section) {
			cursor_take(section, offset);
			*section = cursor_split(section, size);
		}
	}
	return true;
}

static const struct elf_file *package_of(struct split_search *search)
{
	for (size_t i = 0; i < ARRAY_SIZE(search->binaries) && !search->package_sought; i++) {
		char *path = xasprintf("%s%s.dwp", i ? search->symfs : "", search->binaries[i]);

		search->package = search->package ?: elf_file_open(path, NULL);
		free(path);
	}
	search->package_sought = true;
	return search->package;
}

static bool find_in_package(struct split_unit *unit, const struct skeleton *skeleton,
			    const struct elf_file *package)
{
	if (!package)
		return false;
	dwarf_view_take_sections(&unit->view, package, ".dwo");
	return narrow_to_unit(&unit->view, elf_debug_section(package, ".debug_cu_index"),
			      skeleton->id) &&
	       open_view(unit, skeleton);
}

struct split_unit *split_unit_open(struct split_search *search, const struct dwarf_view *main,
				   Dwarf_Die *die)
{
	struct skeleton skeleton = { unit_id(die->cu), main->sections[DEBUG_ADDR],
				     main->sections[DEBUG_RANGES] };
	struct split_unit *unit = xcalloc(1, sizeof(*unit));

	cursor_take(&skeleton.addresses,
		    die_number(die, DW_AT_addr_base, die_number(die, DW_AT_GNU_addr_base, 0)));
	cursor_take(&skeleton.ranges, die_number(die, DW_AT_GNU_ranges_base, 0));
	if (find_in_package(unit, &skeleton, package_of(search)) ||
	    find_dwo(unit, &skeleton, search, die))
		return unit;
	free(unit);
	return NULL;
}

void split_unit_close(struct split_unit *unit)
{
	if (!unit)
		return;
	dwarf_view_close(&unit->view);
	elf_file_close(unit->dwo);
	free(unit);
}

void split_search_end(struct split_search *search)
{
	elf_file_close(search->package);
}
