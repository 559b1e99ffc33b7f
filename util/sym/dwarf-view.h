/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows libdw the DWARF sections that we choose, and no others. */
#ifndef BRPERF_SYM_DWARF_VIEW_H
#define BRPERF_SYM_DWARF_VIEW_H

#include <elfutils/libdw.h>

#include "util/base/cursor.h"
#include "util/sym/elf-file.h"

enum debug_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_LINE,
	DEBUG_STR,
	DEBUG_LINE_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	NR_DEBUG_SECTIONS,
};

/*
 * Given a file, libdw inflates every section that it knows, opens whatever the file names, be it a
 * FIFO, and cannot take a unit out of a .dwp package. Zeroed is closed.
 */
struct dwarf_view {
	struct cursor sections[NR_DEBUG_SECTIONS];
	Dwarf *dwarf;
	Elf *elf;
	void *headers, *padded_info;
};

/* Takes those sections that @file has, with @suffix ("" or ".dwo") after their names. */
void dwarf_view_take_sections(struct dwarf_view *view, const struct elf_file *file,
			      const char *suffix);
/* Sets view->dwarf. The sections must outlive the view. Close it after a failure too. */
bool dwarf_view_open(struct dwarf_view *view);
void dwarf_view_close(struct dwarf_view *view);

/* Also from the entry that @die is an instance of. NULL if it has none. */
const char *die_text(Dwarf_Die *die, unsigned int attribute);
Dwarf_Word die_number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word fallback);

#endif
