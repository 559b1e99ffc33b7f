// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/routines.h"

#include "util/soft/syscalls.h"

#define SCRATCH (1 << RAX | 1 << RCX | 1 << RDX)
#define FIELD(member) ((u8)offsetof(struct block, member))

static const struct place all_in_slot = {
	.pc_source = PC_IN_SLOT,
	.flags_source = FLAGS_IN_SLOT,
	.saved = SCRATCH,
	.our_fault = true,
};

static void begin(struct emitter *e, enum pc_source pc_source, u16 saved)
{
	e->place = (struct place){ .pc_source = pc_source, .saved = saved, .our_fault = true };
}

static void store_flags(struct emitter *e)
{
	emit_slot(e, OP_STORE, 4, RAX, SLOT(flags));
	e->place.flags_source = FLAGS_IN_SLOT;
}

/* In rax. */
static void read_tsc(struct emitter *e)
{
	EMIT(e, 0x0f, 0x31); /* rdtsc */
	EMIT(e, 0x48, 0xc1, 0xe2, 32); /* shl $32,%rdx */
	EMIT(e, 0x48, 0x09, 0xd0); /* or %rdx,%rax */
}

static void start_clock(struct emitter *e)
{
	read_tsc(e);
	emit_slot(e, OP_STORE, 8, RAX, SLOT(started));
}

static void read_clock(struct emitter *e)
{
	read_tsc(e);
	emit_slot(e, OP_SUB, 8, RAX, SLOT(started));
}

static void load_reason(struct emitter *e)
{
	emit_slot(e, OP_LOAD, 4, RAX, SLOT(site));
	EMIT(e, 0x83, 0xe0, (1 << SITE_REASON_BITS) - 1); /* and $mask,%eax */
}

static u32 emit_resume(struct emitter *e)
{
	u32 start = emit_here(e);

	e->place = all_in_slot;
	start_clock(e);
	emit_restore_scratch(e);
	emit_slot_jump(e, SLOT(jump));
	return start;
}

static u32 emit_leave(struct emitter *e)
{
	u32 start = emit_here(e), silent, at_syscall;

	e->place = all_in_slot;
	load_reason(e);
	emit_slot(e, OP_STORE, 4, RAX, SLOT(reason));
	EMIT(e, 0x3c, LEAVE_SYSCALL); /* cmp $LEAVE_SYSCALL,%al */
	at_syscall = emit_jump(e, CC_E, 0);
	emit_slot(e, OP_LOAD, 4, RAX, SLOT(rings));
	EMIT(e, 0x85, 0xc0); /* test %eax,%eax */
	silent = emit_jump(e, CC_E, 0);
	emit_save(e, R11);
	EMIT(e, 0xb8, CALL_GETPID, 0, 0, 0); /* mov $CALL_GETPID,%eax */
	EMIT(e, 0x0f, 0x05); /* syscall */
	emit_restore(e, R11);
	emit_land(e, at_syscall);
	emit_land(e, silent);
	emit_restore_scratch(e);
	emit_slot_jump(e, SLOT(pc));
	return start;
}

static void compare_with_zero(struct emitter *e, int size, u32 offset)
{
	emit_slot(e, OP_GROUP_IMM8, size, 7, offset);
	emit_more(e, &(u8){ 0 }, 1);
}

/*
 * With the reason in eax. A recorder that is spinning on another CPU answers in a fraction of the
 * time of a stop. The wait has no pause instruction, as a hypervisor may take the CPU away at one.
 */
static u32 emit_ask(struct emitter *e, u32 resume, u32 leave)
{
	u32 start = emit_here(e), spin;

	e->place = all_in_slot;
	emit_slot(e, OP_LOAD, 4, RCX, SLOT(asks));
	EMIT(e, 0x0f, 0xa3, 0xc1); /* bt %eax,%ecx */
	emit_jump(e, CC_AE, leave);

	emit_slot(e, OP_STORE, 4, RAX, SLOT(question));
	start_clock(e);

	spin = emit_here(e);
	read_clock(e);
	emit_slot(e, OP_LOAD, 4, RCX, SLOT(patience));
	EMIT(e, 0x48, 0x39, 0xc8); /* cmp %rcx,%rax */
	emit_jump(e, CC_AE, leave);
	compare_with_zero(e, 4, SLOT(question));
	emit_jump(e, CC_NE, spin);
	compare_with_zero(e, 8, SLOT(jump));
	emit_jump(e, CC_NE, resume);
	emit_jump(e, CC_ALWAYS, leave);
	return start;
}

/* Starts the next phase if the budget ended this one and there is another. */
static u32 emit_boundary(struct emitter *e, u32 resume, u32 ask)
{
	u32 start = emit_here(e);

	e->place = all_in_slot;
	read_clock(e);
	emit_slot(e, OP_LOAD, 4, RCX, SLOT(phase));
	emit_slot_indexed(e, OP_ADD_TO, 8, RAX, SLOT(ticks));
	load_reason(e);
	EMIT(e, 0x3c, LEAVE_BUDGET); /* cmp $LEAVE_BUDGET,%al */
	emit_jump(e, CC_NE, ask);
	emit_slot(e, OP_CMP, 4, RCX, SLOT(last_phase));
	emit_jump(e, CC_AE, ask);

	EMIT(e, 0xff, 0xc1); /* inc %ecx */
	emit_slot(e, OP_STORE, 4, RCX, SLOT(phase));

	emit_slot_indexed(e, OP_LOAD, 4, RAX, SLOT(budgets));
	for (u32 stripe = 0; stripe < NR_STRIPES; stripe++)
		emit_slot(e, OP_STORE, 4, RAX, SLOT(stripes) + 4 * stripe);
	emit_jump(e, CC_ALWAYS, resume);
	return start;
}

