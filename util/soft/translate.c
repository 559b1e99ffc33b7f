// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/translate.h"

#include "util/base/hash.h"

#define OPCODE_JRCXZ 0xe3
#define PATCH_SIZE 8
#define LOOP_COPIES 8
#define PREFETCH_AHEAD 1024 /* in an endless log, whose lines the recorder has had since */
#define RESTORE_SIZE 9 /* of emit_restore() */

struct job {
	const struct translator *translator;
	struct emitter *e;
	struct block *block;
	u32 number;
	const struct x86_insn *insns, *last;
	enum flavour flavour;
	u32 stale_exit, own_exit;
};

static bool is_branch(enum x86_kind kind)
{
	return kind >= X86_JCC && kind <= X86_RET;
}

/* A burst must end, so every kind of block that closes a loop counts, if it can. */
static bool wants_point(const struct x86_insn *last)
{
	return last->kind == X86_JCC || last->kind == X86_JMP_INDIRECT ||
	       (last->kind == X86_JMP && last->target <= last->pc);
}

void block_describe(struct block *block, const struct x86_insn *insns, size_t nr_insns)
{
	const struct x86_insn *last = &insns[nr_insns - 1];

	block->kind = last->kind;
	block->last = last->pc - block->pc;
	block->size = block->last + last->size;
	if (last->kind >= X86_JCC && last->kind <= X86_CALL)
		block->jump = (s32)(last->target - last->pc - last->size);
	for (const struct x86_insn *insn = insns; insn <= last; insn++) {
		block->starts |= BIT(insn->pc - block->pc);
		block->loads += insn->loads;
		block->stores += insn->stores;
		if (insn->sets_flags && wants_point(last)) {
			block->flags |= BLOCK_HAS_POINT;
			block->point = insn->pc - block->pc;
		}
	}
}

/*
 * A count can take 8 cycles to get back from memory, more than a tight loop does. Copies of the
 * loop count in different words, so they do not wait for each other.
 */
static u32 counting_copies(const struct block *block)
{
	bool is_loop = block->kind == X86_JCC && block_target(block) == block->pc;

	return is_loop && !(block->flags & BLOCK_CHECKED) ? LOOP_COPIES : 1;
}

/* The same in every process, wherever the code is loaded. */
static u32 stripe_of(const struct block *block, u32 copy)
{
	return (hash_mix(0, (block->pc + block->point) % 4096) + copy) % NR_STRIPES;
}

u16 block_stripes(const struct block *block)
{
	u16 stripes = 0;

	for (u32 copy = 0; (block->flags & BLOCK_HAS_POINT) && copy < counting_copies(block);
	     copy++)
		stripes |= 1 << stripe_of(block, copy);
	return stripes;
}

static void stand_at(struct job *job, u64 pc)
{
	job->e->place = (struct place){ .pc = pc };
}

static void to_side(struct job *job)
{
	job->e->stream = job->flavour == COUNT ? STREAM_COUNT_SIDE : STREAM_LOG_SIDE;
}

static u32 side_start(struct job *job)
{
	return job->e->at[job->flavour == COUNT ? STREAM_COUNT_SIDE : STREAM_LOG_SIDE];
}

static void to_main(struct job *job)
{
	job->e->stream = (enum stream)job->flavour;
}

/* In the cold stream, from where @job stands. */
static u32 emit_exit(struct job *job, enum leave_reason reason)
{
	const struct routines *routines = &job->translator->routines;
	struct emitter *e = job->e;
	u32 start = e->at[STREAM_COLD];

	e->stream = STREAM_COLD;
	if (e->place.saved)
		emit_restore_scratch(e);
	emit_slot_set(e, SLOT(site), job->number << SITE_REASON_BITS | reason);
	emit_jump(e, CC_ALWAYS,
		  reason == LEAVE_BUDGET ? routines->count_spent : routines->leave_site);
	return start;
}

