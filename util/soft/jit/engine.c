// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/engine.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include "util/base/clock.h"
#include "util/soft/jit/entry.h"
#include "util/soft/jit/repair.h"
#include "util/soft/jit/threads.h"
#include "util/soft/trace/inject.h"
#include "util/soft/trace/task-status.h"

#define FLUSH_EVERY_NS (50 * NSEC_PER_MSEC)
#define LONGEST_WAIT_TO_LEAVE_NS (2 * NSEC_PER_SEC)
#define LONGEST_DELAY_NS (5 * NSEC_PER_MSEC) /* of other work, while threads are attended */
#define LEAVING_POLL_NS NSEC_PER_MSEC
#define SIGNAL_FRAME_FLAGS 184

static bool is_command(const struct engine *engine, pid_t tid)
{
	return engine->command && engine->command->pid == tid;
}

static void on_gone(struct engine *engine, const struct stop *stop)
{
	struct thread *thread = thread_find(engine, stop->tid);

	if (is_command(engine, stop->tid)) {
		engine->command_ended = true;
		workload_reaped(engine->command, engine->signals, stop->status);
	}
	if (thread)
		thread_remove(engine, thread, true);
}

static void on_exec(struct engine *engine, const struct stop *stop)
{
	struct thread *thread = thread_find(engine, stop->other) ?: thread_find(engine, stop->tid);

	if (!thread) {
		tracer_resume(stop->tid, RESUME_DETACHED, 0);
		return;
	}
	thread->interrupted = false;
	thread_exec(engine, thread);
	if (is_command(engine, stop->tid) && !engine->command_ran) {
		engine->command_ran = true;
		engine->command_is_32_bit = task_is_32_bit(stop->tid);
	}
	thread->in_syscall = true;
	thread->has_new_program = true;
	thread_resume(engine, thread, 0);
}

static void on_signal(struct engine *engine, struct thread *thread, struct registers *registers,
		      int signal)
{
	u64 stopped_pc = registers->pc;
	bool our_fault = entry_undo(thread, registers);

	if (registers->pc != stopped_pc && tracer_signal_is_fault(thread->tid, signal)) {
		/*
		 * Left to itself, the program may fault at its own instruction instead, or not at
		 * all. A trap is never ours: it was on its way before the burst began, and does not
		 * recur.
		 */
		if (our_fault && (signal == SIGSEGV || signal == SIGBUS)) {
			thread->strayed_at = registers->pc;
			thread->code->map.maps_outdated = true;
			thread_harvest(engine, thread);
			thread_resume(engine, thread, 0);
			return;
		}
		tracer_move_fault(thread->tid, stopped_pc, registers->pc);
	}
	if (repair_may_be_needed(registers) &&
	    task_disposition(thread->tid, signal) == SIGNAL_IGNORED) {
		thread_harvest(engine, thread);
		repair_system_call(engine, thread, registers, false);
	}
	if (engine->leaving)
		thread_resume(engine, thread, signal);
	else
		engine->strategy->signalled(engine, thread, registers, signal);
}

static void on_interrupt(struct engine *engine, struct thread *thread, struct registers *registers,
			 bool ours)
{
	entry_undo(thread, registers);
	thread_harvest(engine, thread);
	if ((thread->newborn || engine->leaving) && gs_is_ours(registers->gs_base)) {
		registers->gs_base = 0;
		tracer_set(thread->tid, registers);
	}
	/* After a job-control stop, EINTR is what the program gets natively too. */
	if (!thread->newborn && !thread->job_stopped &&
	    !repair_system_call(engine, thread, registers, true))
		return;
	thread->job_stopped = false;

	if (engine->leaving) {
		thread->parked = true;
	} else if (thread->finishing != NO_CALL) {
		thread_resume(engine, thread, 0);
	} else {
		engine->strategy->interrupted(engine, thread, registers, ours);
	}
	thread->newborn = false;
}

static void on_job_control(struct engine *engine, struct thread *thread,
			   struct registers *registers, int signal)
{
	entry_undo(thread, registers);
	thread_harvest(engine, thread);
	thread->job_stopped = true;
	if (engine->leaving) {
		on_interrupt(engine, thread, registers, false);
		return;
	}
	tracer_resume(thread->tid, RESUME_STOPPED, 0);
	if (is_command(engine, thread->tid))
		workload_stop_with(engine->command, engine->signals, signal);
}

static void on_handler_entry(struct engine *engine, struct thread *thread,
			     struct registers *registers)
{
	u64 saved_flags = registers->gpr[RSP] + SIGNAL_FRAME_FLAGS, flags;

