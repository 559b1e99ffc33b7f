/* SPDX-License-Identifier: GPL-2.0-or-later */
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
	u64 gs_base;
	s64 syscall; /* the number of the call that it is in or just leaving; else negative */
	bool is_64_bit, has_gs_selector;
};

#endif
