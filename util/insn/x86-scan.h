/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A length decoder for x86-64 that needs no library. */
#ifndef BRPERF_INSN_X86_SCAN_H
#define BRPERF_INSN_X86_SCAN_H

#include "util/base/types.h"

/*
 * Finds the length of an x86-64 instruction, and what must be known to move it. This runs inside
 * recorded programs, where no library can, and takes a twentieth of the time of a full decoder. It
 * gives a length to some invalid instructions too; those fault wherever they run.
 */

#define X86_LONGEST_INSN 15

enum x86_register {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	X86_NR_REGISTERS = 16
};

enum x86_kind {
	X86_PLAIN,
	X86_JCC,
	X86_LOOP, /* loop, loope, loopne and jrcxz, which have only a short form */
	X86_JMP,
	X86_CALL,
	X86_JMP_INDIRECT,
	X86_CALL_INDIRECT,
	X86_RET,
	X86_SYSCALL,
	X86_UNMOVABLE, /* traps, far branches, transactions, users of gs; its size is not known */
};

struct x86_insn {
	const u8 *bytes;
	u64 pc;
	u64 target; /* of a direct branch, or the address of a RIP-relative operand */
	u64 constant; /* an address that lea or mov may be loading, or 0 */
	u16 registers; /* with a RIP-relative operand: those that it may name besides */
	u16 pops; /* bytes that a ret releases besides the address */
	u8 size;
	u8 kind;
	u8 opcode;
	u8 modrm_at; /* where it has none, the last byte of the opcode */
	bool rip_relative;
	bool extends_base, extends_index; /* the B and X bits of its prefix */
	bool fs_relative, short_address;
	bool may_store_off_stack;
	bool sets_flags; /* overwrites OF, SF, ZF, AF and PF without reading them */
	u8 lea64_register; /* 1 + where a lea of 64 bits puts a RIP-relative address */
};

/* It may look this far, whatever the size. */
#define X86_SCAN_REACH 32

/* False if no instruction ends within @size bytes. @insn borrows them. */
bool x86_scan(struct x86_insn *insn, const u8 *bytes, size_t size, u64 pc);

#endif