static u32 patch_padding(u32 at)
{
	return at % PATCH_SIZE > PATCH_SIZE - 5 ? PATCH_SIZE - at % PATCH_SIZE : 0;
}

/* Another thread may rewrite the source at any time, so only a look just before it runs will do. */
static void emit_check(struct job *job)
{
	struct emitter *e = job->e;
	const u8 *source = job->insns->bytes;
	u8 size = job->block->size;

	stand_at(job, job->block->pc);
	for (u32 padding = patch_padding(emit_here(e)); padding; padding--)
		EMIT(e, 0x90);
	emit_save_scratch(e);
	emit_movabs(e, RCX, job->block->pc);
	e->place.our_fault = true;
	for (u8 done = 0; done < size;) {
		u8 width = size >= 4 ? 4 : 1;
		u8 at = MIN(done, size - width);

		EMIT(e, width == 4 ? 0x81 : 0x80, 0x79, at); /* cmp $source,at(%rcx) */
		emit_more(e, source + at, width);
		emit_jump(e, CC_NE, job->stale_exit);
		done = at + width;
	}
	emit_restore_scratch(e);
}

u32 block_retire(const struct block *block, enum flavour flavour, u8 *code)
{
	u32 at = block_entry(block, flavour) + patch_padding(block_entry(block, flavour));
	u64 *word = (u64 *)(code + ALIGN_DOWN(at, PATCH_SIZE));
	u64 patched = *word;
	/* Past the restoring of scratch registers, which are not saved yet. */
	struct emitter dry = { .probe = UINT32_MAX };
	u32 rel32;

	emit_restore_scratch(&dry);
	rel32 = block->at[STREAM_COLD] + emit_here(&dry) - at - 5;
	((u8 *)&patched)[at % PATCH_SIZE] = 0xe9;
	memcpy((u8 *)&patched + at % PATCH_SIZE + 1, &rel32, sizeof(rel32));
	__atomic_store_n(word, patched, __ATOMIC_RELEASE);
	return at + 1;
}

static void emit_plain(struct job *job, const struct x86_insn *insn)
{
	struct emitter *e = job->e;
	struct x86_moved moved;

	stand_at(job, insn->pc);
	if (!insn->rip_relative) {
		emit(e, insn->bytes, insn->size);
		return;
	}
	moved = x86_move(insn, e->base + emit_here(e));
	if (moved.base >= 0) {
		emit_save(e, moved.base);
		emit_movabs(e, moved.base, insn->target);
	}
	emit(e, moved.bytes, moved.size);
	e->place.pc += insn->size;
	if (moved.base >= 0)
		emit_restore(e, moved.base);
}

static void emit_point(struct job *job, u32 copy)
{
	struct emitter *e = job->e;

	stand_at(job, job->block->pc + job->block->point);
	emit_slot(e, OP_GROUP, 4, 1, SLOT(stripes) + stripe_of(job->block, copy) * 4); /* dec */
	/* No other copy runs more often than the first. */
	if (copy)
		return;
	emit_jump(e, CC_S, job->own_exit);
	job->block->next_at_point = emit_here(e);
}

static void emit_body(struct job *job, u32 copy)
{
	const struct block *block = job->block;

	for (const struct x86_insn *insn = job->insns; insn <= job->last; insn++) {
		if (job->flavour == COUNT && (block->flags & BLOCK_HAS_POINT) &&
		    insn->pc == block->pc + block->point)
			emit_point(job, copy);
		if (insn->kind == X86_PLAIN)
			emit_plain(job, insn);
	}
	stand_at(job, job->last->pc);
}

static bool is_indirect(enum x86_kind kind)
{
	return kind >= X86_JMP_INDIRECT && kind <= X86_RET;
}

/*
 * Leaves the flags alone. An indirect branch has its target in rdx, and keeps rcx saved. Gives the
 * end of a short jump that emit_log_overflow() must land.
 */
