// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An indirect branch jumps through its flavour's sieve, by the low bits of its target. That leads
 * to a chain of landings, each of which compares the target with its own address. None of this
 * touches the flags.
 */
#include "util/soft/x86/translate.h"

#include "util/insn/x86-relocate.h"
#include "util/soft/x86/code-cache.h"

#define OPCODE_JRCXZ 0xe3
#define PREFETCH_AHEAD 1024 /* in an endless log, whose lines the recorder has had since */

struct job {
	const struct code_cache *cache;
	struct code_emitter *e;
	struct cached_block *block;
	u32 number;
	const struct x86_insn *insns, *last;
	u32 exits[EXIT_UNMOVABLE + 1];
};

static ALWAYS_INLINE void stand_at(struct job *job, u64 pc)
{
	job->e->place = (struct state_map){ .pc = pc };
}

static void restore_after_check(struct code_emitter *e)
{
	EMIT(e, 0x3c, 0x81); /* cmp $-127,%al overflows if al is 1, and leaves it */
	EMIT(e, 0x9e); /* sahf */
	e->place.flags_source = FLAGS_LIVE;
	emit_restore(e, RAX);
	emit_restore(e, RCX);
}

static ALWAYS_INLINE void emit_exit(struct job *job, enum exit exit, u64 pc)
{
	struct code_emitter *e = job->e;

	job->exits[exit] = e->here;
	stand_at(job, pc);
	e->progress = progress_at_exit(job->block, exit);
	if (exit == EXIT_STALE) {
		e->place.saved = 1 << RAX | 1 << RCX;
		e->place.flags_source = FLAGS_IN_AX;
		restore_after_check(e);
	}
	emit_slot_set(e, SLOT(site), job->number << EXIT_BITS | exit);
	emit_jump(e, CC_ALWAYS, job->cache->routines.exit);
}

/* It leads to the agent until that redirects it. */
static ALWAYS_INLINE void emit_link(struct job *job, enum condition condition, enum exit exit)
{
	job->block->links[exit] = emit_jump(job->e, condition, job->exits[exit]);
}

/* Another thread may rewrite the source at any time, so only a look just before it runs will do. */
static void emit_check(struct job *job)
{
	struct code_emitter *e = job->e;
	const u8 *source = job->insns->bytes;
	u8 size = job->block->size;

	stand_at(job, job->block->pc);
	emit_save(e, RAX);
	emit_save(e, RCX);
	EMIT(e, 0x9f); /* lahf */
	EMIT(e, 0x0f, 0x90, 0xc0); /* seto %al */
	e->place.flags_source = FLAGS_IN_AX;
	emit_movabs(e, RCX, job->block->pc);
	e->place.our_fault = true;
	for (u8 done = 0; done < size;) {
		u8 width = size >= 4 ? 4 : 1;
		u8 at = MIN(done, size - width);

		EMIT(e, width == 4 ? 0x81 : 0x80, 0x79, at); /* cmp $source,at(%rcx) */
		emit_more(e, source + at, 4);
		e->here -= 4 - width;
		emit_jump(e, CC_NE, job->exits[EXIT_STALE]);
		done = at + width;
	}
	restore_after_check(e);
}

static void emit_rip_relative(struct code_emitter *e, const struct x86_insn *insn)
{
	struct x86_moved moved = x86_move(insn, e->base + e->here);

	if (moved.base >= 0) {
		emit_save(e, moved.base);
		emit_movabs(e, moved.base, insn->target);
	}
	emit_copy(e, moved.bytes, moved.size);
	e->place.pc += insn->size;
	if (moved.base >= 0)
		emit_restore(e, moved.base);
}

static bool has_point(const struct cached_block *block)
{
	return block->flavour != LOGGING && (block->flags & BLOCK_HAS_POINT);
}

static bool may_leave_at_point(const struct cached_block *block)
{
	return block->flavour == COUNTING ? block_is_trigger(block) : has_point(block);
}

static u32 own_counter(const struct job *job)
{
	return job->cache->shape.counters + job->number * sizeof(s64);
}

