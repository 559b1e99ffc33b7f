/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_ROUTINES_H
#define BRPERF_SOFT_ROUTINES_H

#include "util/soft/emit.h"

/* Offsets of the code that all blocks share. Offset 0 ends every chain of landings. */
struct routines {
	u32 enter; /* starts the first phase at slot.jump, whose original is slot.pc */
	u32 leave_site; /* for the reason, and at the block, in slot.site */
	u32 count_spent; /* ends the phase at the point of the block in slot.site */
	u32 log_full; /* ends it at the branch of the block in log entry 0; rcx is saved */
	u32 log_full_indirect; /* the same with rdx saved too */
	u32 finish_call; /* see routines.c */
};

/* Emits them at offset 0. */
struct routines emit_routines(struct emitter *e);

#endif
