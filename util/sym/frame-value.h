/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reduces the DWARF expressions of unwind tables to one sum and at most one load. */
#ifndef BRPERF_SYM_FRAME_VALUE_H
#define BRPERF_SYM_FRAME_VALUE_H

#include <elfutils/libdw.h>

#include "util/sym/frame-table.h"

/* A rule holds at one address, so the program counter is a constant, as a PLT's rule needs. */
struct program_counter {
	u32 number;
	u64 address;
};

/* Each is false if the expression has no such form. */
bool frame_value_of_expression(struct frame_value *value, const Dwarf_Op *ops, size_t nr,
			       struct program_counter pc);
/* For an expression that says where the value is. */
bool frame_value_of_location(struct frame_value *value, const Dwarf_Op *ops, size_t nr,
			     struct program_counter pc);

#endif