static void emit_point(struct job *job, u32 copy)
{
	if (job->block->flavour == COUNTING)
		emit_slot(job->e, OP_GROUP, 8, 1, own_counter(job)); /* dec */
	else
		emit_slot(job->e, OP_GROUP, 4, 1, SLOT(shards) + block_shard(job->block, copy) * 4);
	job->e->progress = COUNTED;
	/* No other copy runs more often than the first. */
	if (!copy && may_leave_at_point(job->block))
		emit_jump(job->e, CC_S, job->exits[EXIT_POINT]);
}

/* For a block of counting code that has no point. Leaves the flags alone. */
static void emit_count(struct job *job)
{
	struct code_emitter *e = job->e;
	bool was_saved = e->place.saved & 1 << RCX;

	if (!block_is_counted(job->block) || e->progress != NOT_COUNTED)
		return;
	emit_save(e, RCX);
	emit_slot(e, OP_LOAD, 8, RCX, own_counter(job));
	EMIT(e, 0x48, 0x8d, 0x49, 0xff); /* lea -1(%rcx),%rcx */
	emit_slot(e, OP_STORE, 8, RCX, own_counter(job));
	e->progress = COUNTED;
	if (!was_saved)
		emit_restore(e, RCX);
}

static void emit_body(struct job *job, u32 copy)
{
	const struct x86_insn *end = job->last + (job->last->kind == X86_PLAIN);
	u64 point = has_point(job->block) ? job->block->pc + job->block->point : 0;

	for (const struct x86_insn *insn = job->insns; insn < end; insn++) {
		stand_at(job, insn->pc);
		if (insn->pc == point)
			emit_point(job, copy);
		if (insn->rip_relative)
			emit_rip_relative(job->e, insn);
		else
			emit_copy(job->e, insn->bytes, insn->size);
	}
	stand_at(job, job->last->pc);
}

static bool logs(const struct cached_block *block)
{
	return block->flavour == LOGGING ||
	       (block->flavour == COUNTING && block_logs_target(block));
}

static void emit_prefetch(struct code_emitter *e, int scale, u32 offset)
{
	EMIT(e, GS_PREFIX, 0x0f, 0x0d, 0x0c, by_rcx(scale)); /* prefetchw */
	emit_imm32(e, offset - PREFETCH_AHEAD);
}

/* Of the entry in rcx. */
static void emit_log_entry(struct job *job)
{
	bool indirect = block_is_indirect(job->block);
	u32 targets = job->cache->shape.targets;
	struct code_emitter *e = job->e;

	if (indirect)
		emit_gs(e, OP_STORE, 8, RDX, by_rcx(8), targets);
	if (e->progress == COUNTED_BY_CALLER) {
		emit_slot(e, OP_LOAD, 4, RDX, SLOT(caller));
		emit_gs(e, OP_STORE, 4, RDX, by_rcx(4), SLOT_LOG_START);
		emit_gs(e, OP_LOAD, 8, RDX, by_rcx(8), targets);
	} else {
		emit_gs(e, OP_SET, 4, 0, by_rcx(4), SLOT_LOG_START);
		emit_imm32(e, job->number | (indirect ? LOG_INDIRECT : 0));
	}
}

/*
 * Leaves the flags alone. An indirect branch has its target in rdx, and keeps rcx saved. Gives the
 * end of a short jump that emit_log_overflow() must land.
 */
static u32 emit_log(struct job *job)
{
	const struct shape *shape = &job->cache->shape;
	bool indirect = block_is_indirect(job->block);
	struct code_emitter *e = job->e;
	u32 full;

	if (!logs(job->block))
		return 0;
	emit_save(e, RCX);
	emit_slot(e, OP_LOAD, 4, RCX, SLOT(left));
	emit_log_entry(job);
	if (shape->second == COUNTING) {
		emit_prefetch(e, 4, SLOT_LOG_START);
		if (indirect)
			emit_prefetch(e, 8, shape->targets);
	}
	EMIT(e, OPCODE_JRCXZ, 0);
	full = e->here;
	EMIT(e, 0x8d, 0x49, 0xff); /* lea -1(%rcx),%ecx */
	emit_slot(e, OP_STORE, 4, RCX, SLOT(left));
	e->place.logged_early = true;
	if (!indirect)
		emit_restore(e, RCX);
	return full;
}

