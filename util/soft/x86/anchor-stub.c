// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/anchor-stub.h"

#include "util/insn/effects.h"
#include "util/soft/x86/emit.h"

#define DISPLACEMENT_SIZE 4
#define MOST_INSTRUCTIONS_AHEAD 16

/* The scanner may look beyond the instruction. */
static bool scan(struct x86_insn *insn, u8 copy[X86_SCAN_REACH], const u8 *code, size_t size,
		 u64 address)
{
	size = MIN(size, X86_LONGEST_INSN);
	memset(copy, 0, X86_SCAN_REACH);
	memcpy(copy, code, size);
	return x86_scan(insn, copy, size, address);
}

bool long_branch_decode(struct long_branch *branch, const u8 *code, size_t size, u64 address)
{
	u8 copy[X86_SCAN_REACH];
	struct x86_insn insn;

	if (!scan(&insn, copy, code, size, address) ||
	    (insn.kind != X86_JCC && insn.kind != X86_JMP && insn.kind != X86_CALL) ||
	    insn.size != insn.modrm_at + 1 + DISPLACEMENT_SIZE)
		return false;
	*branch = (struct long_branch){ .site = address,
					.target = insn.target,
					.size = insn.size,
					.is_call = insn.kind == X86_CALL };
	memcpy(branch->bytes, copy, insn.size);
	return true;
}

void long_branch_shift(struct long_branch *branch, s64 shift)
{
	branch->bytes[branch->size - 1] += (u8)(shift / SHADOW_STEP);
	branch->target += shift;
}

static void emit_relative(struct code_emitter *e, u64 address)
{
	emit_imm32(e, address - (e->base + e->here + DISPLACEMENT_SIZE));
}

static void emit_count_by_cpu(struct code_emitter *e, u64 counter, s32 cpu_number_at)
{
	EMIT(e, 0x50); /* push %rax */
	EMIT(e, 0x48, 0x8d, 0x05); /* lea counter(%rip),%rax */
	emit_relative(e, counter);
	EMIT(e, 0x64, 0x8a, 0x24, 0x25); /* mov %fs:cpu_number_at,%ah */
	emit_imm32(e, cpu_number_at);
	EMIT(e, 0x48, 0xff, 0x00); /* incq (%rax) */
	EMIT(e, 0x58); /* pop %rax */
}

size_t anchor_stub_assemble(u8 stub[ANCHOR_STUB_SIZE], const struct shadow_header *header,
			    u32 number, const struct long_branch *branch)
{
	u8 code[2 * ANCHOR_STUB_SIZE];
	struct code_emitter e = { .code = code, .base = branch->target + header->shift };
	u64 counter = shadow_counter(header, number);

	if (!header->cpu_number_at) {
		EMIT(&e, 0x48, 0xff, 0x05); /* incq counter(%rip) */
		emit_relative(&e, counter);
	} else {
		/* Even a call may be made by code that has kept something in its red zone. */
		EMIT(&e, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp),%rsp */
		emit_count_by_cpu(&e, counter, header->cpu_number_at);
		EMIT(&e, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0); /* lea 128(%rsp),%rsp */
	}
	EMIT(&e, 0xe9);
	emit_relative(&e, branch->target);
	memcpy(stub, code, e.here);
	return e.here;
}

bool code_ignores_flags(const u8 *code, size_t size, u64 address)
{
	size_t at = 0;

	for (int i = 0; i < MOST_INSTRUCTIONS_AHEAD; i++) {
		struct insn_effects effects;
		u8 copy[X86_SCAN_REACH];
		struct x86_insn insn;

		if (!scan(&insn, copy, code + at, size - at, address + at))
			return false;
		/* No flags are passed to a function. A PLT entry begins with such a jump. */
		if (insn.sets_flags || insn.kind == X86_CALL || insn.kind == X86_CALL_INDIRECT ||
		    (insn.kind == X86_JMP_INDIRECT && insn.rip_relative))
			return true;
		if (insn.kind != X86_PLAIN ||
		    !insn_effects(INSN_ARCH_X86_64, copy, insn.size, insn.pc, &effects) ||
		    (effects.reads & BIT(REG_FLAGS)))
			return false;
		at += insn.size;
	}
	return false;
}

