// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/counting.h"

#include <limits.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/soft/exact/logs.h"
#include "util/soft/exact/region.h"
#include "util/soft/jit/repair.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/syscalls.h"

#define MOST_BROKEN_RANGES 64

static struct code_map *map_of(const struct counted_thread *thread)
{
	return &thread->tracee.process->map;
}

static void note_straying(struct counting *counting, struct counted_thread *thread, u64 pc)
{
	if (!thread->strayed_at || thread->strayed_at == pc)
		return;
	counting->run->skips[thread->strayed_for ?: SKIP_UNTRANSLATABLE]++;
	thread->strayed_at = 0;
	thread->range_start = pc;
}

static void stray(struct counting *counting, struct counted_thread *thread, u64 pc, enum skip why)
{
	thread->strayed_at = pc;
	thread->strayed_for = why;
	counted_thread_resume(counting, thread, 0);
}

static struct burst_plan plan_from(struct counting *counting, const struct counted_thread *thread,
				   u64 pc)
{
	const struct code_cache *cache = &thread->tracee.workspace->cache;
	struct burst_plan plan = {
		.budgets[PHASE_LOG] = cache->shape.log_capacity,
		.patience = LOG_PATIENCE_NS * core_clock_ticks_per_ns(&counting->run->clock),
		.ringing = RING_UNLESS_AT_SYSCALL,
		.ignores_targets = !counting->run->sink,
		.has_function = counting->run->function,
		.minus_function_sp = -thread->function_sp,
	};

	if (logs_throughout(counting, thread))
		return plan;
	if (thread->owes_window || !block_counters_can_resume(cache, thread->range_start, pc))
		plan.budgets[PHASE_LOG] = LOG_WINDOW + 1;
	else
		plan.flavour = COUNTING;
	return plan;
}

/* A thread that has changed code must wait for those that may still run the old. */
static bool evict_stale_threads(struct counting *counting, const struct process *process)
{
	bool any = false;

	vec_for_each(entry, &counting->threads) {
		const struct tracee *other = &entry->thread->tracee;

		if (other->process != process || !entry->thread->is_bursting ||
		    other->workspace->generation == process->map.generation ||
		    burst_outcome(tracee_slot(other)))
			continue;
		counted_thread_interrupt(entry->thread);
		any = true;
	}
	return any;
}

static enum skip take_workspace(struct counting *counting, struct counted_thread *thread,
				const struct registers *registers)
{
	struct tracee *tracee = &thread->tracee;
	enum skip skip = tracee->process->refusal == SKIP_SECCOMP ?
				 SKIP_SECCOMP :
				 tracee_take_workspace(tracee, registers);
	bool wants_room;

	if (skip)
		return skip;
	if (!process_can_translate(tracee->process, registers->pc))
		return SKIP_UNTRANSLATABLE;
	wants_room = !tracee->process->refusal && logs_want_more_room(thread);
	if (!wants_room && !workspace_is_spent(tracee->workspace, map_of(thread)))
		return SKIP_NONE;
	wants_room |= workspace_is_full(tracee->workspace);
	workspace_counts_settle(counted_thread_counts(thread), tracee->workspace,
				counting->run->evidence);
	return tracee_renew_workspace(tracee, wants_room);
}

/* Resumes the thread in translated code if it can. */
static void go_on(struct counting *counting, struct counted_thread *thread,
		  struct registers *registers)
{
	enum skip skip = take_workspace(counting, thread, registers);

	if (skip == SKIP_THREAD_LEFT) {
		thread->is_parked = thread->is_in_syscall = false;
		return;
	}
	if (evict_stale_threads(counting, thread->tracee.process)) {
		thread->is_parked = true;
		return;
	}
	if (skip) {
		stray(counting, thread, registers->pc, skip);
		return;
	}
	soft_run_announce_code(counting->run, map_of(thread), monotonic_ns());
	thread->strayed_at = 0;
	if (!cache_nr_blocks(&thread->tracee.workspace->cache))
		workspace_seed(thread->tracee.workspace, (u32)random_u64(&counting->run->random));
	region_prepare(counting, thread, registers->pc);
	thread->plan = plan_from(counting, thread, registers->pc);
	thread->log_read = 0;
	thread->is_bursting = true;
	counting->nr_bursting++;
	tracee_start_burst(&thread->tracee, &thread->plan, thread->range_start, registers);
	counted_thread_resume(counting, thread, 0);
}