static void emit_log_overflow(struct job *job, u32 full)
{
	const struct routines *routines = &job->cache->routines;
	bool indirect = block_is_indirect(job->block);

	if (!logs(job->block))
		return;
	job->e->place = (struct state_map){ .pc = job->last->pc,
					    .saved = 1 << RCX | indirect << RDX };
	emit_land_short(job->e, full);
	emit_jump(job->e, CC_ALWAYS, indirect ? routines->log_full_indirect : routines->log_full);
}

static void emit_taken(struct job *job)
{
	u32 full = emit_log(job);

	emit_link(job, CC_ALWAYS, EXIT_TAKEN);
	emit_log_overflow(job, full);
}

static void emit_jcc(struct job *job)
{
	enum condition condition = job->last->opcode & 15;

	if (!logs(job->block)) {
		emit_link(job, condition, EXIT_TAKEN);
		return;
	}
	emit_jump(job->e, condition, job->e->at[STREAM_SIDE]);
	emit_to(job->e, STREAM_SIDE);
	emit_taken(job);
}

static void emit_loop(struct job *job)
{
	struct code_emitter *e = job->e;
	bool decrements = job->last->opcode != OPCODE_JRCXZ;
	u32 full;

	EMIT(e, job->last->opcode, 2);
	stand_at(job, job->last->pc + job->last->size);
	EMIT(e, 0xeb, 5); /* jmp over the next */
	e->place = (struct state_map){ .pc = job->last->pc, .rcx_fix = decrements };
	emit_jump(e, CC_ALWAYS, e->at[STREAM_SIDE]);

	/* A full log resumes at the branch, so its decrement is undone meanwhile. */
	emit_to(e, STREAM_SIDE);
	EMIT(e, 0x48, 0x8d, 0x49, decrements); /* lea 1(%rcx),%rcx */
	e->place.rcx_fix = 0;
	full = emit_log(job);
	EMIT(e, 0x48, 0x8d, 0x49, (u8)-decrements);
	stand_at(job, job->last->target);
	e->progress = BRANCHED;
	emit_link(job, CC_ALWAYS, EXIT_TAKEN);
	emit_log_overflow(job, full);
}

/* Saves rcx and rdx, and puts the target in rdx. */
static void emit_load_target(struct job *job)
{
	struct code_emitter *e = job->e;

	emit_save(e, RDX);
	if (job->last->kind == X86_RET) {
		EMIT(e, 0x48, 0x8b, 0x14, 0x24); /* mov (%rsp),%rdx */
	} else {
		struct x86_moved load = x86_load_target(job->last);

		if (load.base >= 0)
			emit_movabs(e, load.base, job->last->target);
		emit_copy(e, load.bytes, load.size);
	}
	emit_save(e, RCX);
	emit_count(job);
}

static u32 sieve_start(const struct job *job)
{
	return sieve_offset(job->cache, job->block->flavour);
}

/* @op with @reg on the bucket for rdx. */
static ALWAYS_INLINE void emit_sift(struct job *job, enum slot_op op, int size, int reg)
{
	struct code_emitter *e = job->e;

	if (job->cache->shape.sieve_size == WIDE_SIEVE_SIZE) {
		EMIT(e, 0x0f, 0xb7, 0xca); /* movzwl %dx,%ecx */
		emit_gs(e, op, size, reg, by_rcx(8), sieve_start(job));
		return;
	}
	EMIT(e, 0x8d, 0x0c, 0xd5, 0, 0, 0, 0); /* lea (,%rdx,8),%ecx */
	EMIT(e, 0x0f, 0xb7, 0xc9); /* movzwl %cx,%ecx */
	emit_gs(e, op, size, reg, by_rcx(1), sieve_start(job));
}

static void emit_jump_by_sieve(struct job *job)
{
	emit_sift(job, OP_GROUP, 4, 4);
}

static bool may_leave_function(const struct job *job)
{
	return job->block->flavour == LOGGING && job->cache->slot->plan.has_function;
}

/*
 * Puts the bucket for rdx in rcx; or the way to the agent, if the branch leaves the function. It
 * does so if rsp is @least bytes or more above where that was entered.
 */
