/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread's registers as unwind tables number them, from those in a perf sample. */
#ifndef BRPERF_UNWIND_REGISTERS_H
#define BRPERF_UNWIND_REGISTERS_H

#include "util/sym/frame-table.h"

struct unwind_abi {
	u8 word_size;
	u8 sp, fp; /* their numbers */
	u64 address_mask; /* arm64 signs return addresses in their upper bits */
};

struct unwind_registers {
	const struct unwind_abi *abi;
	u64 pc;
	u64 values[FRAME_ZERO + 1];
};

/* For sample_regs_user: what unwinding needs on @arch, a name from uname(2). 0 if it is unknown. */
u64 unwind_register_mask(const char *arch);
/* Takes a sample's user registers. False if they do not allow unwinding. */
bool unwind_registers_of_sample(struct unwind_registers *registers, const char *arch, u64 abi,
				u64 mask, const u64 *values);

#endif
