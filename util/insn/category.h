/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts decoded x86 instructions by what they compute, whatever their extension. */
#ifndef BRPERF_INSN_CATEGORY_H
#define BRPERF_INSN_CATEGORY_H

#include "util/insn/effects.h"
#include "util/insn/zydis.h"

/* Sets the category, the extension, the vector width and is_float. */
void insn_categorise(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
		     struct insn_effects *effects);

#endif
