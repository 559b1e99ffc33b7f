/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread's registers. */
#ifndef BRPERF_SOFT_X86_REGISTERS_H
#define BRPERF_SOFT_X86_REGISTERS_H

#include "util/insn/x86-scan.h"

#define FLAG_TRAP BIT(8)
#define FLAG_DIRECTION BIT(10)
#define FLAG_OVERFLOW BIT(11)
#define FLAG_NESTED_TASK BIT(14)
#define FLAG_ALIGNMENT_CHECK BIT(18)
#define FLAG_ID BIT(21)
#define FLAGS_IN_AH 0xd5

/* A thread's state, as far as translation touches it. */
struct registers {
	u64 gpr[X86_NR_REGISTERS];
	u64 pc, flags;
	u64 fs_base, gs_base;
	s64 syscall; /* the number of the call that it is in or just leaving; else negative */
	bool is_64_bit, has_gs_selector;
};

/* What ptrace reads and writes: a struct user_regs_struct. */
#define REGISTER_FRAME_WORDS 27

void registers_from_frame(struct registers *registers, const u64 frame[REGISTER_FRAME_WORDS]);
void registers_to_frame(const struct registers *registers, u64 frame[REGISTER_FRAME_WORDS]);

static inline u64 registers_sp(const struct registers *registers)
{
	return registers->gpr[RSP];
}

/* The thread steps itself, or wants faults for unaligned accesses. */
static inline bool registers_have_odd_flags(const struct registers *registers)
{
	return registers->flags & (FLAG_TRAP | FLAG_ALIGNMENT_CHECK);
}

/* Whether the gs base is one that a burst has left behind. */
bool registers_have_our_gs(const struct registers *registers);
bool registers_use_gs(const struct registers *registers);

/* Does what the instruction with this first byte would, if it is a popf of ordinary @flags. */
bool registers_emulate_popf(struct registers *registers, u8 opcode, u64 flags);
/* At the start of a signal handler: where the interrupted code's flags are saved. */
u64 registers_saved_flags_address(const struct registers *registers);

#endif
