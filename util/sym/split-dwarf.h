/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the entries that -gsplit-dwarf moved out of a binary, in a .dwo file or a .dwp package. */
#ifndef BRPERF_SYM_SPLIT_DWARF_H
#define BRPERF_SYM_SPLIT_DWARF_H

#include "util/sym/dwarf-view.h"

/* Where to look. Zeroed but for the first two is ready. */
struct split_search {
	const char *symfs;
	const char *binaries[2]; /* its path as found, and as recorded */
	bool package_sought;
	struct elf_file *package;
};

struct split_unit {
	struct elf_file *dwo; /* NULL for a unit of the package */
	struct dwarf_view view;
	Dwarf_Die die;
};

/* The name of the .dwo file, or NULL if the unit @die is whole. */
const char *split_unit_name(Dwarf_Die *die);
/* The other half of @die, which is a unit of @main. NULL if it is not at hand. */
struct split_unit *split_unit_open(struct split_search *search, const struct dwarf_view *main,
				   Dwarf_Die *die);
void split_unit_close(struct split_unit *unit);
/* After its units. */
void split_search_end(struct split_search *search);

#endif