static u32 emit_log(struct job *job)
{
	bool indirect = is_indirect(job->last->kind);
	struct emitter *e = job->e;
	u32 full;

	if (job->flavour != LOG)
		return 0;
	emit_save(e, RCX);
	emit_slot(e, OP_LOAD, 4, RCX, SLOT(left));
	emit_slot_indexed(e, OP_SET, 4, 0, SLOT_LOG_START);
	emit_imm32(e, job->number | (indirect ? LOG_INDIRECT : 0));
	if (indirect)
		emit_slot_indexed(e, OP_STORE, 8, RDX, job->translator->targets_start);
	if (!job->translator->counts) {
		emit_slot_prefetch(e, 4, SLOT_LOG_START - PREFETCH_AHEAD);
		if (indirect)
			emit_slot_prefetch(e, 8, job->translator->targets_start - PREFETCH_AHEAD);
	}
	EMIT(e, OPCODE_JRCXZ, 0);
	full = emit_here(e);
	EMIT(e, 0x8d, 0x49, 0xff); /* lea -1(%rcx),%ecx */
	emit_slot(e, OP_STORE, 4, RCX, SLOT(left));
	e->place.logged_early = true;
	if (!indirect)
		emit_restore(e, RCX);
	return full;
}

static void emit_log_overflow(struct job *job, u32 full)
{
	const struct routines *routines = &job->translator->routines;
	bool indirect = is_indirect(job->last->kind);

	if (job->flavour != LOG)
		return;
	job->e->place = (struct place){ .pc = job->last->pc, .saved = 1 << RCX | indirect << RDX };
	emit_land_short(job->e, full);
	emit_jump(job->e, CC_ALWAYS, indirect ? routines->log_full_indirect : routines->log_full);
}

static void emit_taken(struct job *job)
{
	u32 full = emit_log(job);

	emit_link(job->e, CC_ALWAYS, job->last->target);
	emit_log_overflow(job, full);
}

static void emit_jcc(struct job *job)
{
	enum condition condition = job->last->opcode & 15;

	if (job->flavour == COUNT) {
		emit_link(job->e, condition, job->last->target);
		return;
	}
	emit_jump(job->e, condition, side_start(job));
	to_side(job);
	emit_taken(job);
}

static void emit_loop(struct job *job)
{
	struct emitter *e = job->e;
	bool decrements = job->last->opcode != OPCODE_JRCXZ;
	u32 full;

	EMIT(e, job->last->opcode, 2);
	stand_at(job, job->last->pc + job->last->size);
	EMIT(e, 0xeb, 5); /* jmp over the next */
	e->place = (struct place){ .pc = job->last->pc, .rcx_fix = decrements };
	emit_jump(e, CC_ALWAYS, side_start(job));

	/* A full log resumes at the branch, so its decrement is undone meanwhile. */
	to_side(job);
	EMIT(e, 0x48, 0x8d, 0x49, decrements); /* lea 1(%rcx),%rcx */
	e->place.rcx_fix = 0;
	full = emit_log(job);
	EMIT(e, 0x48, 0x8d, 0x49, (u8)-decrements);
	stand_at(job, job->last->target);
	emit_link(e, CC_ALWAYS, job->last->target);
	emit_log_overflow(job, full);
}

/* Saves rcx and rdx, and puts the target in rdx. */
static void emit_load_target(struct job *job)
{
	struct emitter *e = job->e;

	emit_save(e, RDX);
	if (job->last->kind == X86_RET) {
		EMIT(e, 0x48, 0x8b, 0x14, 0x24); /* mov (%rsp),%rdx */
	} else {
		struct x86_moved load = x86_load_target(job->last);

		if (load.base >= 0)
			emit_movabs(e, load.base, job->last->target);
		emit(e, load.bytes, load.size);
	}
	emit_save(e, RCX);
}

