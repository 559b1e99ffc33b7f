/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF's functions, and the calls that were inlined into them. */
#ifndef BRPERF_SYM_FRAMES_H
#define BRPERF_SYM_FRAMES_H

#include <elfutils/libdw.h>

#include "util/base/vec.h"

struct function_range {
	u64 start, end;
	Dwarf_Die die;
};

typedef VEC(struct function_range) function_ranges;

struct dwarf_frame {
	const char *function; /* NULL for the outermost, which has a symbol */
	const char *call_file; /* where the next frame calls it, if it is inlined */
	u32 call_line;
};

void functions_index(function_ranges *functions, Dwarf_Die *unit);
/* The outermost first. The strings are libdw's. */
size_t functions_frames(const function_ranges *functions, u64 address, struct dwarf_frame *frames,
			size_t max);

#endif
