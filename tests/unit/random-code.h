/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Generates programs for the tests of the translator. */
#ifndef BRPERF_TESTS_UNIT_RANDOM_CODE_H
#define BRPERF_TESTS_UNIT_RANDOM_CODE_H

#include "util/base/random.h"
#include "util/insn/x86-relocate.h"

#define RANDOM_DATA_SIZE 256

/* A seeded x86-64 program with every kind of branch and operand that translation rewrites. */
struct random_code {
	u8 *start, *end; /* it ends by reaching a ud2 at @end */
	u8 *data, *stack_top;
	u8 *memory, *at;
	u64 seed;
	struct random random;
	u32 nr_pointers;
};

void random_code_make(struct random_code *code, u64 seed, u64 address);
/* Puts its memory, and the registers in @gpr, as they must be at its start. */
void random_code_reset(struct random_code *code, u64 *gpr);
void random_code_free(struct random_code *code);

#endif