static void go_on_unless_in_call(struct counting *counting, struct counted_thread *thread,
				 struct registers *registers)
{
	if (call_is_unsettled(registers) || thread->tracee.is_finishing)
		counted_thread_resume(counting, thread, 0);
	else
		go_on(counting, thread, registers);
}

void counting_at_interrupt(struct counting *counting, struct counted_thread *thread,
			   struct registers *registers)
{
	thread->is_in_syscall = false;
	if (thread->is_newborn)
		thread->range_start = registers->pc;
	if (!thread->tracee.is_finishing)
		note_straying(counting, thread, registers->pc);
	if (call_will_restart(registers) || thread->tracee.is_finishing || !counting->command_ran)
		counted_thread_resume(counting, thread, 0);
	else
		go_on(counting, thread, registers);
}

void counting_at_signal(struct counting *counting, struct counted_thread *thread,
			struct registers *registers, int signal)
{
	enum disposition disposition = task_disposition(thread->tracee.tid, signal);

	/* A trap leaves the thread just past the instruction that could not be moved. */
	if (registers->pc - thread->strayed_at < X86_LONGEST_INSN)
		thread->strayed_at = 0;
	note_straying(counting, thread, registers->pc);
	region_cut_range(counting, thread, registers->pc);
	if (disposition == SIGNAL_HANDLED) {
		if (thread->broken.nr == MOST_BROKEN_RANGES)
			vec_remove(&thread->broken, 0);
		vec_push(&thread->broken,
			 { registers->pc, thread->range_start, thread->function_sp });
		thread->is_entering_handler = true;
		thread->steps_itself = registers->flags & FLAG_TRAP;
		tracer_resume(thread->tracee.tid, RESUME_TO_HANDLER, signal);
	} else if (disposition != SIGNAL_IGNORED || !counting->command_ran) {
		counted_thread_resume(counting, thread, signal);
	} else if (repair_call(&thread->tracee, registers, true)) {
		go_on_unless_in_call(counting, thread, registers);
	}
}

static void resume_range(struct counted_thread *thread, u64 pc)
{
	thread->range_start = pc;
	for (size_t i = thread->broken.nr; i--;) {
		if (thread->broken.v[i].pc - pc <= SYSCALL_INSN_SIZE) {
			thread->range_start = thread->broken.v[i].start;
			thread->function_sp = thread->broken.v[i].function_sp;
			thread->broken.nr = i;
			return;
		}
	}
}

static void note_effects(struct counting *counting, struct counted_thread *thread,
			 const struct registers *registers)
{
	u64 first = call_argument(registers, 0), size = call_argument(registers, 1);
	bool is_code = call_argument(registers, 2) & PROT_EXEC;
	struct code_map *map = map_of(thread);

	if (thread->call == CALL_RT_SIGRETURN)
		resume_range(thread, registers->pc);
	if (call_failed(call_result(registers)))
		return;
	switch (thread->call) {
	case CALL_MMAP:
		code_map_note_change(map, call_result(registers), size, is_code);
		break;
	case CALL_MPROTECT:
	case CALL_PKEY_MPROTECT:
		code_map_note_change(map, first, size, is_code);
		break;
	case CALL_MUNMAP:
	case CALL_MREMAP:
		code_map_note_change(map, first, size, false);
		break;
	case CALL_WRITE:
	case CALL_PWRITE:
	case CALL_WRITEV:
	case CALL_PWRITEV:
	case CALL_PWRITEV2:
		/* If that was a command, it holds from this very instruction. */
		region_obey(counting);
		if (task_descriptor_is_memory(thread->tracee.tid, (int)first))
			code_map_look_for_writes(map);
		break;
	case CALL_PRCTL:
	case CALL_SECCOMP:
		counted_thread_note_name(counting, thread, false);
		if (task_is_confined(thread->tracee.tid))
			thread->tracee.process->refusal = SKIP_SECCOMP;
		break;
	default:
		break;
	}
}