bool code_can_be_copied(const u8 *code, size_t size, u64 address)
{
	u8 copy[X86_SCAN_REACH];
	struct x86_insn insn;

	for (size_t at = 0; at < size && scan(&insn, copy, code + at, size - at, address + at);
	     at += insn.size) {
		bool is_direct = insn.kind >= X86_JCC && insn.kind <= X86_CALL;

		if ((is_direct || insn.rip_relative) && insn.target - address >= size)
			return false;
	}
	return true;
}

/* What the scan knows of the registers. */
struct pointers {
	u64 values[X86_NR_REGISTERS];
	u64 known; /* that have their first value */
	u64 derived; /* from a pointer to a function, which their value then is */
};

/* A low address could be a mere number, so it counts only if it is known in full. */
static u64 address_loaded(const struct insn_effects *effects, const struct pointers *pointers)
{
	u64 used = effects->category == CATEGORY_STRING ? BIT(RSI) : effects->address_reads;
	u64 address = effects->address.constant;

	if (used & pointers->derived)
		return pointers->values[__builtin_ctzll(used & pointers->derived)];
	if (!used || (used & ~pointers->known))
		return 0;
	if (effects->category == CATEGORY_STRING)
		return pointers->values[RSI];
	for (size_t i = 0; i < ARRAY_SIZE(effects->address.regs); i++) {
		if (effects->address.regs[i] < X86_NR_REGISTERS)
			address += effects->address.factors[i] *
				   pointers->values[effects->address.regs[i]];
	}
	return address;
}

static void follow_writes(struct pointers *pointers, const struct insn_effects *effects)
{
	u64 sources = effects->loads || !effects->is_linear ?
			      0 :
			      (effects->reads | effects->address_reads) & pointers->derived;
	u64 written = effects->writes & (BIT(X86_NR_REGISTERS) - 1);

	pointers->known &= ~written;
	pointers->derived &= ~written;
	if (sources && written) {
		pointers->values[__builtin_ctzll(written)] =
			pointers->values[__builtin_ctzll(sources)];
		pointers->derived |= BIT(__builtin_ctzll(written));
	}
}

u64 code_loads_from(const u8 *code, size_t size, u64 address, const struct registers *registers,
		    bool (*matters)(void *context, u64 address), void *context)
{
	struct pointers pointers = { .known = BIT(X86_NR_REGISTERS) - 1 };
	u64 at = registers->pc - address;

	for (int reg = 0; reg < X86_NR_REGISTERS; reg++) {
		pointers.values[reg] = registers->gpr[reg];
		if (registers->gpr[reg] > UINT32_MAX && matters(context, registers->gpr[reg]))
			pointers.derived |= BIT(reg);
	}
	for (int i = 0; i < 2 * MOST_INSTRUCTIONS_AHEAD && at < size; i++) {
		struct insn_effects effects;
		u8 copy[X86_SCAN_REACH];
		struct x86_insn insn;
		u64 loaded;

		if (!scan(&insn, copy, code + at, size - at, address + at) || insn.kind > X86_JCC ||
		    !insn_effects(INSN_ARCH_X86_64, copy, insn.size, insn.pc, &effects))
			break;
		loaded = effects.loads && !insn.fs_relative ? address_loaded(&effects, &pointers) :
							      0;
		if (loaded && matters(context, loaded))
			return loaded;
		follow_writes(&pointers, &effects);
		at = insn.kind == X86_JCC && insn.target < insn.pc ? insn.target - address :
								     at + insn.size;
	}
	return 0;
}
