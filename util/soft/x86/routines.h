/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that all translated blocks share. */
#ifndef BRPERF_SOFT_X86_ROUTINES_H
#define BRPERF_SOFT_X86_ROUTINES_H

#include "util/soft/x86/emit.h"

/* Where the program's state is while the agent runs. */
extern const struct state_map place_in_agent;

/* Emits them at offset 0. */
struct routines emit_routines(struct code_emitter *e);

#endif
