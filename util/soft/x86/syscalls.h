/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_X86_SYSCALLS_H
#define BRPERF_SOFT_X86_SYSCALLS_H

#include <errno.h>

#include "util/soft/x86/registers.h"

/* The system calls of the traced program, which is x86-64 whatever this build is. */
enum {
	CALL_READ = 0,
	CALL_WRITE = 1,
	CALL_CLOSE = 3,
	CALL_MMAP = 9,
	CALL_MPROTECT = 10,
	CALL_MUNMAP = 11,
	CALL_RT_SIGPROCMASK = 14,
	CALL_RT_SIGRETURN = 15,
	CALL_WRITEV = 20,
	CALL_MREMAP = 25,
	CALL_MADVISE = 28,
	CALL_GETPID = 39,
	CALL_SENDTO = 44,
	CALL_RECVFROM = 45,
	CALL_SENDMSG = 46,
	CALL_RT_SIGTIMEDWAIT = 128,
	CALL_PRCTL = 157,
	CALL_IO_GETEVENTS = 208,
	CALL_RESTART_SYSCALL = 219,
	CALL_SEMTIMEDOP = 220,
	CALL_EPOLL_WAIT = 232,
	CALL_EPOLL_PWAIT = 281,
	CALL_SECCOMP = 317,
	CALL_GETRANDOM = 318,
	CALL_MEMFD_CREATE = 319,
	CALL_PKEY_MPROTECT = 329,
	CALL_EPOLL_PWAIT2 = 441,
};

/* What an interrupted call holds in rax until the kernel restarts it or makes it EINTR. */
#define RESTART_ALWAYS_FIRST (-512)
#define RESTART_UNLESS_HANDLED (-514)
#define RESTART_FROM_BLOCK (-516)

#define SYSCALL_INSN_SIZE 2

static inline bool call_will_restart(const struct registers *registers)
{
	s64 result = (s64)registers->gpr[RAX];

	return registers->syscall >= 0 && result <= RESTART_ALWAYS_FIRST &&
	       result >= RESTART_FROM_BLOCK;
}

/* A signal may be on its way then, and decides what becomes of the call. */
static inline bool call_is_unsettled(const struct registers *registers)
{
	return call_will_restart(registers) ||
	       (registers->syscall >= 0 && (s64)registers->gpr[RAX] == -EINTR);
}

static inline bool call_failed(u64 result)
{
	return result > (u64)-4096;
}

#endif
