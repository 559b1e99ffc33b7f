// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/repair.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/clock.h"
#include "util/soft/jit/entry.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/syscalls.h"

#define MEMORY_DEVICES 1 /* /dev/zero, /dev/urandom */
#define MOST_PIECES 1024
#define LONGEST_TRANSFER 0x7ffff000

struct piece {
	u64 address, size;
};

/* A struct msghdr. */
struct message {
	u64 name, name_size, pieces, nr_pieces, control, control_size, flags;
};

/* Calls that give EINTR where others restart, and that keep no account of their timeout. */
static const struct timed_call {
	s64 number;
	u8 timeout; /* the register */
	bool in_ms; /* else it points to a timespec */
	s64 expired;
} timed_calls[] = {
	{ CALL_EPOLL_WAIT, R10, true, 0 },
	{ CALL_EPOLL_PWAIT, R10, true, 0 },
	{ CALL_EPOLL_PWAIT2, R10, false, 0 },
	{ CALL_IO_GETEVENTS, R8, false, 0 },
	{ CALL_RT_SIGTIMEDWAIT, RDX, false, -EAGAIN },
	{ CALL_SEMTIMEDOP, R10, false, -EAGAIN },
};

static u64 timeout_ns(const struct thread *thread, const struct timed_call *call, u64 argument)
{
	u64 timespec[2];

	if (call->in_ms)
		return (s32)argument < 0 ? UINT64_MAX : (u32)argument * NSEC_PER_MSEC;
	if (code_map_read(&thread->code->map, argument, timespec, sizeof(timespec)) !=
		    sizeof(timespec) ||
	    timespec[0] > UINT32_MAX)
		return UINT64_MAX;
	return timespec[0] * NSEC_PER_SEC + timespec[1];
}

/* Each restart takes the whole timeout anew, so a stream of ignored signals would prevent it. */
static s64 result_for_eintr(const struct engine *engine, struct thread *thread,
			    const struct registers *registers)
{
	/* A restart sleeps and stops for the signal; under --exact, also on its entry and exit. */
	u64 sleeps_per_restart = engine->strategy->resume == RESUME_TO_SYSCALL ? 4 : 2;

	for (const struct timed_call *call = timed_calls;
	     call < timed_calls + ARRAY_SIZE(timed_calls); call++) {
		u64 sleeps, now;

		if (call->number != registers->syscall)
			continue;
		sleeps = task_sleeps(thread->tid);
		now = monotonic_ns();
		/* After any more, the call has returned and this is another. */
		if (thread->restarted.pc != registers->pc ||
		    sleeps - thread->restarted.sleeps > sleeps_per_restart)
			thread->restarted.first_ns = now;
		thread->restarted.pc = registers->pc;
		thread->restarted.sleeps = sleeps;
		if (now - thread->restarted.first_ns >=
		    timeout_ns(thread, call, registers->gpr[call->timeout])) {
			thread->restarted.pc = 0;
			return call->expired;
		}
	}
	/* If a handler does run first, the kernel makes this EINTR again. */
	return RESTART_UNLESS_HANDLED;
}

bool repair_is_transfer(long call)
{
	return call == CALL_WRITE || call == CALL_WRITEV || call == CALL_SENDTO ||
	       call == CALL_SENDMSG || call == CALL_RECVFROM;
}

bool repair_may_be_needed(const struct registers *registers)
{
	s64 result = (s64)registers->gpr[RAX];

	if (registers->syscall < 0 || result == -EINTR)
		return registers->syscall >= 0;
	return result > 0 &&
	       (repair_is_transfer(registers->syscall) || registers->syscall == CALL_READ ||
		registers->syscall == CALL_GETRANDOM);
}

static bool would_have_finished(pid_t tid, const struct registers *registers)
{
	const u64 *gpr = registers->gpr;
	struct descriptor file;

	if (registers->syscall == CALL_GETRANDOM)
		return true;
	if (registers->syscall == CALL_RECVFROM && !(gpr[R10] & MSG_WAITALL))
		return false;
	if ((registers->syscall == CALL_RECVFROM || registers->syscall == CALL_SENDTO) &&
	    (gpr[R10] & (MSG_DONTWAIT | MSG_PEEK)))
		return false;
	if (registers->syscall == CALL_SENDMSG && (gpr[RDX] & MSG_DONTWAIT))
		return false;
	if (!task_descriptor(tid, (int)gpr[RDI], &file))
		return false;
	if (registers->syscall == CALL_READ)
		return S_ISCHR(file.mode) && major(file.device) == MEMORY_DEVICES;
	if (registers->syscall == CALL_RECVFROM && !task_socket_is_stream(tid, (int)gpr[RDI]))
		return false;
	return file.blocks && (S_ISFIFO(file.mode) || S_ISSOCK(file.mode) || S_ISCHR(file.mode));
}

