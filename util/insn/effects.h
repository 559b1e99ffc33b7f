/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an x86 instruction computes, and which registers and memory it uses. */
#ifndef BRPERF_INSN_EFFECTS_H
#define BRPERF_INSN_EFFECTS_H

#include "util/insn/insn.h"

enum insn_category {
	CATEGORY_MOVE,
	CATEGORY_STACK,
	CATEGORY_ADD, /* and subtract, minimum, maximum, lea */
	CATEGORY_MULTIPLY,
	CATEGORY_FMA,
	CATEGORY_DIVIDE, /* and square root */
	CATEGORY_LOGIC,
	CATEGORY_SHIFT,
	CATEGORY_BITS,
	CATEGORY_COMPARE,
	CATEGORY_SELECT,
	CATEGORY_CONVERT,
	CATEGORY_SHUFFLE,
	CATEGORY_CRYPTO,
	CATEGORY_STRING,
	CATEGORY_ATOMIC,
	CATEGORY_CONDITIONAL,
	CATEGORY_JUMP,
	CATEGORY_CALL,
	CATEGORY_RETURN,
	CATEGORY_SYSCALL,
	CATEGORY_NOP,
	CATEGORY_OTHER,
	NR_CATEGORIES,
};

extern const char *const insn_category_names[NR_CATEGORIES];

/* Whole registers: the general ones by their encoding, then these. x87's are left out. */
enum {
	REG_STACK_POINTER = 4,
	REG_FRAME_POINTER = 5,
	REG_FIRST_VECTOR = 16,
	REG_FIRST_MASK = 48,
	REG_FLAGS = 56,
	REG_LOADED, /* stands for the value of the memory operand */
	REG_NONE, /* always 0 */
	NR_REGS,
};

#define GENERAL_REGS (BIT(REG_FIRST_VECTOR) - 1)

/* constant + the sum of factor * register */
struct linear_form {
	u8 regs[2];
	u64 factors[2];
	u64 constant;
};

struct insn_effects {
	enum insn_category category;
	const char *extension; /* "BASE", "SSE2", "AVX2": equal names are equal pointers */
	u16 vector_bits; /* 0 for a scalar instruction */
	u8 length;
	bool is_float;
	bool loads, stores;
	/* Bit n is register n. The stack pointer of push, pop, call and ret is left out. */
	u64 reads, writes; /* @reads is without those that only make the address */

	u16 access_size; /* of the explicit memory operand, in bytes; 0 if there is none */
	u64 address_reads;
	struct linear_form address;

	bool is_linear; /* its integer result is @result, but for overflow */
	struct linear_form result;
	u8 last_source; /* the register of its last operand, such as a divisor; or REG_NONE */
};

/* False if the bytes are no instruction, or @arch is not x86. */
bool insn_effects(enum insn_arch arch, const u8 *code, size_t size, u64 address,
		  struct insn_effects *effects);

#endif
