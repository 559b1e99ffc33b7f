// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/insn/x86-relocate.h"

#include <string.h>

#define MODRM_REG 0x38
#define MODRM_BASE_DISP32 0x80
#define MODRM_SIB 0x04
#define SIB_ABSOLUTE 0x25
#define LONGEST_TAIL 8 /* of these instructions, after the ModRM */

static bool fits_s32(s64 value)
{
	return value == (s32)value;
}

static int free_base(const struct x86_insn *insn)
{
	int reg = (insn->extends_base ? R8 : RAX) + RDI;

	/* The number of rsp, and of r12, would call for a SIB byte. */
	while (insn->registers & (1 << reg) || reg % 8 == RSP)
		reg--;
	return reg;
}

struct x86_moved x86_move(const struct x86_insn *insn, u64 new_pc)
{
	struct x86_moved moved = { .size = insn->size, .base = -1 };
	s64 distance = (s64)(insn->target - new_pc - insn->size);
	u8 *modrm = moved.bytes + insn->modrm_at;
	s32 displacement = 0;

	memcpy(moved.bytes, insn->bytes, X86_LONGEST_INSN + 1);
	if (!insn->rip_relative)
		return moved;

	if (fits_s32(distance)) {
		displacement = (s32)distance;
	} else if (insn->lea64_register) {
		moved.bytes[0] = 0x48 | (insn->lea64_register - 1) >> 3; /* movabs */
		moved.bytes[1] = 0xb8 | (insn->lea64_register - 1) % 8;
		memcpy(moved.bytes + 2, &insn->target, sizeof(insn->target));
		moved.size = 10;
		return moved;
	} else if (fits_s32((s64)insn->target) && !insn->extends_index &&
		   insn->size < X86_LONGEST_INSN) {
		memcpy(modrm + 2, insn->bytes + insn->modrm_at + 1, LONGEST_TAIL);
		*modrm = (*modrm & MODRM_REG) | MODRM_SIB;
		*++modrm = SIB_ABSOLUTE;
		moved.size++;
		displacement = (s32)insn->target;
	} else {
		moved.base = free_base(insn);
		*modrm = (*modrm & MODRM_REG) | MODRM_BASE_DISP32 | (moved.base & 7);
	}
	memcpy(modrm + 1, &displacement, sizeof(displacement));
	return moved;
}

struct x86_moved x86_load_target(const struct x86_insn *insn)
{
	struct x86_moved load = { .base = insn->rip_relative ? RDX : -1 };
	size_t tail = insn->size - insn->modrm_at - 1;

	if (insn->fs_relative)
		load.bytes[load.size++] = 0x64;
	if (insn->short_address)
		load.bytes[load.size++] = 0x67;
	load.bytes[load.size++] =
		0x48 | (insn->rip_relative ? 0 : insn->extends_index << 1 | insn->extends_base);
	load.bytes[load.size++] = 0x8b;
	if (insn->rip_relative) {
		load.bytes[load.size++] = RDX << 3 | RDX;
		return load;
	}
	load.bytes[load.size++] = (insn->bytes[insn->modrm_at] & ~MODRM_REG) | RDX << 3;
	memcpy(load.bytes + load.size, insn->bytes + insn->modrm_at + 1, LONGEST_TAIL);
	load.size += tail;
	return load;
}