/* Drops @done bytes from the front, and gives the first piece that is left. */
static size_t consume(struct piece *pieces, size_t nr, u64 done)
{
	size_t first = 0;

	while (first < nr && done >= pieces[first].size)
		done -= pieces[first++].size;
	if (first < nr)
		pieces[first] = (struct piece){ pieces[first].address + done,
						pieces[first].size - done };
	return first;
}

static size_t read_vector(const struct thread *thread, u64 address, u64 nr, struct piece *pieces)
{
	size_t size = nr * sizeof(*pieces);

	return nr <= MOST_PIECES &&
			       code_map_read(&thread->code->map, address, pieces, size) == size ?
		       nr :
		       0;
}

/* The memory that the call was given; none if it is no transfer. */
static size_t read_pieces(const struct thread *thread, const struct registers *registers,
			  struct piece *pieces)
{
	const u64 *gpr = registers->gpr;
	struct message message = { 0 };

	switch (registers->syscall) {
	case CALL_GETRANDOM:
		pieces[0] = (struct piece){ gpr[RDI], gpr[RSI] };
		return 1;
	case CALL_READ:
	case CALL_WRITE:
	case CALL_SENDTO:
	case CALL_RECVFROM:
		pieces[0] = (struct piece){ gpr[RSI], gpr[RDX] };
		return 1;
	case CALL_WRITEV:
		return read_vector(thread, gpr[RSI], gpr[RDX], pieces);
	case CALL_SENDMSG:
		code_map_read(&thread->code->map, gpr[RSI], &message, sizeof(message));
		return read_vector(thread, message.pieces, message.nr_pieces, pieces);
	default:
		return 0;
	}
}

static void send_to_finish(struct thread *thread, struct registers *registers,
			   const struct piece *rest, size_t nr)
{
	const struct code_cache *cache = &thread->workspace->cache;
	struct slot *slot = thread_slot(thread);
	struct message message = { .nr_pieces = nr };
	u64 *gpr = registers->gpr;

	memcpy(slot->saved, gpr, sizeof(slot->saved));
	slot->pc = registers->pc;
	registers->gs_base = thread->workspace->slot_address;
	message.pieces = registers->gs_base + SLOT_LOG_START + sizeof(message);
	memcpy((u8 *)slot + SLOT_LOG_START, &message, sizeof(message));
	memcpy((u8 *)slot + SLOT_LOG_START + sizeof(message), rest, nr * sizeof(*rest));
	if (registers->syscall == CALL_SENDMSG) {
		gpr[RSI] = registers->gs_base + SLOT_LOG_START;
	} else if (registers->syscall == CALL_WRITEV) {
		gpr[RSI] = message.pieces;
		gpr[RDX] = nr;
	} else {
		gpr[registers->syscall == CALL_GETRANDOM ? RDI : RSI] = rest->address;
		gpr[registers->syscall == CALL_GETRANDOM ? RSI : RDX] = rest->size;
	}
	thread->finishing = registers->syscall;
	gpr[RAX] = registers->syscall;
	registers->pc = cache->code_address + cache->routines.finish_call;
	registers->syscall = -1;
	tracer_set(thread->tid, registers);
}

bool repair_system_call(struct engine *engine, struct thread *thread, struct registers *registers,
			bool may_inject)
{
	s64 result = (s64)registers->gpr[RAX];
	struct piece pieces[MOST_PIECES];
	size_t nr, first;
	enum skip skip;

	if (!repair_may_be_needed(registers))
		return true;
	if (result == -EINTR && registers->syscall != CALL_CLOSE) {
		registers->gpr[RAX] = result_for_eintr(engine, thread, registers);
		tracer_set(thread->tid, registers);
	}
	if (result <= 0 || result >= LONGEST_TRANSFER || !registers->is_64_bit ||
	    !(may_inject || code_is_equipped(thread->code)))
		return true;

	nr = read_pieces(thread, registers, pieces);
	first = consume(pieces, nr, result);
	if (first == nr || !would_have_finished(thread->tid, registers))
		return true;
	skip = entry_prepare(engine, thread, registers);
	if (!skip)
		send_to_finish(thread, registers, &pieces[first], nr - first);
	return skip != SKIP_THREAD_LEFT;
}
