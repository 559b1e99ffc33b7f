// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/crossing.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/soft/trace/task-status.h"
#include "util/soft/x86/blocking-calls.h"

#define NULL_DEVICE makedev(1, 3)

static bool transfer_is_unbroken(pid_t tid, const struct registers *registers, enum call_kind kind)
{
	int fd = (int)call_argument(registers, 0);
	struct descriptor file;

	if (!task_descriptor(tid, fd, &file))
		return false;
	if (S_ISREG(file.mode))
		return kind == CALL_READS || !task_descriptor_is_memory(tid, fd);
	if (S_ISCHR(file.mode))
		return file.device == NULL_DEVICE;
	if (!file.blocks)
		return true;
	/* A pipe gives what it has, and takes a short write whole or not at all. */
	return S_ISFIFO(file.mode) &&
	       (kind == CALL_READS || (call_to_be_made(registers) == CALL_WRITE &&
				       call_argument(registers, 2) <= PIPE_BUF));
}

bool call_can_be_crossed(pid_t tid, const struct registers *registers)
{
	enum call_kind kind = call_kind(call_to_be_made(registers));

	if (kind == CALL_READS || kind == CALL_WRITES)
		return transfer_is_unbroken(tid, registers, kind);
	return kind == CALL_IS_PLAIN;
}
