// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/follow.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include "util/base/clock.h"
#include "util/soft/exact/counting.h"
#include "util/soft/exact/logs.h"
#include "util/soft/exact/region.h"
#include "util/soft/jit/mappings.h"
#include "util/soft/jit/repair.h"
#include "util/soft/trace/cpu-load.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/blocking-calls.h"

#define RETRY_EVERY_NS (2 * NSEC_PER_MSEC)
#define LONGEST_DELAY_NS (5 * NSEC_PER_MSEC) /* of other work, while logs are attended */
#define LONGEST_WAIT_TO_LEAVE_NS (2 * NSEC_PER_SEC)
#define LEAVING_POLL_NS NSEC_PER_MSEC

static void remove_thread(struct counting *counting, struct counted_thread *thread, bool exited)
{
	logs_harvest(counting, thread);
	counted_thread_remove(counting, thread, exited);
}

static void on_gone(struct counting *counting, const struct stop *stop)
{
	struct counted_thread *thread = counted_thread_find(counting, stop->tid);
	struct soft_run *run = counting->run;

	if (soft_run_is_command(run, stop->tid))
		workload_reaped(run->command, run->signals, stop->status);
	if (thread)
		remove_thread(counting, thread, true);
}

static void on_exec(struct counting *counting, const struct stop *stop)
{
	struct counted_thread *leader = counted_thread_find(counting, stop->tid);
	struct counted_thread *thread = counted_thread_find(counting, stop->other) ?: leader;

	if (!thread) {
		tracer_resume(stop->tid, RESUME_DETACHED, 0);
		return;
	}
	thread->tracee.process->map.ended |= thread->tracee.process->map.pid == thread->pid;
	if (leader && leader != thread)
		remove_thread(counting, leader, false);
	logs_harvest(counting, thread);
	counted_thread_exec(counting, thread);
	if (soft_run_is_command(counting->run, stop->tid) && !counting->command_ran) {
		counting->command_ran = true;
		counting->run->command_is_32_bit = task_is_32_bit(stop->tid);
	}
	thread->is_interrupted = false;
	thread->is_in_syscall = thread->has_new_program = true;
	counted_thread_resume(counting, thread, 0);
}

static void on_signal(struct counting *counting, struct counted_thread *thread,
		      struct registers *registers, int signal)
{
	bool is_real = tracee_rewind_for_signal(&thread->tracee, registers, signal);

	logs_harvest(counting, thread);
	thread->is_entering_handler = false;
	if (!is_real)
		thread->strayed_at = registers->pc;
	if (!is_real || counting->is_leaving)
		counted_thread_resume(counting, thread, is_real ? signal : 0);
	else
		counting_at_signal(counting, thread, registers, signal);
}

static void on_interrupt(struct counting *counting, struct counted_thread *thread,
			 struct registers *registers)
{
	/* After a job-control stop, EINTR is what the program gets natively too. */
	bool was_disturbed = !thread->is_newborn && !thread->is_job_stopped;

	tracee_rewind(&thread->tracee, registers);
	logs_harvest(counting, thread);
	if (registers_have_our_gs(registers)) {
		registers->gs_base = 0;
		tracer_set(thread->tracee.tid, registers);
	}
	thread->is_job_stopped = false;
	if (was_disturbed && !repair_call(&thread->tracee, registers, true))
		return;
	if (counting->is_leaving)
		thread->is_parked = true;
	else
		counting_at_interrupt(counting, thread, registers);
	thread->is_newborn = false;
}

static void on_job_control(struct counting *counting, struct counted_thread *thread,
			   struct registers *registers, int signal)
{
	struct soft_run *run = counting->run;

	tracee_rewind(&thread->tracee, registers);
	logs_harvest(counting, thread);
	thread->is_job_stopped = true;
	if (counting->is_leaving) {
		on_interrupt(counting, thread, registers);
		return;
	}
	tracer_resume(thread->tracee.tid, RESUME_STOPPED, 0);
	if (soft_run_is_command(run, thread->tracee.tid))
		workload_stop_with(run->command, run->signals, signal);
}

static void on_handler_entry(struct counting *counting, struct counted_thread *thread,
			     struct registers *registers)
{
	const struct code_map *map = &thread->tracee.process->map;
	u64 saved_flags = registers_saved_flags_address(registers), flags;

