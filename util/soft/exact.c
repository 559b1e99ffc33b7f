// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The counting run of --exact: every thread stays in the logging flavour. It leaves for each system
 * call, which runs at its own address, and is put back at the stop that follows. While a CPU
 * is free, the recorder reads the log behind the thread, and supplies new code without a stop.
 */
#include <sys/mman.h>

#include "util/base/clock.h"
#include "util/soft/discover.h"
#include "util/soft/entry.h"
#include "util/soft/syscalls.h"
#include "util/soft/task-status.h"
#include "util/soft/threads.h"

#define TICK_NS (2 * NSEC_PER_MSEC)
#define MOST_BROKEN_RANGES 64
#define WINDOW 2048 /* branches in a row that go to the predictor and the stacks */
#define WINDOW_EVERY 1000000
#define SHORTEST_WINDOW 512
#define PATIENCE_NS NSEC_PER_MSEC
#define NEXT_STOP_WITHIN_NS 100000
/* A look at how far the log is takes a cache line from the thread. */
#define READ_EVERY_NS 15000
#define LONGEST_READ 8192

static void sample_windows(struct engine *engine, struct thread *thread, struct branch_log log)
{
	struct code *code = thread->code;

	engine->unsampled += log.nr;
	while (engine->unsampled >= engine->window_every && log.nr > 1) {
		u32 size = MIN(CLAMP(engine->window_every, SHORTEST_WINDOW, WINDOW) + 1, log.nr);
		u32 first = random_below(&engine->random, log.nr - size + 1);
		struct stretch stretch = { .pid = thread->pid, .tid = thread->tid };

		path_read(code_reader(code), code_cache(code), branch_log_part(log, first, size),
			  &engine->hops);
		stretch.hops = engine->hops.v;
		stretch.nr_hops = engine->hops.nr;
		stretch.branches = (double)engine->window_every;
		stacks_add(engine->stacks, &stretch);
		engine->unsampled -= engine->window_every;
		/* Dense at first, so that a short run has stacks too. */
		engine->window_every = MIN(engine->window_every + engine->window_every / 32 + 1,
					   WINDOW_EVERY);
	}
}

static struct branch_log unread_log(const struct thread *thread)
{
	return branch_log_part(burst_log(thread->code->cache, thread_slot(thread), &thread->plan),
			       thread->log_read, UINT32_MAX);
}

static void read_log(struct engine *engine, struct thread *thread, struct branch_log log)
{
	struct code *code = thread->code;

	thread->range_start = path_count(code_reader(code), code_cache(code), log,
					 thread->range_start);
	thread->log_read += log.nr;
	sample_windows(engine, thread, log);
}

static const struct block *block_at(struct cache *cache, u64 pc)
{
	const struct block *block = cache_find(cache, pc) ?: discover_now(cache, pc);

	if (block || space_region(cache->space, pc))
		return block;
	space_refresh(cache->space);
	return discover_now(cache, pc);
}

static void harvest(struct engine *engine, struct thread *thread)
{
	read_log(engine, thread, unread_log(thread));
	entry_note_absence(engine, thread, PATIENCE_NS);
	entry_supply_code(thread, burst_outcome(thread_slot(thread)), block_at);
}

static void attend_thread(struct engine *engine, struct thread *thread, u64 now)
{
	struct code *code = thread->code;
	struct slot *slot = thread_slot(thread);
	enum leave_reason question = burst_question(slot);
	const struct block *block = NULL;
	struct branch_log log;

	if (question == LEAVE_BUDGET) {
		read_log(engine, thread, unread_log(thread));
		thread->log_read = 0;
		burst_renew_log(slot, &thread->plan);
	} else if (question) {
		if (!code->space.maps_outdated && !code->space.translation_outdated &&
		    !in_restartable_sequence(thread, slot->pc))
			block = entry_supply_code(thread, question, block_at);
		burst_answer(code->cache, slot, block);
	} else if (now >= thread->log_read_at + READ_EVERY_NS) {
		/* The newest entry may yet be taken back. */
		log = unread_log(thread);
		if (log.nr > 2 * WINDOW)
			read_log(engine, thread,
				 branch_log_part(log, 0, MIN(log.nr - 1, LONGEST_READ)));
		thread->log_read_at = log.nr > LONGEST_READ ? 0 : now;
	}
}

