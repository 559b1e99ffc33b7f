/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decoding and printing instructions of x86 and arm64. */
#ifndef BRPERF_INSN_INSN_H
#define BRPERF_INSN_INSN_H

#include "util/base/types.h"

#define INSN_MAX_LENGTH 15

enum insn_arch {
	INSN_ARCH_NONE, /* one that we cannot decode */
	INSN_ARCH_X86_64,
	INSN_ARCH_I386,
	INSN_ARCH_ARM64,
};

/* From an ELF header's e_machine. */
enum insn_arch insn_arch_of_elf(unsigned int machine);
/* From what `uname -m` prints, as in a recording's header. @name may be NULL. */
enum insn_arch insn_arch_of_name(const char *name);

enum insn_kind {
	INSN_PLAIN,
	INSN_JUMP,
	INSN_CONDITIONAL,
	INSN_CALL,
	INSN_INDIRECT_JUMP,
	INSN_INDIRECT_CALL,
	INSN_RETURN,
	INSN_SYSCALL, /* and software interrupts */
	INSN_TRAP, /* control does not go on: ud2, hlt, int3, brk */
};

struct insn {
	u64 target; /* if insn_has_target() */
	u64 reference; /* if @has_reference: a RIP-relative operand, a literal, adr or adrp */
	enum insn_kind kind;
	u8 length;
	bool has_reference;
	bool is_nop;
};

static inline bool insn_is_branch(const struct insn *insn)
{
	return insn->kind >= INSN_JUMP && insn->kind <= INSN_RETURN;
}

static inline bool insn_is_call(const struct insn *insn)
{
	return insn->kind == INSN_CALL || insn->kind == INSN_INDIRECT_CALL;
}

static inline bool insn_has_target(const struct insn *insn)
{
	return insn->kind >= INSN_JUMP && insn->kind <= INSN_CALL;
}

/* Whether the next instruction can run straight after this one, with no branch taken. */
static inline bool insn_falls_through(const struct insn *insn)
{
	return insn->kind == INSN_PLAIN || insn->kind == INSN_CONDITIONAL ||
	       insn->kind == INSN_SYSCALL;
}

/*
 * Decodes the instruction at the start of @code, which lies at @address. False if the bytes are
 * none, or end too soon; insn->length is then how far to skip. Any thread may call it. On arm64
 * every whole word counts as an instruction.
 */
bool insn_decode(enum insn_arch arch, const u8 *code, size_t size, u64 address, struct insn *insn);

enum insn_syntax {
	INSN_SYNTAX_ATT,
	INSN_SYNTAX_INTEL,
};

struct insn_text {
	char mnemonic[48]; /* with its prefixes: "lock cmpxchgl" */
	char operands[160]; /* "%eax, 8(%rdi)"; a direct target comes last, as "0x401750" */
	bool needless_suffix; /* the mnemonic ends in an AT&T size that objdump would leave out */
};

/* A printer serves one thread at a time; each thread makes its own. */
struct insn_printer;

struct insn_printer *insn_printer_new(enum insn_syntax syntax);
void insn_printer_free(struct insn_printer *printer);

/* False, with the mnemonic "(bad)", if the bytes are no instruction. */
bool insn_print(struct insn_printer *printer, enum insn_arch arch, const u8 *code, size_t size,
		u64 address, struct insn_text *text);

#endif