/* From a block's number in ecx to its address in rcx, and its pc in rdx. */
static void find_block(struct emitter *e)
{
	EMIT(e, 0xc1, 0xe1, 6); /* shl $6,%ecx, which also drops LOG_INDIRECT */
	EMIT(e, 0x81, 0xc1); /* add $BLOCKS_START,%ecx */
	emit_imm32(e, BLOCKS_START);
	emit_slot(e, OP_ADD, 8, RCX, SLOT(code));
	EMIT(e, 0x48, 0x8b, 0x51, FIELD(pc)); /* mov pc(%rcx),%rdx */
}

static void find_site(struct emitter *e)
{
	begin(e, PC_AT_SITE, 0);
	emit_save_scratch(e);
	store_flags(e);
	emit_slot(e, OP_LOAD, 4, RCX, SLOT(site));
	EMIT(e, 0xc1, 0xe9, SITE_REASON_BITS); /* shr $SITE_REASON_BITS,%ecx */
	find_block(e);
}

/* Sets slot.pc and slot.jump from two fields of the block that was found. */
static void resume_at(struct emitter *e, u8 offset_field, u8 code_field)
{
	EMIT(e, 0x0f, 0xb6, 0x41, offset_field); /* movzbl offset(%rcx),%eax */
	EMIT(e, 0x48, 0x01, 0xc2); /* add %rax,%rdx */
	emit_slot(e, OP_STORE, 8, RDX, SLOT(pc));
	EMIT(e, 0x8b, 0x41, code_field); /* mov code(%rcx),%eax */
	emit_slot(e, OP_ADD, 8, RAX, SLOT(code));
	emit_slot(e, OP_STORE, 8, RAX, SLOT(jump));
}

/*
 * Our interrupt can cut a blocking transfer short, which the program would never have seen. The
 * recorder then sets up the registers for the rest of it, and this makes the two look like one.
 */
static void emit_finish_call(struct emitter *e)
{
	const u16 arguments = 1 << RDI | 1 << RSI | 1 << RDX | 1 << RCX | 1 << R11;

	begin(e, PC_IN_SLOT, arguments | 1 << RAX);
	EMIT(e, 0x0f, 0x05); /* syscall */
	e->place.finishing_call = true;
	EMIT(e, 0x48, 0x99); /* cqo, so rdx is -1 after an error */
	EMIT(e, 0x48, 0x8d, 0x4a, 1); /* lea 1(%rdx),%rcx */
	emit_slot(e, OP_LOAD, 8, RDX, SLOT(saved) + 8 * RAX);
	EMIT(e, 0xe3, 4); /* jrcxz over the next */
	EMIT(e, 0x48, 0x8d, 0x14, 0x02); /* lea (%rdx,%rax),%rdx */
	EMIT(e, 0x48, 0x89, 0xd0); /* mov %rdx,%rax */
	e->place.finishing_call = false;
	e->place.saved = arguments;
	for (int reg = RAX; reg <= R11; reg++) {
		if (arguments & 1 << reg)
			emit_restore(e, reg);
	}
	emit_slot_jump(e, SLOT(pc));
}

struct routines emit_routines(struct emitter *e)
{
	struct routines routines;
	u32 missed, resume, boundary;

	e->stream = STREAM_COLD;
	e->at[e->stream] = 0;
	begin(e, PC_IN_RDX, 1 << RCX | 1 << RDX);
	emit_slot(e, OP_STORE, 8, RDX, SLOT(pc));
	e->place.pc_source = PC_IN_SLOT;
	emit_slot_set(e, SLOT(site), LEAVE_MISS);
	emit_save_scratch(e);
	store_flags(e);
	missed = emit_jump(e, CC_ALWAYS, 0);

	routines.enter = emit_here(e);
	begin(e, PC_IN_SLOT, 0);
	emit_save_scratch(e);
	store_flags(e);
	read_tsc(e);
	emit_slot(e, OP_STORE, 8, RAX, SLOT(entered));
	resume = emit_resume(e);
	boundary = emit_boundary(e, resume, emit_ask(e, resume, emit_leave(e)));
	if (e->code)
		code_redirect(e->code, missed, boundary);

	routines.leave_site = emit_here(e);
	find_site(e);
	emit_slot(e, OP_STORE, 8, RDX, SLOT(pc));
	emit_jump(e, CC_ALWAYS, boundary);

	routines.count_spent = emit_here(e);
	find_site(e);
	resume_at(e, FIELD(point), FIELD(next_at_point));
	emit_jump(e, CC_ALWAYS, boundary);

	routines.log_full = emit_here(e);
	begin(e, PC_AT_FULL_LOG, 1 << RCX);
	emit_save(e, RDX);
	routines.log_full_indirect = emit_here(e);
	emit_save_scratch(e);
	store_flags(e);
	emit_slot(e, OP_LOAD, 4, RCX, SLOT_LOG_START);
	find_block(e);
	resume_at(e, FIELD(last), FIELD(next_at_branch));
	emit_slot_set(e, SLOT(site), LEAVE_BUDGET);
	emit_jump(e, CC_ALWAYS, boundary);

	routines.finish_call = emit_here(e);
	emit_finish_call(e);
	return routines;
}