	/* At a signal just before a popf, the kernel takes our trap flag for the program's. */
	if (!thread->steps_itself &&
	    code_map_read(&thread->code->map, saved_flags, &flags, sizeof(flags)) ==
		    sizeof(flags) &&
	    (flags & FLAG_TRAP)) {
		flags &= ~FLAG_TRAP;
		code_map_write(&thread->code->map, saved_flags, &flags, sizeof(flags));
	}
	thread->entering_handler = false;
	thread->range_start = registers->pc;
	registers->syscall = -1;
	on_interrupt(engine, thread, registers, false);
}

static void handle(struct engine *engine, const struct stop *stop)
{
	struct registers registers;
	struct thread *thread;
	bool ours;

	engine->stopped_at = monotonic_ns();
	if (stop->kind == STOP_GONE || stop->kind == STOP_EXEC) {
		(stop->kind == STOP_GONE ? on_gone : on_exec)(engine, stop);
		return;
	}
	thread = thread_find(engine, stop->tid) ?: thread_adopt(engine, stop->tid);
	if (!thread || !tracer_get(stop->tid, &registers))
		return;
	/* Any stop uses up a pending interrupt. */
	ours = thread->interrupted;
	thread->left_asleep = false;
	thread->interrupted = false;

	if (stop->kind == STOP_INTERRUPT) {
		on_interrupt(engine, thread, &registers, ours);
	} else if (stop->kind == STOP_SIGNAL && thread->entering_handler &&
		   stop->signal == SIGTRAP) {
		on_handler_entry(engine, thread, &registers);
	} else if (stop->kind == STOP_SIGNAL) {
		thread->entering_handler = false;
		on_signal(engine, thread, &registers, stop->signal);
	} else if (stop->kind == STOP_JOB_CONTROL) {
		on_job_control(engine, thread, &registers, stop->signal);
	} else if (stop->kind == STOP_SYSCALL && !engine->leaving && engine->strategy->at_syscall) {
		engine->strategy->at_syscall(engine, thread, &registers);
	} else {
		/* Now, while the parent that it is to be compared with is still there. */
		if (stop->kind == STOP_CLONE && !thread_find(engine, stop->other))
			thread_adopt(engine, stop->other);
		thread_resume(engine, thread, 0);
	}
}

/* The command's I/O can be read only while it is a zombie. */
static bool take_stop(struct engine *engine, struct stop *stop)
{
	bool gone = false;
	pid_t tid = engine->effort ? tracer_peek(&gone) : -1;

	if (gone && is_command(engine, tid))
		effort_read_io(engine->effort);
	return tid && tracer_wait(tid, stop);
}

/* False if none was waiting. */
static bool handle_next_stop(struct engine *engine)
{
	struct stop stop = engine->unhandled;

	if (!engine->has_unhandled && !take_stop(engine, &stop))
		return false;
	engine->has_unhandled = false;
	handle(engine, &stop);
	return true;
}

static void sleep_until(struct engine *engine, u64 deadline)
{
	struct pollfd signals = { .fd = engine->signals->fd, .events = POLLIN };
	u64 now = monotonic_ns(), ns = deadline - MIN(now, deadline);

	if (ppoll(&signals, 1, &(struct timespec){ ns / NSEC_PER_SEC, ns % NSEC_PER_SEC }, NULL) >
	    0)
		signals_read(engine->signals,
			     engine->command && !engine->command_ended ? engine->command->pid : 0);
}

static bool is_over(const struct engine *engine)
{
	if (engine->command_ended || engine->command_is_32_bit ||
	    (engine->sink && sink_failed(engine->sink)))
		return true;
	/* A command gets the signals too, and is recorded while it winds down. */
	if (engine->command_traced)
		return false;
	return engine->signals->stop || !engine->threads.nr;
}

static void follow(struct engine *engine)
{
	u64 next_tick = 0, next_flush = 0;

	while (!is_over(engine)) {
		bool attending = engine->strategy->attend && engine->strategy->attend(engine);
		u64 now = monotonic_ns();
		u64 delay = attending ? LONGEST_DELAY_NS : 0;

		if (now >= next_tick + delay) {
			next_tick = now + engine->strategy->tick(engine);
			sleep_until(engine, 0);
		}
		if (handle_next_stop(engine))
			continue;
		if (engine->sink && now >= next_flush + delay && now >= engine->expect_stop_until) {
			sink_end_round(engine->sink);
			sink_flush(engine->sink);
			next_flush = now + FLUSH_EVERY_NS;
		} else if (attending || now < engine->expect_stop_until) {
			/* In case the thread has been put on our CPU; but not to a stranger. */
			if (!governor_is_contended(&engine->governor))
				sched_yield();
		} else {
			sleep_until(engine, next_tick);
		}
	}
}

