/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes machine code, and tracks where the state of the program is meanwhile. */
#ifndef BRPERF_SOFT_X86_EMIT_H
#define BRPERF_SOFT_X86_EMIT_H

#include <string.h>

#include "util/soft/x86/code-cache.h"

/*
 * A small assembler that also knows, at every instruction it writes, how to get back the program's
 * own state. That knowledge is not stored: to rewind a thread, its block is emitted again, dry.
 */

enum pc_source { PC_KNOWN, PC_IN_SLOT, PC_IN_RDX, PC_AT_SITE, PC_AT_FULL_LOG };
enum flags_source { FLAGS_LIVE, FLAGS_IN_AX, FLAGS_IN_SLOT };

struct state_map {
	u64 pc;
	u8 pc_source, flags_source;
	u16 saved; /* registers whose value is in the slot */
	s32 rsp_fix;
	s8 rcx_fix;
	bool logged_early; /* the log has the branch at @pc, which has not happened */
	bool our_fault; /* the program would not have faulted here in the same way */
	bool finishing_call; /* a positive rax is to be added to slot.transfer */
};

struct code_emitter {
	u8 *code; /* where it writes; NULL for a dry run */
	u64 base; /* where that runs */
	u32 here; /* in the current stream */
	u32 at[NR_STREAMS]; /* in the others */
	enum stream stream;
	struct state_map place;
	enum progress progress;
	u32 probe; /* a dry run looks for the place of the instruction here */
	bool probe_hit;
	struct state_map probed;
	enum progress probed_progress;
};

enum condition { CC_NE = 5, CC_S = 8, CC_ALWAYS = 16 };
enum slot_op { OP_STORE = 0x89, OP_LOAD = 0x8b, OP_SET = 0xc7, OP_GROUP = 0xff };

#define GS_PREFIX 0x65
#define SLOT(member) ((u32)offsetof(struct slot, member))

static ALWAYS_INLINE bool is_dry(const struct code_emitter *e)
{
#ifdef IN_AGENT
	return false;
#else
	return !e->code;
#endif
}

static ALWAYS_INLINE void emit_to(struct code_emitter *e, enum stream stream)
{
	e->at[e->stream] = e->here;
	e->stream = stream;
	e->here = e->at[stream];
}

/* The rest of an instruction. */
static ALWAYS_INLINE void emit_more(struct code_emitter *e, const void *bytes, size_t size)
{
	u32 at = e->here;

	if (!is_dry(e))
		memcpy(e->code + at, bytes, size);
	e->here = at + size;
}

/* One whole instruction, or its start. */
static ALWAYS_INLINE void emit(struct code_emitter *e, const void *bytes, size_t size)
{
	if (is_dry(e) && e->here == e->probe) {
		e->probed = e->place;
		e->probed_progress = e->progress;
		e->probe_hit = true;
	}
	emit_more(e, bytes, size);
}

#define EMIT(e, ...) emit(e, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

/* The same, but quicker: it reads and writes 16 bytes whatever the size. */
static ALWAYS_INLINE void emit_copy(struct code_emitter *e, const u8 *bytes, size_t size)
{
	emit(e, bytes, 16);
	e->here += size - 16;
}

static ALWAYS_INLINE void emit_imm32(struct code_emitter *e, u32 value)
{
	emit_more(e, &value, sizeof(value));
}

static ALWAYS_INLINE void emit_gs(struct code_emitter *e, enum slot_op op, int size, int reg,
				  u8 sib, u32 offset)
{
	u8 rex = 0x40 | (size == 8) << 3 | (reg >> 3) << 2;
	u8 modrm = (reg & 7) << 3 | 4;

	if (rex == 0x40)
		EMIT(e, GS_PREFIX, op, modrm, sib);
	else
		EMIT(e, GS_PREFIX, rex, op, modrm, sib);
	emit_imm32(e, offset);
}

/* @op between @reg, which may be an opcode extension, and the @size bytes at gs:@offset. */
static ALWAYS_INLINE void emit_slot(struct code_emitter *e, enum slot_op op, int size, int reg,
				    u32 offset)
{
	emit_gs(e, op, size, reg, 0x25, offset);
}

/* The SIB byte for an offset plus @scale * rcx. */
static ALWAYS_INLINE u8 by_rcx(int scale)
{
	return __builtin_ctz(scale) << 6 | RCX << 3 | 5;
}

static ALWAYS_INLINE void emit_slot_set(struct code_emitter *e, u32 offset, u32 value)
{
	emit_slot(e, OP_SET, 4, 0, offset);
	emit_imm32(e, value);
}

static ALWAYS_INLINE void emit_slot_jump(struct code_emitter *e, u32 offset)
{
	emit_slot(e, OP_GROUP, 4, 4, offset);
}

static ALWAYS_INLINE void emit_movabs(struct code_emitter *e, int reg, u64 value)
{
	EMIT(e, 0x48 | reg >> 3, 0xb8 | (reg & 7));
	emit_more(e, &value, sizeof(value));
}

static ALWAYS_INLINE void emit_save(struct code_emitter *e, int reg)
{
	if (e->place.saved & 1 << reg)
		return;
	emit_slot(e, OP_STORE, 8, reg, SLOT(saved) + 8 * reg);
	e->place.saved |= 1 << reg;
}

static ALWAYS_INLINE void emit_restore(struct code_emitter *e, int reg)
{
	emit_slot(e, OP_LOAD, 8, reg, SLOT(saved) + 8 * reg);
	e->place.saved &= ~(1 << reg);
}

static ALWAYS_INLINE u32 emit_rel32(struct code_emitter *e, u32 to)
{
	emit_imm32(e, to - e->here - 4);
	return e->here - 4;
}

/* Gives the offset of its rel32. */
static ALWAYS_INLINE u32 emit_jump(struct code_emitter *e, enum condition condition, u32 to)
{
	if (condition == CC_ALWAYS)
		EMIT(e, 0xe9);
	else
		EMIT(e, 0x0f, 0x80 | condition);
	return emit_rel32(e, to);
}

static ALWAYS_INLINE void code_redirect(u8 *code, u32 rel32_at, u32 to)
{
	memcpy(code + rel32_at, &(u32){ to - rel32_at - 4 }, sizeof(u32));
}

/* Points a rel32 at what is emitted next. */
static ALWAYS_INLINE void emit_land(struct code_emitter *e, u32 rel32_at)
{
	if (!is_dry(e))
		code_redirect(e->code, rel32_at, e->here);
}

/* The same for the rel8 that ends at @end. */
static ALWAYS_INLINE void emit_land_short(struct code_emitter *e, u32 end)
{
	if (!is_dry(e))
		e->code[end - 1] = e->here - end;
}

#endif
