/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF's functions, and the calls that were inlined into them. */
#ifndef BRPERF_SYM_FRAMES_H
#define BRPERF_SYM_FRAMES_H

#include "util/sym/dwarf-view.h"

struct function_range {
	u64 start, end;
	u64 entry; /* its offset, which holds in any view of the DWARF */
};

/* Code of a call that was inlined into a function, and not into another such call. */
struct inline_site {
	u64 start, end;
	u64 entry;
	u64 call_file;
	u32 call_line;
};

/* The functions of one unit. */
struct function_index {
	const struct elf_file *file;
	u64 base; /* of a split unit, its skeleton's address; else 0 */
	VEC(struct function_range) ranges;
	VEC(struct inline_site) sites;
};

struct dwarf_frame {
	const char *function; /* NULL for the outermost, which has a symbol */
	u64 call_file; /* where the next frame calls it, if it is inlined */
	u32 call_line;
	u32 start_line;
};

/* After index->file and index->base are set. */
void function_index_fill(struct function_index *index, Dwarf_Die *unit);
void function_index_free(struct function_index *index);
/* NULL if the code was not inlined. It does not use libdw. */
const struct inline_site *function_index_site(const struct function_index *index, u64 address);
/* The outermost first. The strings are libdw's. */
size_t function_index_frames(const struct function_index *index, Dwarf *dwarf, u64 address,
			     struct dwarf_frame *frames, size_t max);

#endif
