// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/emit.h"

#include <string.h>

#define GS_PREFIX 0x65
#define DS_PREFIX 0x3e
#define FETCH_SIZE 16

void emit_more(struct emitter *e, const void *bytes, size_t size)
{
	if (e->code)
		memcpy(e->code + emit_here(e), bytes, size);
	e->at[e->stream] += size;
}

void emit(struct emitter *e, const void *bytes, size_t size)
{
	if (!e->code && emit_here(e) == e->probe) {
		e->probed = e->place;
		e->probe_hit = true;
	}
	emit_more(e, bytes, size);
}

void emit_imm32(struct emitter *e, u32 value)
{
	emit_more(e, &value, sizeof(value));
}

static void emit_gs(struct emitter *e, enum slot_op op, int size, int reg, u8 sib, u32 offset)
{
	u8 rex = 0x40 | (size == 8) << 3 | (reg >> 3) << 2;
	u8 modrm = (reg & 7) << 3 | 4;

	if (rex == 0x40)
		EMIT(e, GS_PREFIX, op, modrm, sib);
	else
		EMIT(e, GS_PREFIX, rex, op, modrm, sib);
	emit_imm32(e, offset);
}

void emit_slot(struct emitter *e, enum slot_op op, int size, int reg, u32 offset)
{
	emit_gs(e, op, size, reg, 0x25, offset);
}

static u8 indexed_by_rcx(int size)
{
	return (size == 8 ? 3 : 2) << 6 | RCX << 3 | 5;
}

void emit_slot_prefetch(struct emitter *e, int size, u32 offset)
{
	EMIT(e, GS_PREFIX, 0x0f, 0x0d, 0x0c, indexed_by_rcx(size)); /* prefetchw */
	emit_imm32(e, offset);
}

void emit_slot_indexed(struct emitter *e, enum slot_op op, int size, int reg, u32 offset)
{
	emit_gs(e, op, size, reg, indexed_by_rcx(size), offset);
}

void emit_slot_set(struct emitter *e, u32 offset, u32 value)
{
	emit_slot(e, OP_SET, 4, 0, offset);
	emit_imm32(e, value);
}

void emit_slot_jump(struct emitter *e, u32 offset)
{
	emit_slot(e, OP_GROUP, 4, 4, offset);
}

void emit_movabs(struct emitter *e, int reg, u64 value)
{
	EMIT(e, 0x48 | reg >> 3, 0xb8 | (reg & 7));
	emit_more(e, &value, sizeof(value));
}

void emit_save(struct emitter *e, int reg)
{
	if (e->place.saved & 1 << reg)
		return;
	emit_slot(e, OP_STORE, 8, reg, SLOT(saved) + 8 * reg);
	e->place.saved |= 1 << reg;
}

void emit_restore(struct emitter *e, int reg)
{
	emit_slot(e, OP_LOAD, 8, reg, SLOT(saved) + 8 * reg);
	e->place.saved &= ~(1 << reg);
}

void emit_save_scratch(struct emitter *e)
{
	emit_save(e, RAX);
	emit_save(e, RCX);
	emit_save(e, RDX);
	EMIT(e, 0x9f); /* lahf */
	EMIT(e, 0x0f, 0x90, 0xc0); /* seto %al */
	e->place.flags_source = FLAGS_IN_AX;
}

void emit_restore_scratch(struct emitter *e)
{
	if (e->place.flags_source == FLAGS_IN_SLOT)
		emit_slot(e, OP_LOAD, 4, RAX, SLOT(flags));
	EMIT(e, 0x3c, 0x81); /* cmp $-127,%al overflows if al is 1, and leaves it */
	EMIT(e, 0x9e); /* sahf */
	e->place.flags_source = FLAGS_LIVE;
	emit_restore(e, RAX);
	emit_restore(e, RCX);
	emit_restore(e, RDX);
}

static u32 emit_rel32(struct emitter *e, u32 to)
{
	emit_imm32(e, to - emit_here(e) - 4);
	return emit_here(e) - 4;
}

static size_t jump_opcode(u8 *bytes, enum condition condition)
{
	if (condition == CC_ALWAYS) {
		bytes[0] = 0xe9;
		return 1;
	}
	bytes[0] = 0x0f;
	bytes[1] = 0x80 | condition;
	return 2;
}

u32 emit_jump(struct emitter *e, enum condition condition, u32 to)
{
	u8 opcode[2];

	emit(e, opcode, jump_opcode(opcode, condition));
	return emit_rel32(e, to);
}

u32 emit_call(struct emitter *e, u32 to)
{
	EMIT(e, 0xe8);
	return emit_rel32(e, to);
}

void emit_land(struct emitter *e, u32 rel32_at)
{
	if (e->code)
		code_redirect(e->code, rel32_at, emit_here(e));
}

void emit_land_short(struct emitter *e, u32 end)
{
	if (e->code)
		e->code[end - 1] = emit_here(e) - end;
}

u32 emit_patchable_jump(struct emitter *e, enum condition condition, u32 to)
{
	u8 bytes[3 + 2] = { DS_PREFIX, DS_PREFIX, DS_PREFIX };
	size_t size = jump_opcode(bytes + 3, condition);
	size_t room = FETCH_SIZE - (emit_here(e) + size) % FETCH_SIZE;
	/* Idle prefixes keep the rel32 within one fetch, so no thread sees half of a change. */
	size_t padding = room < 4 ? room : 0;

	emit(e, bytes + 3 - padding, size + padding);
	return emit_rel32(e, to);
}

void emit_link(struct emitter *e, enum condition condition, u64 target)
{
	e->links[e->nr_links++] = (struct link){ target, emit_patchable_jump(e, condition, 0) };
}

void code_redirect(u8 *code, u32 rel32_at, u32 to)
{
	struct __attribute__((packed, may_alias)) rel32 {
		u32 value;
	};

	/* One store, after those that wrote the target. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	((volatile struct rel32 *)(code + rel32_at))->value = to - rel32_at - 4;
}