static void emit_sift_within_function(struct job *job, u8 least)
{
	struct code_emitter *e = job->e;
	u32 leaves, stays;

	emit_slot(e, OP_LOAD, 8, RCX, SLOT(plan.minus_function_sp));
	EMIT(e, 0x48, 0x8d, 0x4c, 0x0c, (u8)-least); /* lea -least(%rsp,%rcx),%rcx */
	EMIT(e, 0x48, 0x0f, 0xc9); /* bswap %rcx, for its sign without the flags */
	EMIT(e, 0x0f, 0xb6, 0xc9); /* movzbl %cl,%ecx */
	EMIT(e, OPCODE_JRCXZ, 0);
	leaves = e->here;
	emit_sift(job, OP_LOAD, 8, RCX);
	EMIT(e, 0xeb, 0); /* jmp */
	stays = e->here;
	emit_land_short(e, leaves);
	emit_slot(e, OP_LOAD, 8, RCX, SLOT(cache.code_address));
	emit_land_short(e, stays);
}

/* Puts it at the front of its chain. */
static void emit_landing(struct job *job, u64 pc)
{
	const struct code_cache *cache = job->cache;
	u64 *bucket = cache_part(cache,
				 sieve_start(job) + (pc * 8 & (cache->shape.sieve_size - 1)));
	struct code_emitter *e = job->e;
	u32 next = *bucket - e->base;

	if (!is_dry(e))
		*bucket = e->base + e->here;
	e->place = (struct state_map){ .pc_source = PC_IN_RDX, .saved = 1 << RCX | 1 << RDX };
	if (pc <= INT32_MAX) {
		EMIT(e, 0x48, 0x8d, 0x8a); /* lea -pc(%rdx),%rcx */
		emit_imm32(e, -pc);
	} else {
		emit_movabs(e, RCX, -pc);
		EMIT(e, 0x48, 0x8d, 0x0c, 0x11); /* lea (%rcx,%rdx),%rcx */
	}
	EMIT(e, OPCODE_JRCXZ, 5);
	emit_jump(e, CC_ALWAYS, next);
	emit_restore(e, RCX);
	emit_restore(e, RDX);
}

static void emit_indirect_jump(struct job *job)
{
	u32 full;

	emit_load_target(job);
	full = emit_log(job);
	if (may_leave_function(job)) {
		emit_sift_within_function(job, 1); /* as longjmp() and exceptions do */
		EMIT(job->e, 0xff, 0xe1); /* jmp *%rcx */
	} else {
		emit_jump_by_sieve(job);
	}
	emit_log_overflow(job, full);
}

/* A real ret, to a word that it frees anyway, so that the CPU's return stack predicts it. */
static void emit_ret(struct job *job)
{
	struct code_emitter *e = job->e;
	u32 full;

	emit_load_target(job);
	full = emit_log(job);
	if (may_leave_function(job))
		emit_sift_within_function(job, 0);
	else
		emit_sift(job, OP_LOAD, 8, RCX);
	e->place.our_fault = true;
	EMIT(e, 0x48, 0x89, 0x0c, 0x24); /* mov %rcx,(%rsp) */
	e->place.pc_source = PC_IN_RDX;
	e->place.rsp_fix = 8 + job->last->pops;
	e->place.logged_early = false;
	emit_copy(e, job->last->bytes, job->last->size);
	emit_log_overflow(job, full);
}

/*
 * A real call, whose return address is at once replaced by the original one. The CPU expects its
 * return just after it, so that is where the landing goes.
 */
static void emit_call(struct job *job)
{
	struct code_emitter *e = job->e;
	u64 return_address = job->last->pc + job->last->size;
	bool direct = job->last->kind == X86_CALL;
	u32 full, literal = 0;

	if (!direct)
		emit_load_target(job);
	EMIT(e, 0xe8);
	emit_rel32(e, e->at[STREAM_SIDE]);

	emit_to(e, STREAM_SIDE);
	e->place.rsp_fix = 8;
	EMIT(e, 0x48, 0x8d, 0x64, 0x24, 8); /* lea 8(%rsp),%rsp */
	e->place.rsp_fix = 0;
	full = emit_log(job);
	if (return_address <= INT32_MAX) {
		EMIT(e, 0x68); /* push $return_address */
		emit_imm32(e, return_address);
	} else {
		EMIT(e, 0xff, 0x35); /* push literal(%rip) */
		literal = e->here;
		emit_imm32(e, 0);
	}
	e->place.rsp_fix = 8;
	if (direct)
		emit_link(job, CC_ALWAYS, EXIT_TAKEN);
	else
		emit_jump_by_sieve(job);
	emit_log_overflow(job, full);
	if (literal) {
		emit_land(e, literal);
		emit_more(e, &return_address, sizeof(return_address));
	}
	emit_to(e, STREAM_MAIN);
	emit_landing(job, return_address);
}