/* Makes 8 * rcx the address of the bucket for rdx. */
static void emit_find_bucket(struct job *job)
{
	emit_movabs(job->e, RCX, (job->translator->sieves + job->flavour * SIEVE_SIZE) / 8);
	EMIT(job->e, 0x66, 0x89, 0xd1); /* mov %dx,%cx */
}

static void emit_sift(struct job *job)
{
	emit_find_bucket(job);
	EMIT(job->e, 0xff, 0x24, 0xcd, 0, 0, 0, 0); /* jmp *(,%rcx,8) */
}

static void emit_indirect_jump(struct job *job)
{
	u32 full;

	emit_load_target(job);
	full = emit_log(job);
	emit_sift(job);
	emit_log_overflow(job, full);
}

/* A real ret, to a word that it frees anyway, so that the CPU's return stack predicts it. */
static void emit_ret(struct job *job)
{
	struct emitter *e = job->e;
	u32 full;

	emit_load_target(job);
	full = emit_log(job);
	emit_find_bucket(job);
	EMIT(e, 0x48, 0x8b, 0x0c, 0xcd, 0, 0, 0, 0); /* mov (,%rcx,8),%rcx */
	e->place.our_fault = true;
	EMIT(e, 0x48, 0x89, 0x0c, 0x24); /* mov %rcx,(%rsp) */
	e->place.pc_source = PC_IN_RDX;
	e->place.rsp_fix = 8 + job->last->pops;
	e->place.logged_early = false;
	emit(e, job->last->bytes, job->last->size);
	emit_log_overflow(job, full);
}

/* A real call, whose return address is at once replaced by the original one. */
static void emit_call_of(struct job *job)
{
	struct emitter *e = job->e;
	u64 return_address = job->last->pc + job->last->size;
	bool direct = job->last->kind == X86_CALL;
	u32 full, literal = 0;

	if (!direct)
		emit_load_target(job);
	emit_call(e, side_start(job));

	to_side(job);
	e->place.rsp_fix = 8;
	EMIT(e, 0x48, 0x8d, 0x64, 0x24, 8); /* lea 8(%rsp),%rsp */
	e->place.rsp_fix = 0;
	full = emit_log(job);
	if (return_address <= INT32_MAX) {
		EMIT(e, 0x68); /* push $return_address */
		emit_imm32(e, return_address);
	} else {
		EMIT(e, 0xff, 0x35); /* push literal(%rip) */
		literal = emit_here(e);
		emit_imm32(e, 0);
	}
	e->place.rsp_fix = 8;
	if (direct)
		emit_link(e, CC_ALWAYS, job->last->target);
	else
		emit_sift(job);
	emit_log_overflow(job, full);
	if (literal) {
		emit_land(e, literal);
		emit_more(e, &return_address, sizeof(return_address));
	}
}

static void emit_landing(struct job *job)
{
	struct emitter *e = job->e;
	u32 start = emit_here(e), found;
	u64 pc = job->block->pc;

	e->place = (struct place){ .pc_source = PC_IN_RDX, .saved = 1 << RCX | 1 << RDX };
	if (pc <= INT32_MAX) {
		EMIT(e, 0x48, 0x8d, 0x8a); /* lea -pc(%rdx),%rcx */
		emit_imm32(e, -pc);
	} else {
		emit_movabs(e, RCX, -pc);
		EMIT(e, 0x48, 0x8d, 0x0c, 0x11); /* lea (%rcx,%rdx),%rcx */
	}
	EMIT(e, OPCODE_JRCXZ, 0);
	found = emit_here(e);
	emit_patchable_jump(e, CC_ALWAYS, 0);
	emit_land_short(e, found);
	emit_restore(e, RCX);
	emit_restore(e, RDX);
	job->block->landing_size[job->flavour] = emit_here(e) - start;
}

u32 block_landing_link(const struct block *block, enum flavour flavour)
{
	return block_entry(block, flavour) - 2 * RESTORE_SIZE - sizeof(u32);
}

