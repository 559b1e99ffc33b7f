// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/insn/effects.h"

#include <string.h>

#include "util/insn/category.h"

#define MINUS_ONE UINT64_MAX

static u8 number_of(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return whole - ZYDIS_REGISTER_RAX;
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
		return whole - ZYDIS_REGISTER_ZMM0 + REG_FIRST_VECTOR;
	/* k0 stands for "no mask". */
	if (reg > ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7)
		return reg - ZYDIS_REGISTER_K0 + REG_FIRST_MASK;
	return REG_NONE;
}

static u64 bit_of(u8 number)
{
	return number == REG_NONE ? 0 : BIT(number);
}

static struct linear_form address_of(const ZydisDecodedOperand *operand, u64 next)
{
	bool relative = operand->mem.base == ZYDIS_REGISTER_RIP;

	return (struct linear_form){
		{ number_of(operand->mem.base), number_of(operand->mem.index) },
		{ 1, operand->mem.scale },
		(u64)operand->mem.disp.value + (relative ? next : 0),
	};
}

static void add_memory(struct insn_effects *effects, const ZydisDecodedOperand *operand, u64 next)
{
	struct linear_form address = address_of(operand, next);
	u64 registers = bit_of(address.regs[0]) | bit_of(address.regs[1]);

	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
		effects->reads |= registers;
		return;
	}
	effects->loads |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
	effects->stores |= !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
		return;
	effects->access_size = MAX(operand->size / 8, 1);
	effects->address = address;
	effects->address_reads = registers;
}

static void add_register(struct insn_effects *effects, const ZydisDecodedOperand *operand)
{
	u8 number = number_of(operand->reg.value);
	/* What a narrow or a conditional write leaves alone comes from before. */
	bool merges = operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE ||
		      (number < REG_FIRST_VECTOR && operand->size < 32);

	if (number == REG_STACK_POINTER && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
		return;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ || merges)
		effects->reads |= bit_of(number);
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		effects->writes |= bit_of(number);
}

/* Sets term @i of @form to the operand, times @factor. */
static void set_term(struct linear_form *form, int i, const ZydisDecodedOperand *operand,
		     u64 factor)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		form->constant += operand->imm.value.u * factor;
		return;
	}
	form->regs[i] = operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? REG_LOADED :
								     number_of(operand->reg.value);
	form->factors[i] = factor;
}

static bool find_linear_form(const ZydisDecodedInstruction *decoded,
			     const ZydisDecodedOperand *operands, u64 next,
			     struct linear_form *form)
{
	ZydisMnemonic mnemonic = decoded->mnemonic;

	*form = (struct linear_form){ .regs = { REG_NONE, REG_NONE } };
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		set_term(form, 0, &operands[1], 1);
		return true;
	case ZYDIS_MNEMONIC_LEA:
		*form = address_of(&operands[1], next);
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		set_term(form, 0, &operands[0], 1);
		set_term(form, 1, &operands[1], mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : MINUS_ONE);
		return true;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		set_term(form, 0, &operands[0], 1);
		form->constant = mnemonic == ZYDIS_MNEMONIC_INC ? 1 : MINUS_ONE;
		return true;
	case ZYDIS_MNEMONIC_NEG:
		set_term(form, 0, &operands[0], MINUS_ONE);
		return true;
	case ZYDIS_MNEMONIC_SHL:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		set_term(form, 0, &operands[0], BIT(operands[1].imm.value.u % 64));
		return true;
	case ZYDIS_MNEMONIC_IMUL:
		if (decoded->operand_count_visible != 3)
			return false;
		set_term(form, 0, &operands[1], operands[2].imm.value.u);
		return true;
	default:
		return false;
	}
}

/* As "xor %eax, %eax", whose result does not depend on the register. */
static bool is_zero_idiom(const ZydisDecodedInstruction *decoded,
			  const ZydisDecodedOperand *operands)
{
	const ZydisDecodedOperand *last = operands + decoded->operand_count_visible - 1;
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);

	return decoded->operand_count_visible >= 2 && last->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last->reg.value == last[-1].reg.value &&
	       (strstr(name, "xor") || strstr(name, "psub") || !strcmp(name, "sub"));
}

static void add_operands(struct insn_effects *effects, const ZydisDecodedInstruction *decoded,
			 const ZydisDecodedOperand *operands, u64 next)
{
	const ZydisAccessedFlags *flags = decoded->cpu_flags;

	for (u8 i = 0; i < decoded->operand_count; i++) {
		bool is_register = operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER;

		if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			add_memory(effects, &operands[i], next);
		else if (is_register)
			add_register(effects, &operands[i]);
		if (is_register && i + 1 == decoded->operand_count_visible)
			effects->last_source = number_of(operands[i].reg.value);
	}
	if (flags && flags->tested)
		effects->reads |= BIT(REG_FLAGS);
	if (flags && (flags->modified || flags->set_0 || flags->set_1 || flags->undefined))
		effects->writes |= BIT(REG_FLAGS);
	if (is_zero_idiom(decoded, operands))
		effects->reads = 0;
	else
		effects->is_linear = find_linear_form(decoded, operands, next, &effects->result);
}

bool insn_effects(enum insn_arch arch, const u8 *code, size_t size, u64 address,
		  struct insn_effects *effects)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	*effects = (struct insn_effects){ .last_source = REG_NONE,
					  .address.regs = { REG_NONE, REG_NONE } };
	if (arch != INSN_ARCH_X86_64 && arch != INSN_ARCH_I386)
		return false;
	zydis_decoder_init(&decoder, arch);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands)))
		return false;
	effects->length = decoded.length;
	insn_categorise(&decoded, operands, effects);
	/* A long nop has operands, but only for their length. */
	if (effects->category != CATEGORY_NOP)
		add_operands(effects, &decoded, operands, address + decoded.length);
	return true;
}