/* A call has one landing for its return, so the ranges that end in it count on their way there. */
static void emit_shared_call(struct job *job)
{
	struct code_emitter *e = job->e;

	emit_slot_set(e, SLOT(caller), job->number | LOG_INDIRECT);
	if (job->block->flags & BLOCK_JOINS_CALL) {
		job->block->links[EXIT_ONWARD] = emit_jump(e, CC_ALWAYS, 0);
		return;
	}
	job->block->joint = e->here - job->block->at[STREAM_MAIN];
	e->progress = COUNTED_BY_CALLER;
	emit_call(job);
}

static void emit_unrolled(struct job *job)
{
	enum condition condition = job->last->opcode & 15;
	struct code_emitter *e = job->e;
	u32 top = e->here, exits[LOOP_COPIES];

	for (u32 copy = 0; copy < LOOP_COPIES; copy++) {
		emit_body(job, copy);
		exits[copy] = emit_jump(e, copy == LOOP_COPIES - 1 ? condition : condition ^ 1,
					top);
	}
	for (u32 copy = 0; copy < LOOP_COPIES - 1; copy++)
		emit_land(e, exits[copy]);
}

static void emit_branch(struct job *job)
{
	if (!block_is_indirect(job->block) || block_calls(job->block))
		emit_count(job);
	switch (job->last->kind) {
	case X86_PLAIN:
		break;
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
		if (job->block->flavour == COUNTING)
			emit_shared_call(job);
		else
			emit_call(job);
	}
}

static void emit_exits(struct job *job)
{
	const struct cached_block *block = job->block;

	if (block->flags & BLOCK_JOINS_CALL)
		return;
	if (block->flags & BLOCK_CHECKED)
		emit_exit(job, EXIT_STALE, block->pc);
	if (block->kind >= X86_JCC && block->kind <= X86_CALL)
		emit_exit(job, EXIT_TAKEN, block_target(block));
	if (block->flags & BLOCK_JUMPS_ON)
		emit_exit(job, EXIT_ONWARD, block->pc + block->size);
	if (may_leave_at_point(block))
		emit_exit(job, EXIT_POINT, block->pc + block->point);
	if (block_only_leaves(block))
		emit_exit(job, EXIT_UNMOVABLE, block->pc);
}

static void emit_instructions(struct job *job)
{
	const struct cached_block *block = job->block;

	if (block->flags & BLOCK_CHECKED)
		emit_check(job);
	if (block_only_leaves(block)) {
		stand_at(job, block->pc);
		emit_jump(job->e, CC_ALWAYS, job->exits[EXIT_UNMOVABLE]);
	} else if (block->flavour == TIMING && block_copies(block) > 1) {
		emit_unrolled(job);
	} else {
		emit_body(job, 0);
		emit_branch(job);
	}
}

void translate_block(const struct code_cache *cache, struct code_emitter *e,
		     struct cached_block *block, u32 number, const struct x86_insn *insns,
		     size_t nr_insns)
{
	struct job job = { cache, e, block, number, insns, nr_insns ? &insns[nr_insns - 1] : NULL,
			   { 0 } };

	memcpy(e->at, block->at, sizeof(e->at));
	e->stream = STREAM_COLD;
	e->here = e->at[STREAM_COLD] + block->size;
	emit_exits(&job);

	emit_to(e, STREAM_MAIN);
	e->progress = NOT_COUNTED;
	if (nr_insns)
		emit_instructions(&job);
	else
		emit_landing(&job, block->pc);
	emit_to(e, STREAM_MAIN);
	stand_at(&job, block->pc + block->size);
	e->progress = progress_at_exit(block, EXIT_ONWARD);
	if (block->flags & BLOCK_JUMPS_ON)
		emit_link(&job, CC_ALWAYS, EXIT_ONWARD);
	e->at[STREAM_MAIN] = e->here;
}
