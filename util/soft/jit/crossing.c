// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/crossing.h"

#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/clock.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/blocking-calls.h"

#define NULL_DEVICE makedev(1, 3)
/* A timeout gets longer by as much. */
#define LONGEST_WAIT_NS (200 * NSEC_PER_USEC)

/* A wake-up would make the call's own sleep an EINTR, so we wait in its stead. */
static bool need_not_sleep(const struct tracee *tracee, int fd, short events)
{
	return task_descriptor_gets_ready(tracee->process->map.pid, fd, events, LONGEST_WAIT_NS);
}

/* It goes into a pipe, or a socket that has room, whole. */
static bool is_short_write(const struct registers *registers)
{
	s64 number = call_to_be_made(registers);

	return (number == CALL_WRITE || number == CALL_SENDTO) &&
	       call_argument(registers, 2) <= PIPE_BUF;
}

static bool transfer_is_unbroken(const struct tracee *tracee, const struct registers *registers,
				 enum call_kind kind)
{
	u32 flags = call_message_flags(call_to_be_made(registers), registers);
	int fd = (int)call_argument(registers, 0);
	struct descriptor file;

	if (!task_descriptor(tracee->tid, fd, &file))
		return false;
	if (S_ISREG(file.mode))
		return kind == CALL_READS || !task_descriptor_is_memory(tracee->tid, fd);
	if (S_ISCHR(file.mode))
		return file.device == NULL_DEVICE;
	if (!file.blocks || flags & MSG_DONTWAIT)
		return true;
	if (kind == CALL_READS ? flags & MSG_WAITALL : !is_short_write(registers))
		return false;
	return S_ISFIFO(file.mode) ||
	       (S_ISSOCK(file.mode) &&
		need_not_sleep(tracee, fd, kind == CALL_READS ? POLLIN : POLLOUT));
}

bool call_can_be_crossed(const struct tracee *tracee, const struct registers *registers)
{
	enum call_kind kind = call_kind(call_to_be_made(registers));

	if (kind == CALL_READS || kind == CALL_WRITES)
		return transfer_is_unbroken(tracee, registers, kind);
	if (kind == CALL_AWAITS_EVENTS)
		return !(int)call_argument(registers, 3) ||
		       need_not_sleep(tracee, (int)call_argument(registers, 0), POLLIN);
	return kind == CALL_IS_PLAIN;
}
