// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/routines.h"

#define KEPT_BY_CALLS (1 << RBX | 1 << RBP | 0xf << (R11 + 1))

const struct state_map place_in_agent = {
	.pc_source = PC_AT_SITE,
	.flags_source = FLAGS_IN_SLOT,
	.saved = UINT16_MAX,
	.our_fault = true,
};

static void begin(struct code_emitter *e, enum pc_source pc_source, u16 saved)
{
	e->place = (struct state_map){ .pc_source = pc_source, .saved = saved, .our_fault = true };
}

/* With rcx and rdx saved. The agent uses no vector register. */
static void emit_agent_call(struct code_emitter *e)
{
	for (int reg = RAX; reg < X86_NR_REGISTERS; reg++)
		emit_save(e, reg);
	emit_slot(e, OP_LOAD, 8, RDI, SLOT(cache.slot_address));
	EMIT(e, 0x48, 0x8d, 0x67, SLOT(flags) + 8); /* lea flags+8(%rdi),%rsp */
	EMIT(e, 0x9c); /* pushf */
	e->place = place_in_agent;
	EMIT(e, 0xfc); /* cld */
	EMIT(e, 0x57); /* push %rdi, to align the stack */
	emit_slot(e, OP_GROUP, 4, 2, SLOT(agent)); /* call */
	EMIT(e, 0x5f); /* pop %rdi */
	EMIT(e, 0x9d); /* popf */
	e->place.flags_source = FLAGS_LIVE;
	for (int reg = RAX; reg < X86_NR_REGISTERS; reg++) {
		if (!(KEPT_BY_CALLS & 1 << reg))
			emit_restore(e, reg);
	}
	emit_slot_jump(e, SLOT(jump));
}

/*
 * Being traced can cut a blocking transfer short, which the program would never have seen. The
 * recorder then sets up the registers for the rest of it, and this makes the two look like one.
 */
static void emit_finish_call(struct code_emitter *e)
{
	const u16 arguments = 1 << RDI | 1 << RSI | 1 << RDX | 1 << R10 | 1 << R8 | 1 << RCX |
			      1 << R11;
	u32 is_result;

	begin(e, PC_IN_SLOT, arguments | 1 << RAX);
	EMIT(e, 0x0f, 0x05); /* syscall */
	e->place.finishing_call = true;
	EMIT(e, 0x48, 0x99); /* cqo, so rdx is -1 after an error */
	EMIT(e, 0x48, 0x8d, 0x4a, 1); /* lea 1(%rdx),%rcx */
	emit_slot(e, OP_LOAD, 8, RDX, SLOT(transfer.moved));
	EMIT(e, 0xe3, 4); /* jrcxz over the next */
	EMIT(e, 0x48, 0x8d, 0x14, 0x02); /* lea (%rdx,%rax),%rdx */
	emit_slot(e, OP_LOAD, 8, RCX, SLOT(transfer.length_at));
	EMIT(e, 0xe3, 0); /* jrcxz */
	is_result = e->here;
	EMIT(e, 0x89, 0x11); /* mov %edx,(%rcx) */
	emit_slot(e, OP_LOAD, 8, RDX, SLOT(saved) + 8 * RAX);
	emit_land_short(e, is_result);
	EMIT(e, 0x48, 0x89, 0xd0); /* mov %rdx,%rax */
	e->place.finishing_call = false;
	e->place.saved = arguments;
	for (int reg = RAX; reg <= R11; reg++) {
		if (arguments & 1 << reg)
			emit_restore(e, reg);
	}
	emit_slot_jump(e, SLOT(pc));
}

struct routines emit_routines(struct code_emitter *e)
{
	struct routines routines;
	u32 missed, full;

	e->here = 0;
	begin(e, PC_IN_RDX, 1 << RCX | 1 << RDX);
	emit_slot(e, OP_STORE, 8, RDX, SLOT(pc));
	emit_slot_set(e, SLOT(site), EXIT_INDIRECT);
	missed = emit_jump(e, CC_ALWAYS, 0);

	routines.log_full = e->here;
	begin(e, PC_AT_FULL_LOG, 1 << RCX);
	emit_save(e, RDX);
	routines.log_full_indirect = e->here;
	emit_slot_set(e, SLOT(site), EXIT_FULL_LOG);
	full = emit_jump(e, CC_ALWAYS, 0);

	routines.exit = e->here;
	begin(e, PC_AT_SITE, 0);
	emit_save(e, RCX);
	emit_save(e, RDX);
	emit_land(e, missed);
	emit_land(e, full);
	emit_agent_call(e);

	routines.finish_call = e->here;
	emit_finish_call(e);
	return routines;
}