static bool attend(struct engine *engine)
{
	u64 now = monotonic_ns();
	unsigned int running = 0;
	u32 asks;

	vec_for_each(code, &engine->codes)
		running += (*code)->bursting;
	asks = MAX(running, 1) < engine->governor.nr_cpus && now >= engine->absent_until ?
		       ASKS_FOR_CODE | 1 << LEAVE_BUDGET :
		       0;
	vec_for_each(known, &engine->threads) {
		struct thread *thread = known->thread;

		if (!thread->bursting)
			continue;
		if (thread->plan.asks != asks)
			thread_slot(thread)->asks = thread->plan.asks = asks;
		if (asks || burst_question(thread_slot(thread)))
			attend_thread(engine, thread, now);
	}
	return asks && (running || now < engine->stopped_at + NEXT_STOP_WITHIN_NS);
}

static void note_straying(struct engine *engine, struct thread *thread, u64 pc)
{
	if (!thread->strayed_at || thread->strayed_at == pc)
		return;
	engine->skips[thread->strayed_for ?: SKIP_UNTRANSLATABLE]++;
	thread->strayed_at = 0;
	thread->range_start = pc;
}

/* Resumes the thread in translated code if it can. */
static void go_on(struct engine *engine, struct thread *thread, struct registers *registers,
		  int signal)
{
	enum skip skip = entry_prepare(engine, thread, registers);
	struct code *code = thread->code;
	const struct block *block = NULL;

	if (skip == SKIP_THREAD_LEFT)
		return;
	for (int tries = 0; !skip && !block && tries < 2; tries++) {
		if (!entry_renew_cache(engine, code)) {
			thread->parked = true;
			return;
		}
		block = block_at(code_cache(code), registers->pc);
	}

	thread->strayed_at = 0;
	if (!block || block->kind == X86_UNMOVABLE) {
		thread->strayed_at = registers->pc;
		thread->strayed_for = skip;
	} else if (block->kind != X86_SYSCALL) {
		thread->plan.branches = engine->shape.capacity;
		thread->plan.patience = PATIENCE_NS * pace_ticks_per_ns(&engine->pace);
		thread->plan.rings = true;
		thread->log_read = 0;
		entry_start(thread, block, registers);
	}
	thread_resume(engine, thread, signal);
}

static void on_interrupt(struct engine *engine, struct thread *thread, struct registers *registers,
			 bool asked_for)
{
	thread->in_syscall = false;
	if (thread->newborn)
		thread->range_start = registers->pc;
	note_straying(engine, thread, registers->pc);
	if (call_will_restart(registers) || !engine->command_ran)
		thread_resume(engine, thread, 0);
	else
		go_on(engine, thread, registers, 0);
}

static void on_signal(struct engine *engine, struct thread *thread, struct registers *registers,
		      int signal)
{
	enum disposition disposition = task_disposition(thread->tid, signal);
	bool finishing = thread->finishing != NO_CALL;

	thread_harvest(engine, thread);
	/* A trap leaves the thread just past the instruction that could not be moved. */
	if (registers->pc - thread->strayed_at < X86_LONGEST_INSN)
		thread->strayed_at = 0;
	note_straying(engine, thread, registers->pc);

	if (disposition == SIGNAL_HANDLED) {
		if (thread->broken.nr == MOST_BROKEN_RANGES)
			vec_remove(&thread->broken, 0);
		vec_push(&thread->broken, { registers->pc, thread->range_start });
		thread->entering_handler = true;
		thread->steps_itself = registers->flags & FLAG_TRAP;
		tracer_resume(thread->tid, RESUME_TO_HANDLER, signal);
	} else if (disposition == SIGNAL_IGNORED && !call_is_unsettled(registers) && !finishing &&
		   thread->code->cache) {
		go_on(engine, thread, registers, signal);
	} else {
		thread_resume(engine, thread, signal);
	}
}

