// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/insn/x86-access.h"

#include <Zydis/Zydis.h>

#include "util/base/hash.h"

static struct x86_access decode_access(const struct x86_insn *insn)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct x86_access access = { 0 };
	ZydisDecodedInstruction in;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
	if (!ZYAN_SUCCESS(
		    ZydisDecoderDecodeFull(&decoder, insn->bytes, insn->size, &in, operands)) ||
	    in.mnemonic == ZYDIS_MNEMONIC_NOP || in.meta.category == ZYDIS_CATEGORY_PREFETCH)
		return access;
	for (const ZydisDecodedOperand *operand = operands; operand < operands + in.operand_count;
	     operand++) {
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			continue;
		access.loads |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
		access.stores |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	}
	return access;
}

struct x86_access x86_access(struct x86_forms *forms, const struct x86_insn *insn)
{
	struct x86_form *form;
	u64 head = 1;

	if (insn->modrm_at >= sizeof(head) - 1)
		return decode_access(insn);
	for (u8 at = 0; at <= insn->modrm_at; at++)
		head = head << 8 | insn->bytes[at];
	form = &forms->known[head * HASH_FACTOR >> (64 - X86_FORM_BITS)];
	if (form->head != head)
		*form = (struct x86_form){ head, decode_access(insn) };
	return form->access;
}
