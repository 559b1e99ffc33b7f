/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets up Zydis for the files of util/insn. */
#ifndef BRPERF_INSN_ZYDIS_H
#define BRPERF_INSN_ZYDIS_H

#include <Zydis/Zydis.h>

#include "util/insn/insn.h"

static inline void zydis_decoder_init(ZydisDecoder *decoder, enum insn_arch arch)
{
	if (arch == INSN_ARCH_I386)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

#endif
