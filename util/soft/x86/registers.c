// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/registers.h"

#include "util/soft/x86/block.h"

#define USER_CS_64 0x33
#define SIGNAL_FRAME_FLAGS 184

/* In words. Spelt out, as this file is built on every architecture. */
enum {
	FRAME_SYSCALL = 15,
	FRAME_PC,
	FRAME_CS,
	FRAME_FLAGS,
	FRAME_FS_BASE = 21,
	FRAME_GS_BASE,
	FRAME_GS = 26
};

static const u8 frame_word[X86_NR_REGISTERS] = { 10, 11, 12, 5, 19, 4, 13, 14,
						 9,  8,	 7,  6, 3,  2, 1,  0 };

void registers_from_frame(struct registers *registers, const u64 frame[REGISTER_FRAME_WORDS])
{
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		registers->gpr[reg] = frame[frame_word[reg]];
	registers->pc = frame[FRAME_PC];
	registers->flags = frame[FRAME_FLAGS];
	registers->fs_base = frame[FRAME_FS_BASE];
	registers->gs_base = frame[FRAME_GS_BASE];
	registers->syscall = (s64)frame[FRAME_SYSCALL];
	registers->is_64_bit = frame[FRAME_CS] == USER_CS_64;
	registers->has_gs_selector = frame[FRAME_GS];
}

void registers_to_frame(const struct registers *registers, u64 frame[REGISTER_FRAME_WORDS])
{
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		frame[frame_word[reg]] = registers->gpr[reg];
	frame[FRAME_PC] = registers->pc;
	frame[FRAME_FLAGS] = registers->flags;
	frame[FRAME_GS_BASE] = registers->gs_base;
	frame[FRAME_SYSCALL] = registers->syscall;
}

bool registers_have_our_gs(const struct registers *registers)
{
	return registers->gs_base % 4096 == SLOT_SIGNATURE;
}

bool registers_use_gs(const struct registers *registers)
{
	return registers->has_gs_selector ||
	       (registers->gs_base && !registers_have_our_gs(registers));
}

bool registers_emulate_popf(struct registers *registers, u8 opcode, u64 flags)
{
	const u64 plain = FLAGS_IN_AH | FLAG_DIRECTION | FLAG_OVERFLOW;
	const u64 odd = FLAG_TRAP | FLAG_NESTED_TASK | FLAG_ALIGNMENT_CHECK | FLAG_ID;

	if (opcode != OPCODE_POPF || ((flags ^ registers->flags) & odd))
		return false;
	registers->flags = (registers->flags & ~plain) | (flags & plain);
	registers->gpr[RSP] += sizeof(flags);
	registers->pc++;
	return true;
}

u64 registers_saved_flags_address(const struct registers *registers)
{
	return registers->gpr[RSP] + SIGNAL_FRAME_FLAGS;
}
