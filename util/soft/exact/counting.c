// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The counting run of --exact: every thread stays in translated code. It leaves for each system
 * call, which runs at its own address, and is put back at the stop that follows. It logs at the
 * start of the run, in code that may change, and for a window after each trigger; otherwise it is
 * in counting code. While a CPU is free, the recorder reads the log behind the thread.
 */
#include <sys/mman.h>

#include "util/base/clock.h"
#include "util/soft/decode/mispredicts.h"
#include "util/soft/jit/entry.h"
#include "util/soft/jit/threads.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/syscalls.h"

#define TICK_NS (2 * NSEC_PER_MSEC)
#define MOST_BROKEN_RANGES 64
#define WINDOW 2048 /* branches in a row that go to the predictor and the stacks */
#define WINDOW_EVERY 1000000
#define SHORTEST_WINDOW 512
#define COUNTING_FROM_WINDOW_EVERY (WINDOW_EVERY / 2) /* after some 16 million taken branches */
#define LOG_AFTER_CHANGING_CODE 8000000
#define PATIENCE_NS NSEC_PER_MSEC
#define ABSENCE_NS (30 * PATIENCE_NS)
#define NEXT_STOP_WITHIN_NS 100000
/* A look at how far the log is takes a cache line from the thread. */
#define READ_EVERY_NS 15000
#define LONGEST_READ 8192

static void read_window(struct engine *engine, const struct path_source *source,
			struct branch_log window)
{
	path_read(source, window, &engine->path);
	model_mispredicts(engine->predictor, engine->evidence, &engine->path);
}

static void add_window(struct engine *engine, const struct thread *thread, double branches)
{
	stacks_add(engine->stacks, &(struct stretch){ .pid = thread->pid,
						      .tid = thread->tid,
						      .path = &engine->path,
						      .branches = branches });
}

static void sample_windows(struct engine *engine, struct thread *thread,
			   const struct path_source *source, struct branch_log log)
{
	if (thread->owes_window && log.nr > 1) {
		read_window(engine, source, branch_log_part(log, 0, WINDOW + 1));
		add_window(engine, thread, block_counters_weight(&engine->path));
		thread->owes_window = false;
	}
	engine->unsampled += log.nr;
	while (engine->unsampled >= engine->window_every && log.nr > 1) {
		u32 size = MIN(CLAMP(engine->window_every, SHORTEST_WINDOW, WINDOW) + 1, log.nr);
		u32 first = random_below(&engine->random, log.nr - size + 1);

		read_window(engine, source, branch_log_part(log, first, size));
		add_window(engine, thread, (double)engine->window_every);
		engine->unsampled -= engine->window_every;
		/* Dense at first, so that a short run has stacks too. */
		engine->window_every = MIN(engine->window_every + engine->window_every / 32 + 1,
					   WINDOW_EVERY);
	}
}

static struct branch_log unread_log(const struct thread *thread)
{
	return branch_log_part(burst_log(&thread->workspace->cache, &thread->plan),
			       thread->log_read, UINT32_MAX);
}

static void read_log(struct engine *engine, struct thread *thread, struct branch_log log)
{
	struct path_source source = thread_path_source(engine, thread);
	struct workspace *workspace = thread->workspace;

	thread->log_read += log.nr;
	if (thread->plan.flavour == COUNTING) {
		block_counters_locate(&workspace->counters, &source);
		pairs_count_singly(&workspace->pairs, &source, log);
		return;
	}
	thread->range_start = pairs_count(&workspace->pairs, &source, log, thread->range_start);
	thread->must_log -= MIN(thread->must_log, log.nr);
	sample_windows(engine, thread, &source, log);
}

static void leave_counting(struct thread *thread)
{
	struct workspace *workspace = thread->workspace;
	const struct slot *slot = thread_slot(thread);
	struct range_so_far range = slot->range;

	/* It was killed where it ran. */
	if (burst_outcome(slot) == LEAVE_NOT_YET)
		return;
	thread->range_start = range.start;
	thread->owes_window = block_counters_leave(&workspace->counters, &workspace->cache, range);
	if (burst_outcome(slot) == LEAVE_CHANGING_CODE)
		thread->must_log = LOG_AFTER_CHANGING_CODE;
}

static void harvest(struct engine *engine, struct thread *thread)
{
	read_log(engine, thread, unread_log(thread));
	if (thread->plan.flavour == COUNTING)
		leave_counting(thread);
	if (thread_slot(thread)->asks && burst_outcome(thread_slot(thread)) == LEAVE_BUDGET)
		engine->absent_until = monotonic_ns() + ABSENCE_NS;
}

static bool logs_throughout(const struct engine *engine, const struct thread *thread)
{
	return thread->must_log || engine->window_every < COUNTING_FROM_WINDOW_EVERY;
}

static void attend_thread(struct engine *engine, struct thread *thread, u64 now)
{
	struct slot *slot = thread_slot(thread);
	struct branch_log log;

	if (burst_asks(slot)) {
		read_log(engine, thread, unread_log(thread));
		thread->log_read = 0;
		burst_renew_log(slot, &thread->plan);
	} else if (now >= thread->log_read_at + READ_EVERY_NS) {
		/* The newest entry may yet be taken back. */
		log = unread_log(thread);
		if (log.nr > 2 * WINDOW) {
			struct branch_log part = branch_log_part(log, 0,
								 MIN(log.nr - 1, LONGEST_READ));

			read_log(engine, thread, part);
			branch_log_wipe(part);
		}
		thread->log_read_at = log.nr > LONGEST_READ ? 0 : now;
	}
}