/*
 * A popf is not translated, as it may set the trap flag. But Go and Java have ordinary ones, after
 * which they would run uncounted until the next retry.
 */
static bool emulate_popf(struct counted_thread *thread, struct registers *registers)
{
	u64 flags;
	u8 opcode;

	return code_map_read(map_of(thread), registers->pc, &opcode, 1) &&
	       code_map_read(map_of(thread), registers_sp(registers), &flags, sizeof(flags)) ==
		       sizeof(flags) &&
	       registers_emulate_popf(registers, opcode, flags) &&
	       tracer_set(thread->tracee.tid, registers);
}

/* LeakSanitizer traces its own process from a thread that no tracer gets. */
static bool fails_if_traced(const struct counted_thread *thread, const struct registers *registers)
{
	u64 first = call_argument(registers, 0);
	char program[PATH_MAX] = "";

	if (thread->call != CALL_EXECVE || !geteuid())
		return thread->call == CALL_PTRACE ||
		       (thread->call == CALL_CLONE && (first & CLONE_UNTRACED));
	code_map_read(map_of(thread), first, program, sizeof(program) - 1);
	return task_would_gain_privileges(thread->tracee.tid, program);
}

static void at_entry(struct counting *counting, struct counted_thread *thread,
		     const struct registers *registers)
{
	thread->call = registers->syscall;
	if (!tracee_is_in_workspace(&thread->tracee, registers->pc)) {
		note_straying(counting, thread, registers->pc - SYSCALL_INSN_SIZE);
		thread->strayed_at = 0;
		logs_harvest(counting, thread);
		region_cut_range(counting, thread, registers->pc);
		/* It may sleep for long, and another thread can use the translations. */
		tracee_release_workspace(&thread->tracee);
		if (fails_if_traced(thread, registers)) {
			counting->run->skips[SKIP_SHUNS_TRACER]++;
			counting->shuns_tracer = thread->tracee.tid;
			return;
		}
	}
	counted_thread_resume(counting, thread, 0);
}

/* At the end of the dummy call by which the agent stops it. */
static void at_ring(struct counting *counting, struct counted_thread *thread,
		    struct registers *registers)
{
	tracee_rewind(&thread->tracee, registers);
	logs_harvest(counting, thread);
	if (burst_outcome(tracee_slot(&thread->tracee)) == LEAVE_UNMOVABLE &&
	    !emulate_popf(thread, registers))
		stray(counting, thread, registers->pc, SKIP_UNTRANSLATABLE);
	else
		go_on(counting, thread, registers);
}

void counting_at_syscall(struct counting *counting, struct counted_thread *thread,
			 struct registers *registers)
{
	struct tracee *tracee = &thread->tracee;

	thread->is_in_syscall = !thread->is_in_syscall;
	if (thread->is_in_syscall) {
		at_entry(counting, thread, registers);
	} else if (!counting->command_ran) {
		counted_thread_resume(counting, thread, 0);
	} else if (tracee->is_finishing) {
		if (repair_after_finishing(tracee, registers))
			go_on_unless_in_call(counting, thread, registers);
	} else if (tracee_is_in_workspace(tracee, registers->pc)) {
		at_ring(counting, thread, registers);
	} else {
		if (thread->has_new_program)
			thread->range_start = registers->pc;
		else
			note_effects(counting, thread, registers);
		thread->has_new_program = false;
		if (repair_before_signal(tracee, registers))
			go_on_unless_in_call(counting, thread, registers);
	}
}

void counting_retry(struct counting *counting, struct counted_thread *thread)
{
	struct registers registers;

	if (thread->is_parked && tracer_get(thread->tracee.tid, &registers))
		go_on(counting, thread, &registers);
	else if (thread->strayed_at && !thread->tracee.process->refusal &&
		 task_state(thread->tracee.tid) == 'R')
		counted_thread_interrupt(thread);
}