	/* At a signal just before a popf, the kernel takes our trap flag for the program's. */
	if (!thread->steps_itself &&
	    code_map_read(map, saved_flags, &flags, sizeof(flags)) == sizeof(flags) &&
	    (flags & FLAG_TRAP)) {
		flags &= ~FLAG_TRAP;
		code_map_write(map, saved_flags, &flags, sizeof(flags));
	}
	thread->is_entering_handler = false;
	thread->range_start = registers->pc;
	registers->syscall = -1;
	on_interrupt(counting, thread, registers);
}

static void handle_in_thread(struct counting *counting, struct counted_thread *thread,
			     const struct stop *stop)
{
	struct registers registers;

	thread->tracee.has_next_stop = false;
	if (!tracer_get(stop->tid, &registers))
		return;
	/* Any stop uses up a pending interrupt. */
	thread->is_left_asleep = thread->is_interrupted = false;
	thread->tracee.process->map.reader = stop->tid;
	if (stop->kind == STOP_INTERRUPT) {
		on_interrupt(counting, thread, &registers);
	} else if (stop->kind == STOP_SIGNAL && thread->is_entering_handler &&
		   stop->signal == SIGTRAP) {
		on_handler_entry(counting, thread, &registers);
	} else if (stop->kind == STOP_SIGNAL) {
		on_signal(counting, thread, &registers, stop->signal);
	} else if (stop->kind == STOP_JOB_CONTROL) {
		on_job_control(counting, thread, &registers, stop->signal);
	} else if (stop->kind == STOP_SYSCALL && !counting->is_leaving) {
		counting_at_syscall(counting, thread, &registers);
	} else {
		/* Now, while the parent that it is to be compared with is still there. */
		if (stop->kind == STOP_CLONE && !counted_thread_find(counting, stop->other))
			counted_thread_adopt(counting, stop->other);
		counted_thread_resume(counting, thread, 0);
	}
}

/* Those that an injection has run into. */
static void handle_further_stops(struct counting *counting, struct counted_thread *thread)
{
	while (thread->tracee.has_next_stop) {
		struct stop stop = thread->tracee.next_stop;

		handle_in_thread(counting, thread, &stop);
	}
}

/* False if none was waiting. */
static bool handle_next_stop(struct counting *counting)
{
	struct counted_thread *thread;
	struct stop stop;
	bool is_gone;
	pid_t tid = tracer_peek(&is_gone);

	if (is_gone && soft_run_is_command(counting->run, tid))
		workload_before_reaping(counting->run->command);
	if (!tid || !tracer_take_stop(tid, &stop))
		return false;
	counting->stopped_at = monotonic_ns();
	if (stop.kind == STOP_GONE || stop.kind == STOP_EXEC) {
		(stop.kind == STOP_GONE ? on_gone : on_exec)(counting, &stop);
		return true;
	}
	thread = counted_thread_find(counting, stop.tid) ?:
							   counted_thread_adopt(counting, stop.tid);
	if (thread) {
		handle_in_thread(counting, thread, &stop);
		handle_further_stops(counting, thread);
	}
	return true;
}

static void await_news(struct counting *counting, u64 ns)
{
	struct soft_run *run = counting->run;

	region_obey(counting);
	if (soft_run_await(run, ns))
		signals_read(run->signals, run->command->ended ? 0 : run->command->pid);
}

/* The command gets our signals too, and is counted while it winds down. */
static void follow(struct counting *counting)
{
	struct soft_run *run = counting->run;
	u64 next_retry = 0;

	while (!run->command->ended && !run->command_is_32_bit && !run->control->wants_stop &&
	       !counting->shuns_tracer && !(run->sink && sink_failed(run->sink))) {
		bool attends = logs_attend(counting);
		u64 now = monotonic_ns();

		if (now >= next_retry + (attends ? LONGEST_DELAY_NS : 0)) {
			next_retry = now + RETRY_EVERY_NS;
			vec_for_each(entry, &counting->threads) {
				counting_retry(counting, entry->thread);
				handle_further_stops(counting, entry->thread);
			}
			soft_run_flush(run);
			await_news(counting, 0);
		}
		if (handle_next_stop(counting))
			continue;
		if (attends)
			sched_yield(); /* in case the thread has been put on our CPU */
		else
			await_news(counting, next_retry - MIN(now, next_retry));
	}
}