static bool attend(struct engine *engine)
{
	u64 now = monotonic_ns();
	unsigned int running = 0;
	bool attends;

	vec_for_each(code, &engine->codes)
		running += (*code)->bursting;
	attends = MAX(running, 1) < engine->governor.nr_cpus && now >= engine->absent_until;
	vec_for_each(known, &engine->threads) {
		struct thread *thread = known->thread;
		/* Otherwise its full log is the time for a new plan. */
		bool may_ask = attends && logs_throughout(engine, thread);

		if (!thread->bursting)
			continue;
		if (thread_slot(thread)->may_ask != may_ask)
			thread_slot(thread)->may_ask = may_ask;
		if (attends || burst_asks(thread_slot(thread)))
			attend_thread(engine, thread, now);
	}
	return attends && (running || now < engine->stopped_at + NEXT_STOP_WITHIN_NS);
}

static void note_straying(struct engine *engine, struct thread *thread, u64 pc)
{
	if (!thread->strayed_at || thread->strayed_at == pc)
		return;
	engine->skips[thread->strayed_for ?: SKIP_UNTRANSLATABLE]++;
	thread->strayed_at = 0;
	thread->range_start = pc;
}

static void stray(struct engine *engine, struct thread *thread, u64 pc, enum skip why, int signal)
{
	thread->strayed_at = pc;
	thread->strayed_for = why;
	thread_resume(engine, thread, signal);
}

static struct burst_plan plan_from(struct engine *engine, const struct thread *thread, u64 pc)
{
	const struct code_cache *cache = &thread->workspace->cache;
	struct burst_plan plan = {
		.budgets[PHASE_LOG] = cache->shape.log_capacity,
		.patience = PATIENCE_NS * core_clock_ticks_per_ns(&engine->clock),
		.rings = true,
	};

	if (logs_throughout(engine, thread))
		return plan;
	if (thread->owes_window || !block_counters_can_resume(cache, thread->range_start, pc))
		plan.budgets[PHASE_LOG] = WINDOW + 1;
	else
		plan.flavour = COUNTING;
	return plan;
}

/* Resumes the thread in translated code if it can. */
static void go_on(struct engine *engine, struct thread *thread, struct registers *registers,
		  int signal)
{
	enum skip skip = entry_prepare(engine, thread, registers);

	if (skip == SKIP_THREAD_LEFT)
		return;
	if (skip || !entry_knows_code(thread->code, registers->pc)) {
		stray(engine, thread, registers->pc, skip, signal);
		return;
	}
	if (!entry_renew_cache(engine, thread->code)) {
		thread->parked = true;
		return;
	}
	thread->strayed_at = 0;
	entry_tidy_workspace(engine, thread, UINT32_MAX);
	thread->plan = plan_from(engine, thread, registers->pc);
	thread->log_read = 0;
	entry_start(thread, registers);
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
		   code_is_equipped(thread->code)) {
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
	struct code_map *map = &thread->code->map;
	const u64 *gpr = registers->gpr;

	if (thread->call == CALL_RT_SIGRETURN)
		resume_range(thread, registers->pc);
	if (call_failed(gpr[RAX]))
		return;
	switch (thread->call) {
	case CALL_MMAP:
		code_map_note_change(map, gpr[RAX], gpr[RSI], gpr[RDX] & PROT_EXEC);
		break;
	case CALL_MPROTECT:
	case CALL_PKEY_MPROTECT:
		code_map_note_change(map, gpr[RDI], gpr[RSI], gpr[RDX] & PROT_EXEC);
		break;
	case CALL_MUNMAP:
	case CALL_MREMAP:
		code_map_note_change(map, gpr[RDI], gpr[RSI], false);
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

/*
 * A popf is not translated, as it may set the trap flag. But Go and Java have ordinary ones, after
 * which they would run uncounted until the next tick.
 */
static bool emulate_popf(struct thread *thread, struct registers *registers)
{
	const u64 plain = FLAGS_IN_AH | FLAG_DIRECTION | FLAG_OVERFLOW;
	const u64 odd = FLAG_TRAP | FLAG_NESTED_TASK | FLAG_ALIGNMENT_CHECK | FLAG_ID;
	const struct code_map *map = &thread->code->map;
	u64 flags;
	u8 opcode;

	if (!code_map_read(map, registers->pc, &opcode, 1) || opcode != OPCODE_POPF ||
	    code_map_read(map, registers->gpr[RSP], &flags, sizeof(flags)) != sizeof(flags) ||
	    ((flags ^ registers->flags) & odd))
		return false;
	registers->flags = (registers->flags & ~plain) | (flags & plain);
	registers->gpr[RSP] += sizeof(flags);
	registers->pc++;
	tracer_set(thread->tid, registers);
	return true;
}

static void at_syscall(struct engine *engine, struct thread *thread, struct registers *registers)
{
	bool in_cache = workspaces_hold(&thread->code->workspaces, registers->pc);

	thread->in_syscall = !thread->in_syscall;
	if (thread->in_syscall) {
		thread->call = registers->syscall;
		if (!in_cache) {
			note_straying(engine, thread, registers->pc - SYSCALL_INSN_SIZE);
			thread->strayed_at = 0;
			thread->may_be_in_workspace = false;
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
	if (in_cache && thread->call == CALL_GETPID &&
	    burst_outcome(thread_slot(thread)) == LEAVE_UNMOVABLE &&
	    !emulate_popf(thread, registers))
		stray(engine, thread, registers->pc, SKIP_UNTRANSLATABLE, 0);
	else if (call_is_unsettled(registers))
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

const struct strategy exact_strategy = {
	.interrupted = on_interrupt,
	.signalled = on_signal,
	.at_syscall = at_syscall,
	.harvest = harvest,
	.tick = tick,
	.attend = attend,
	.resume = RESUME_TO_SYSCALL,
};