static void resume_range(struct thread *thread, u64 pc)
{
	thread->range_start = pc;
	for (size_t i = thread->broken.nr; i--;) {
		if (thread->broken.v[i].pc - pc <= SYSCALL_INSN_SIZE) {
			thread->range_start = thread->broken.v[i].start;
			thread->broken.nr = i;
			return;
		}
	}
}

static void note_effects(struct engine *engine, struct thread *thread,
			 const struct registers *registers)
{
	struct space *space = &thread->code->space;
	const u64 *gpr = registers->gpr;

	if (thread->call == CALL_RT_SIGRETURN)
		resume_range(thread, registers->pc);
	if (call_failed(gpr[RAX]))
		return;
	switch (thread->call) {
	case CALL_MMAP:
		space_note_change(space, gpr[RAX], gpr[RSI], gpr[RDX] & PROT_EXEC);
		break;
	case CALL_MPROTECT:
	case CALL_PKEY_MPROTECT:
		space_note_change(space, gpr[RDI], gpr[RSI], gpr[RDX] & PROT_EXEC);
		break;
	case CALL_MUNMAP:
	case CALL_MREMAP:
		space_note_change(space, gpr[RDI], gpr[RSI], false);
		break;
	case CALL_PRCTL:
	case CALL_SECCOMP:
		thread_note_comm(engine, thread, false);
		if (task_is_confined(thread->tid))
			thread->code->refusal = SKIP_SECCOMP;
		break;
	default:
		break;
	}
}

static void at_syscall(struct engine *engine, struct thread *thread, struct registers *registers)
{
	const struct cache *cache = thread->code->cache;
	bool in_cache = cache && cache_holds(cache, registers->pc);

	thread->in_syscall = !thread->in_syscall;
	if (thread->in_syscall) {
		thread->call = registers->syscall;
		if (!in_cache) {
			note_straying(engine, thread, registers->pc - SYSCALL_INSN_SIZE);
			thread->strayed_at = 0;
			thread_harvest(engine, thread);
		}
		thread_resume(engine, thread, 0);
		return;
	}

	if (thread->has_new_program)
		thread->range_start = registers->pc;
	else
		note_effects(engine, thread, registers);
	thread->has_new_program = false;
	if (in_cache) {
		entry_undo(thread, registers);

		thread_harvest(engine, thread);
	}
	if (call_is_unsettled(registers))
		thread_resume(engine, thread, 0);
	else
		go_on(engine, thread, registers, 0);
}

static u64 tick(struct engine *engine)
{
	vec_for_each(known, &engine->threads) {
		struct thread *thread = known->thread;
		struct registers registers;

		if (thread->parked && tracer_get(thread->tid, &registers))
			go_on(engine, thread, &registers, 0);
		else if (thread->strayed_at && !thread->code->refusal &&
			 task_state(thread->tid) == 'R')
			thread_interrupt(thread);
	}
	return TICK_NS;
}

static bool translate_ahead(struct engine *engine)
{
	vec_for_each(code, &engine->codes) {
		if ((*code)->cache && (*code)->cache->nr_blocks < MAX_BLOCKS / 4 &&
		    discover_next(code_cache(*code), CACHE_RANKS / 2))
			return true;
	}
	return false;
}

const struct strategy exact_strategy = {
	.interrupted = on_interrupt,
	.signalled = on_signal,
	.at_syscall = at_syscall,
	.harvest = harvest,
	.tick = tick,
	.attend = attend,
	.idle = translate_ahead,
	.resume = RESUME_TO_SYSCALL,
};
