/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What it takes to run an x86-64 instruction at another address. */
#ifndef BRPERF_INSN_X86_RELOCATE_H
#define BRPERF_INSN_X86_RELOCATE_H

#include "util/insn/x86-scan.h"

struct x86_moved {
	u8 bytes[X86_LONGEST_INSN + 9];
	u8 size;
	int base; /* a register that it does not use and that must hold insn->target, or -1 */
};

/* An instruction that is no branch, as it must read at @new_pc. */
struct x86_moved x86_move(const struct x86_insn *insn, u64 new_pc);
/* A mov to rdx of where an indirect jump or call leads. Its base, if any, is rdx. */
struct x86_moved x86_load_target(const struct x86_insn *insn);

#endif
