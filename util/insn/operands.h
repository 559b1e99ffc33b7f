/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The operands of x86-64 instructions. In a mask, bit n is the general register encoded as n. */
#ifndef BRPERF_INSN_OPERANDS_H
#define BRPERF_INSN_OPERANDS_H

#include "util/base/error.h"
#include "util/base/out.h"

struct operand_survey {
	u16 used; /* in any way; all of them if some bytes do not decode */
	u16 bases, indexes; /* of memory accesses */
	u32 instructions, branches;
};

struct operand_survey operands_survey(const u8 *code, size_t size);

/* Where the 32-bit displacement of a RIP-relative operand lies in the instruction; 0 if none. */
size_t operands_rip_displacement(const u8 *code, size_t size);
/* Makes a direct branch lead to the instruction after it. */
void operands_branch_to_next(u8 *code, size_t size);

/*
 * Each takes exactly one instruction, appends variants of it to @out, and gives how many, or -1.
 * Repeated, a chain's variants each wait for the one before, and spread ones do not.
 */
int operands_chain(const u8 *code, size_t size, struct out *out, struct error *err);
int operands_spread(const u8 *code, size_t size, struct out *out, struct notes *notes,
		    struct error *err);

#endif