static void emit_unrolled(struct job *job)
{
	enum condition condition = job->last->opcode & 15;
	struct emitter *e = job->e;
	u32 top = emit_here(e), exits[LOOP_COPIES];

	for (u32 copy = 0; copy < LOOP_COPIES; copy++) {
		bool last = copy == LOOP_COPIES - 1;

		emit_body(job, copy);
		job->block->next_at_branch = emit_here(e);
		exits[copy] = emit_jump(e, last ? condition : condition ^ 1, top);
	}
	for (u32 copy = 0; copy < LOOP_COPIES - 1; copy++)
		emit_land(e, exits[copy]);
}

static void emit_branch(struct job *job)
{
	switch (job->last->kind) {
	case X86_JCC:
		emit_jcc(job);
		break;
	case X86_LOOP:
		emit_loop(job);
		break;
	case X86_JMP:
		emit_taken(job);
		break;
	case X86_JMP_INDIRECT:
		emit_indirect_jump(job);
		break;
	case X86_RET:
		emit_ret(job);
		break;
	default:
		emit_call_of(job);
	}
}

static void emit_flavour(struct job *job)
{
	struct block *block = job->block;
	struct emitter *e = job->e;

	to_main(job);
	if (block->flags & BLOCK_HAS_LANDING)
		emit_landing(job);
	if (block->flags & BLOCK_CHECKED)
		emit_check(job);
	if (block_only_leaves(block)) {
		stand_at(job, block->pc);
		emit_jump(e, CC_ALWAYS, job->own_exit);
		return;
	}

	if (job->flavour == COUNT && counting_copies(block) > 1) {
		emit_unrolled(job);
	} else {
		emit_body(job, 0);
		if (job->flavour == first_flavour(job->translator))
			block->next_at_branch = emit_here(e);
		if (is_branch(block->kind))
			emit_branch(job);
	}

	to_main(job);
	stand_at(job, block->pc + block->size);
	if (block->flags & BLOCK_JUMPS_ON)
		emit_link(e, CC_ALWAYS, block->pc + block->size);
}

static void emit_relay(struct job *job)
{
	for (job->flavour = first_flavour(job->translator); job->flavour < NR_FLAVOURS;
	     job->flavour++) {
		to_main(job);
		emit_landing(job);
		stand_at(job, job->block->pc);
		emit_link(job->e, CC_ALWAYS, job->block->pc);
	}
}

void translate_block(const struct translator *translator, struct emitter *e, struct block *block,
		     u32 number, const struct x86_insn *insns)
{
	struct job job = {
		.translator = translator, .e = e, .block = block, .number = number, .insns = insns
	};

	memcpy(block->at, e->at, sizeof(block->at));
	e->nr_links = 0;
	stand_at(&job, block->pc);
	if (block->flags & BLOCK_MISSING) {
		emit_exit(&job, LEAVE_MISS);
		return;
	}
	if (block->flags & BLOCK_RELAY) {
		emit_relay(&job);
		return;
	}
	job.last = &insns[__builtin_popcountll(block->starts) - 1];

	if (block->flags & BLOCK_CHECKED) {
		e->place.saved = 1 << RAX | 1 << RCX | 1 << RDX;
		e->place.flags_source = FLAGS_IN_AX;
		job.stale_exit = emit_exit(&job, LEAVE_STALE);
	}
	if (block_only_leaves(block)) {
		job.own_exit = emit_exit(&job, block->kind == X86_SYSCALL ? LEAVE_SYSCALL :
									    LEAVE_UNMOVABLE);
	} else if (translator->counts && (block->flags & BLOCK_HAS_POINT)) {
		stand_at(&job, block->pc + block->point);
		job.own_exit = emit_exit(&job, LEAVE_BUDGET);
	}
	for (job.flavour = first_flavour(translator); job.flavour < NR_FLAVOURS; job.flavour++)
		emit_flavour(&job);
}
