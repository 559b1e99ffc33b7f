// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <string.h>

#include "util/insn/zydis.h"

enum insn_arch insn_arch_of_elf(unsigned int machine)
{
	switch (machine) {
	case EM_X86_64:
		return INSN_ARCH_X86_64;
	case EM_386:
		return INSN_ARCH_I386;
	case EM_AARCH64:
		return INSN_ARCH_ARM64;
	default:
		return INSN_ARCH_NONE;
	}
}

enum insn_arch insn_arch_of_name(const char *name)
{
	if (!name)
		return INSN_ARCH_NONE;
	if (!strcmp(name, "x86_64") || !strcmp(name, "amd64"))
		return INSN_ARCH_X86_64;
	if (strlen(name) == 4 && name[0] == 'i' && !strcmp(name + 2, "86"))
		return INSN_ARCH_I386;
	if (!strcmp(name, "aarch64") || !strcmp(name, "arm64"))
		return INSN_ARCH_ARM64;
	return INSN_ARCH_NONE;
}

static enum insn_kind x86_kind(const ZydisDecodedInstruction *decoded)
{
	bool direct = decoded->raw.imm[0].is_relative;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? INSN_JUMP : INSN_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? INSN_CALL : INSN_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return INSN_RETURN;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
		return INSN_SYSCALL;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
		return INSN_TRAP;
	default:
		return direct ? INSN_CONDITIONAL : INSN_PLAIN;
	}
}

static bool x86_is_rip_relative(const ZydisDecodedInstruction *decoded)
{
	return decoded->machine_mode == ZYDIS_MACHINE_MODE_LONG_64 && decoded->raw.disp.size &&
	       decoded->raw.modrm.offset && decoded->raw.modrm.mod == 0 &&
	       decoded->raw.modrm.rm == 5;
}

static bool x86_decode(enum insn_arch arch, const u8 *code, size_t size, u64 address,
		       struct insn *insn)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	u64 next;

	zydis_decoder_init(&decoder, arch);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
		return false;

	next = address + decoded.length;
	insn->length = decoded.length;
	insn->kind = x86_kind(&decoded);
	insn->is_nop = decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
	if (insn_has_target(insn)) {
		insn->target = next + decoded.raw.imm[0].value.u;
		if (arch == INSN_ARCH_I386)
			insn->target = (u32)insn->target;
	}
	if (x86_is_rip_relative(&decoded)) {
		insn->has_reference = true;
		insn->reference = next + (u64)decoded.raw.disp.value;
	}
	return true;
}

/* The signed field of @width bits that starts at bit @low. */
static u64 signed_field(u32 word, unsigned int low, unsigned int width)
{
	u64 field = (word >> low) & (BIT(width) - 1);

	return (field ^ BIT(width - 1)) - BIT(width - 1);
}

static const struct arm64_form {
	u32 mask, bits;
	enum insn_kind kind;
	u8 low, width; /* of the offset, in words */
} arm64_forms[] = {
	{ 0xfc000000, 0x14000000, INSN_JUMP, 0, 26 }, /* b */
	{ 0xfc000000, 0x94000000, INSN_CALL, 0, 26 }, /* bl */
	{ 0xff000000, 0x54000000, INSN_CONDITIONAL, 5, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, INSN_CONDITIONAL, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, INSN_CONDITIONAL, 5, 14 }, /* tbz, tbnz */
	{ 0xfeff0000, 0xd61f0000, INSN_INDIRECT_JUMP, 0, 0 }, /* br, braa */
	{ 0xfeff0000, 0xd63f0000, INSN_INDIRECT_CALL, 0, 0 }, /* blr, blraa */
	{ 0xffff0000, 0xd65f0000, INSN_RETURN, 0, 0 }, /* ret, retaa */
	{ 0xffff0000, 0xd69f0000, INSN_RETURN, 0, 0 }, /* eret */
	{ 0xffe0001c, 0xd4000000, INSN_SYSCALL, 0, 0 }, /* svc, hvc, smc */
	{ 0xffe0001f, 0xd4200000, INSN_TRAP, 0, 0 }, /* brk */
	{ 0xffff0000, 0x00000000, INSN_TRAP, 0, 0 }, /* udf */
};

static void arm64_decode(u32 word, u64 address, struct insn *insn)
{
	insn->is_nop = word == 0xd503201f;
	for (size_t i = 0; i < ARRAY_SIZE(arm64_forms); i++) {
		const struct arm64_form *form = &arm64_forms[i];

		if ((word & form->mask) != form->bits)
			continue;
		insn->kind = form->kind;
		if (form->width)
			insn->target = address + signed_field(word, form->low, form->width) * 4;
		return;
	}
	if ((word & 0x3b000000) == 0x18000000) { /* a literal load */
		insn->has_reference = true;
		insn->reference = address + signed_field(word, 5, 19) * 4;
	} else if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
		u64 offset = signed_field(word, 5, 19) * 4 + ((word >> 29) & 3);

		insn->has_reference = true;
		insn->reference = word >> 31 ? ALIGN_DOWN(address, 4096) + offset * 4096 :
					       address + offset;
	}
}

bool insn_decode(enum insn_arch arch, const u8 *code, size_t size, u64 address, struct insn *insn)
{
	*insn = (struct insn){ .length = arch == INSN_ARCH_ARM64 ? 4 : 1 };
	if (arch == INSN_ARCH_NONE || size < insn->length)
		return false;
	if (arch != INSN_ARCH_ARM64)
		return x86_decode(arch, code, size, address, insn);
	arm64_decode(code[0] | code[1] << 8 | code[2] << 16 | (u32)code[3] << 24, address, insn);
	return true;
}
