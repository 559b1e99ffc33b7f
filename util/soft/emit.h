/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_EMIT_H
#define BRPERF_SOFT_EMIT_H

#include "util/soft/layout.h"

/*
 * A small assembler that also knows, at every instruction it writes, how to get back the program's
 * own state. That knowledge is not stored: to rewind a thread, its block is emitted again, dry.
 */

enum pc_source {
	PC_KNOWN,
	PC_IN_SLOT,
	PC_IN_RDX,
	PC_AT_SITE, /* the start of the block in slot.site, or its point if the budget ran out */
	PC_AT_FULL_LOG, /* the branch of the block in log entry 0 */
};

enum flags_source { FLAGS_LIVE, FLAGS_IN_AX, FLAGS_IN_SLOT };

struct place {
	u64 pc;
	enum pc_source pc_source;
	enum flags_source flags_source;
	u16 saved; /* registers whose value is in the slot */
	s32 rsp_fix, rcx_fix;
	bool logged_early; /* the log has the branch at @pc, which has not happened */
	bool our_fault; /* the program would not have faulted here in the same way */
	bool finishing_call; /* a positive rax is to be added to the saved one */
};

/* A rel32 that should lead to the translation of @target. */
struct link {
	u64 target;
	u32 at;
};

#define MAX_LINKS_PER_BLOCK 8

struct emitter {
	u8 *code; /* the recorder's view; NULL for a dry run */
	u64 base; /* the program's view */
	u32 at[NR_STREAMS];
	enum stream stream;
	struct place place;
	struct link links[MAX_LINKS_PER_BLOCK];
	u32 nr_links;
	u32 probe; /* a dry run looks for the place of the instruction here */
	bool probe_hit;
	struct place probed;
};

enum condition { CC_AE = 3, CC_E, CC_NE, CC_S = 8, CC_ALWAYS = 16 };

#define SLOT(member) ((u32)offsetof(struct slot, member))

static inline u32 emit_here(const struct emitter *e)
{
	return e->at[e->stream];
}

/* One whole instruction, or its start; emit_more() adds the rest. */
void emit(struct emitter *e, const void *bytes, size_t size);
void emit_more(struct emitter *e, const void *bytes, size_t size);
void emit_imm32(struct emitter *e, u32 value);
#define EMIT(e, ...) emit(e, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

enum slot_op {
	OP_ADD_TO = 0x01,
	OP_ADD = 0x03,
	OP_SUB = 0x2b,
	OP_CMP = 0x3b,
	OP_GROUP_IMM8 = 0x83,
	OP_STORE = 0x89,
	OP_LOAD = 0x8b,
	OP_SET = 0xc7,
	OP_GROUP = 0xff
};

/* @op between @reg, which may be an opcode extension, and the @size bytes at gs:@offset. */
void emit_slot(struct emitter *e, enum slot_op op, int size, int reg, u32 offset);
/* The same at gs:@offset + @size * rcx. */
void emit_slot_indexed(struct emitter *e, enum slot_op op, int size, int reg, u32 offset);
/* For writing, at the same. */
void emit_slot_prefetch(struct emitter *e, int size, u32 offset);
void emit_slot_set(struct emitter *e, u32 offset, u32 value);
void emit_slot_jump(struct emitter *e, u32 offset);
void emit_movabs(struct emitter *e, int reg, u64 value);

void emit_save(struct emitter *e, int reg);
void emit_restore(struct emitter *e, int reg);
/* Saves rax, rcx and rdx unless they are saved already, and puts the flags in ax. */
void emit_save_scratch(struct emitter *e);
void emit_restore_scratch(struct emitter *e);

/* Each gives the offset of its rel32. */
u32 emit_jump(struct emitter *e, enum condition condition, u32 to);
u32 emit_call(struct emitter *e, u32 to);
/* Points the rel32, or the rel8 that ends at @end, at what is emitted next. */
void emit_land(struct emitter *e, u32 rel32_at);
void emit_land_short(struct emitter *e, u32 end);
/* A jump that can be redirected while it runs. */
u32 emit_patchable_jump(struct emitter *e, enum condition condition, u32 to);
/* One to the translation of @target. */
void emit_link(struct emitter *e, enum condition condition, u64 target);

void code_redirect(u8 *code, u32 rel32_at, u32 to);

#endif