/* A leader that has exited before its threads never stops again. */
static bool is_settled(const struct counted_thread *thread)
{
	return thread->is_parked || thread->is_left_asleep || task_state(thread->tracee.tid) == 'Z';
}

static bool all_settled(const struct counting *counting)
{
	vec_for_each(entry, &counting->threads) {
		if (!is_settled(entry->thread))
			return false;
	}
	return true;
}

/* One that has been translated is woken, if that is safe, to get its gs back. */
static bool may_sleep_on(const struct counted_thread *thread)
{
	long call = task_sleep(thread->tracee.tid).call;

	return call >= 0 && !thread->is_interrupted && !thread->is_job_stopped &&
	       task_state(thread->tracee.tid) != 't' &&
	       (call_is_transfer(call) || !thread->tracee.process->workspaces.nr);
}

static void detach(struct counting *counting, struct counted_thread *thread)
{
	struct tracee *tracee = &thread->tracee;
	struct registers registers;
	int signal = 0;

	if (thread->is_parked && !tracee->is_finishing && tracee->process->workspaces.nr &&
	    tracer_get(tracee->tid, &registers) &&
	    !tracee_is_in_restartable_sequence(tracee, registers.pc))
		mappings_remove(tracee);
	if (tracee->has_next_stop && tracee->next_stop.kind == STOP_SIGNAL)
		signal = tracee->next_stop.signal;
	tracer_resume(tracee->tid, RESUME_DETACHED, signal);
}

/* The kernel lets go of the threads that do not stop, when the thread that traces them ends. */
static void leave(struct counting *counting)
{
	u64 deadline = monotonic_ns() + LONGEST_WAIT_TO_LEAVE_NS;

	counting->is_leaving = true;
	vec_for_each(entry, &counting->threads) {
		entry->thread->is_left_asleep = entry->key == counting->shuns_tracer ||
						may_sleep_on(entry->thread);
		if (!entry->thread->is_left_asleep)
			counted_thread_interrupt(entry->thread);
	}
	while (monotonic_ns() < deadline) {
		if (handle_next_stop(counting))
			continue;
		if (all_settled(counting))
			break;
		await_news(counting, LEAVING_POLL_NS);
	}
	vec_for_each(entry, &counting->threads) {
		if (entry->thread->is_parked && !entry->thread->tracee.is_finishing)
			tracee_release_workspace(&entry->thread->tracee);
	}
	/* One that may be about to trace the others goes on only when the kernel frees them all. */
	vec_for_each(entry, &counting->threads) {
		if (entry->key != counting->shuns_tracer)
			detach(counting, entry->thread);
	}
	while (counting->threads.nr)
		remove_thread(counting, vec_last(&counting->threads)->thread, false);
}

struct tracing_job {
	struct counting counting;
	struct error *err;
	int ret;
};

static void *trace(void *context)
{
	struct tracing_job *job = context;
	struct counting *counting = &job->counting;
	struct soft_run *run = counting->run;

	prctl(PR_SET_TIMERSLACK, 1000);
	if (tracer_seize(run->command->pid, true) < 0) {
		job->ret = tracer_explain_refusal(run->command->pid, job->err);
		return NULL;
	}
	/* So that it stops at its system calls, and we see what its first exec is of. */
	counted_thread_interrupt(counted_thread_add_command(counting));
	if (run->announces)
		request_announce(run->request, NULL);
	control_start(run->control);
	workload_release(run->command);
	follow(counting);
	leave(counting);
	hash_free(&counting->threads);
	return NULL;
}

int count_command(struct soft_run *run, struct error *err)
{
	struct tracing_job job = {
		.counting = { .run = run,
			      .nr_cpus = own_cpus(),
			      .window_every = FIRST_WINDOW_AFTER },
		.err = err,
	};
	pthread_t tracer;

	errno = pthread_create(&tracer, NULL, trace, &job);
	if (errno)
		return error_errno(err, "cannot start a thread to trace with");
	pthread_join(tracer, NULL);
	return job.ret;
}