/* A leader that has exited before its threads never stops again. */
static bool is_settled(const struct thread *thread)
{
	return thread->parked || thread->left_asleep || task_state(thread->tid) == 'Z';
}

static bool all_settled(const struct engine *engine)
{
	vec_for_each(known, &engine->threads) {
		if (!is_settled(known->thread))
			return false;
	}
	return true;
}

/* One that has had bursts is woken, if that is safe, to get its gs back and unmap the cache. */
static bool may_sleep_on(const struct thread *thread)
{
	long call = task_sleeping_call(thread->tid);

	return call >= 0 && !thread->interrupted && !thread->job_stopped &&
	       task_state(thread->tid) != 't' &&
	       (repair_is_transfer(call) || !code_is_equipped(thread->code));
}

static void remove_cache(struct engine *engine, struct code *code)
{
	struct injection injection = { .map = &code->map };

	vec_for_each(known, &engine->threads) {
		struct thread *thread = known->thread;
		struct registers registers;

		if (thread->code != code)
			continue;
		if (!is_settled(thread) || thread->finishing != NO_CALL)
			return;
		if (thread->parked && tracer_get(thread->tid, &registers) &&
		    !in_restartable_sequence(thread, registers.pc))
			injection.tid = thread->tid;
	}
	if (!code_is_equipped(code) || !injection.tid || task_is_confined(injection.tid))
		return;
	inject_removal(&injection, &code->workspaces);
	if (injection.left && injection.stop.kind == STOP_SIGNAL)
		tracer_resume(injection.tid, RESUME_DETACHED, injection.stop.signal);
}

/* The kernel lets go of the threads that do not stop, when the thread that traces them ends. */
static void leave(struct engine *engine)
{
	u64 deadline = monotonic_ns() + LONGEST_WAIT_TO_LEAVE_NS;

	engine->leaving = true;
	vec_for_each(known, &engine->threads) {
		known->thread->left_asleep = may_sleep_on(known->thread);
		if (!known->thread->left_asleep)
			thread_interrupt(known->thread);
	}
	while (monotonic_ns() < deadline) {
		if (handle_next_stop(engine))
			continue;
		if (all_settled(engine))
			break;
		sleep_until(engine, monotonic_ns() + LEAVING_POLL_NS);
	}
	vec_for_each(code, &engine->codes)
		remove_cache(engine, *code);
	while (engine->threads.nr) {
		struct thread *thread = vec_last(&engine->threads)->thread;

		tracer_resume(thread->tid, RESUME_DETACHED, 0);
		thread_remove(engine, thread, false);
	}
}

static int take_hold(struct engine *engine, struct error *err)
{
	if (request_attaches(engine->request))
		return threads_attach(engine, err);
	if (tracer_seize(engine->command->pid, !engine->request->no_inherit) < 0)
		return explain_seize_failure(engine->command->pid, err);
	engine->command_traced = true;
	thread_add(engine, engine->command->pid, engine->command->pid);
	return 0;
}

struct job {
	struct engine *engine;
	struct error *err;
	int ret;
};

static void *trace(void *context)
{
	struct job *job = context;
	struct engine *engine = job->engine;

	prctl(PR_SET_TIMERSLACK, 1000);
	core_clock_start(&engine->clock);
	job->ret = take_hold(engine, job->err);
	if (!job->ret) {
		if (engine->announces)
			request_announce(
				engine->request,
				engine->governor.timer_period_ns ?
					NULL :
					"without perf_event_open, so cycles rest on fewer samples");
		if (engine->command)
			workload_release(engine->command);
		follow(engine);
	}
	leave(engine);
	return NULL;
}

int engine_run(struct engine *engine, struct error *err)
{
	struct job job = { .engine = engine, .err = err };
	pthread_t tracer;

	engine->predictor = predictor_new();
	errno = pthread_create(&tracer, NULL, trace, &job);
	if (errno)
		job.ret = error_errno(err, "cannot start a thread to trace with");
	else
		pthread_join(tracer, NULL);
	hash_free(&engine->threads);
	vec_free(&engine->codes);
	path_free(&engine->path);
	predictor_free(engine->predictor);
	shares_free(&engine->shares);
	governor_end(&engine->governor);
	return job.ret;
}
