// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/repair.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/clock.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/blocking-calls.h"

#define MEMORY_DEVICES 1 /* /dev/zero, /dev/urandom */

static bool read_all(const void *map, u64 address, void *buf, size_t size)
{
	return code_map_read(map, address, buf, size) == size;
}

static struct memory_reader memory_of(struct tracee *tracee)
{
	tracee->process->map.reader = tracee->tid;
	return (struct memory_reader){ read_all, &tracee->process->map };
}

/*
 * Each restart takes the whole timeout anew, so a stream of ignored signals would prevent it. Gives
 * the result if it has passed, or else the code for a restart.
 */
static s64 result_for_eintr(struct tracee *tracee, const struct registers *registers,
			    bool stops_at_calls)
{
	/* A restart sleeps and stops for the signal, and perhaps on its entry and its exit. */
	u64 sleeps_per_restart = stops_at_calls ? 4 : 2;
	struct call_timeout timeout = call_timeout(registers, memory_of(tracee));
	u64 sleeps = task_sleeps(tracee->tid), now = monotonic_ns();

	if (timeout.socket >= 0)
		timeout.ns =
			task_socket_timeout_ns(tracee->process->map.pid, timeout.socket, timeout.option) ?:
				UINT64_MAX;
	/* After any more, the call has returned and this is another. */
	if (tracee->restarted.pc != registers->pc ||
	    sleeps - tracee->restarted.sleeps > sleeps_per_restart)
		tracee->restarted.first_ns = now;
	tracee->restarted.pc = registers->pc;
	tracee->restarted.sleeps = sleeps;
	/* If a handler does run first, the kernel makes this EINTR again. */
	if (now - tracee->restarted.first_ns < timeout.ns)
		return RESTART_UNLESS_HANDLED;
	tracee->restarted.pc = 0;
	return timeout.result;
}

/* A read of a terminal would have ended with its minimum. */
static bool limit_to_minimum(const struct tracee *tracee, struct transfer_rest *rest)
{
	u64 minimum = task_terminal_minimum(tracee->process->map.pid, rest->fd);
	u64 left = call_argument(&rest->registers, 2);

	if (rest->registers.syscall != CALL_READ || minimum <= rest->so_far.moved)
		return false;
	call_set_argument(&rest->registers, 2, MIN(left, minimum - rest->so_far.moved));
	return true;
}

static bool would_have_finished(const struct tracee *tracee, struct transfer_rest *rest)
{
	pid_t tid = tracee->tid;
	struct descriptor file;

	if (rest->completion == COMPLETES_ALWAYS)
		return true;
	if (!task_descriptor(tid, rest->fd, &file))
		return false;
	switch (rest->completion) {
	case COMPLETES_ON_DEVICE:
		return S_ISCHR(file.mode) && (major(file.device) == MEMORY_DEVICES ||
					      (file.blocks && limit_to_minimum(tracee, rest)));
	case COMPLETES_ON_STREAM_SOCKET:
	case COMPLETES_TO_STREAM_SOCKET:
		return file.blocks && task_socket_is_stream(tid, rest->fd);
	case COMPLETES_UNLESS_PIPE:
		return file.blocks && !S_ISFIFO(file.mode);
	default:
		return file.blocks && !S_ISREG(file.mode) && !S_ISBLK(file.mode);
	}
}

static bool is_cut_short(struct tracee *tracee, const struct registers *registers)
{
	struct transfer_rest rest;

	return transfer_rest(&rest, registers, memory_of(tracee), 0) &&
	       would_have_finished(tracee, &rest);
}

/* What describes the rest goes where the workspace's blocks would log their targets. */
static bool finish_transfer(struct tracee *tracee, struct registers *registers)
{
	enum skip skip = tracee_take_workspace(tracee, registers);
	const struct code_cache *cache;
	struct transfer_rest rest;

	if (skip)
		return skip != SKIP_THREAD_LEFT;
	cache = &tracee->workspace->cache;
	if (!transfer_rest(&rest, registers, memory_of(tracee),
			   cache->slot_address + cache->shape.targets) ||
	    !would_have_finished(tracee, &rest))
		return true;
	memcpy(cache_part(cache, cache->shape.targets), rest.scratch, rest.scratch_size);
	tracee->is_finishing = true;
	tracee->has_entered_call = false;
	tracee->finishing_call = registers->syscall;
	burst_finish_call(cache, registers, rest.so_far, &rest.registers);
	*registers = rest.registers;
	tracer_set(tracee->tid, registers);
	return true;
}

bool repair_call(struct tracee *tracee, struct registers *registers, bool stops_at_calls)
{
	if (registers->syscall < 0 || registers->syscall == CALL_CLOSE)
		return true;
	if (call_result(registers) != -EINTR)
		return !is_cut_short(tracee, registers) || finish_transfer(tracee, registers);
	call_set_result(registers, result_for_eintr(tracee, registers, stops_at_calls));
	tracer_set(tracee->tid, registers);
	return true;
}

bool repair_after_finishing(struct tracee *tracee, struct registers *registers)
{
	bool goes_on = call_result(registers) > 0 || call_will_restart(registers) ||
		       (call_result(registers) == -EINTR &&
			result_for_eintr(tracee, registers, true) == RESTART_UNLESS_HANDLED);

	tracee_rewind(tracee, registers);
	return !goes_on || repair_call(tracee, registers, true);
}

bool repair_before_signal(struct tracee *tracee, struct registers *registers)
{
	return !is_cut_short(tracee, registers) || !task_has_ignored_signal(tracee->tid) ||
	       finish_transfer(tracee, registers);
}
