/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system calls of the traced program, which is x86-64 whatever this build is. */
#ifndef BRPERF_SOFT_X86_SYSCALLS_H
#define BRPERF_SOFT_X86_SYSCALLS_H

#include <errno.h>

#include "util/soft/x86/registers.h"

enum {
	CALL_READ = 0,
	CALL_WRITE = 1,
	CALL_OPEN = 2,
	CALL_CLOSE = 3,
	CALL_STAT = 4,
	CALL_FSTAT = 5,
	CALL_LSTAT = 6,
	CALL_POLL = 7,
	CALL_LSEEK = 8,
	CALL_MMAP = 9,
	CALL_MPROTECT = 10,
	CALL_MUNMAP = 11,
	CALL_BRK = 12,
	CALL_RT_SIGACTION = 13,
	CALL_RT_SIGPROCMASK = 14,
	CALL_RT_SIGRETURN = 15,
	CALL_PREAD = 17,
	CALL_PWRITE = 18,
	CALL_READV = 19,
	CALL_WRITEV = 20,
	CALL_ACCESS = 21,
	CALL_SELECT = 23,
	CALL_SCHED_YIELD = 24,
	CALL_MREMAP = 25,
	CALL_MADVISE = 28,
	CALL_SHMAT = 30,
	CALL_PAUSE = 34,
	CALL_NANOSLEEP = 35,
	CALL_GETPID = 39,
	CALL_SENDFILE = 40,
	CALL_CONNECT = 42,
	CALL_ACCEPT = 43,
	CALL_SENDTO = 44,
	CALL_RECVFROM = 45,
	CALL_SENDMSG = 46,
	CALL_RECVMSG = 47,
	CALL_SHUTDOWN = 48,
	CALL_GETSOCKNAME = 51,
	CALL_GETPEERNAME = 52,
	CALL_SETSOCKOPT = 54,
	CALL_GETSOCKOPT = 55,
	CALL_CLONE = 56,
	CALL_FORK = 57,
	CALL_VFORK = 58,
	CALL_EXECVE = 59,
	CALL_WAIT4 = 61,
	CALL_FCNTL = 72,
	CALL_READLINK = 89,
	CALL_GETRUSAGE = 98,
	CALL_TIMES = 100,
	CALL_PTRACE = 101,
	CALL_GETPPID = 110,
	CALL_RT_SIGTIMEDWAIT = 128,
	CALL_RT_SIGSUSPEND = 130,
	CALL_PRCTL = 157,
	CALL_GETTID = 186,
	CALL_FUTEX = 202,
	CALL_IO_GETEVENTS = 208,
	CALL_GETDENTS = 217,
	CALL_RESTART_SYSCALL = 219,
	CALL_SEMTIMEDOP = 220,
	CALL_CLOCK_GETTIME = 228,
	CALL_CLOCK_NANOSLEEP = 230,
	CALL_EPOLL_WAIT = 232,
	CALL_EPOLL_CTL = 233,
	CALL_WAITID = 247,
	CALL_OPENAT = 257,
	CALL_FSTATAT = 262,
	CALL_PSELECT = 270,
	CALL_PPOLL = 271,
	CALL_SPLICE = 275,
	CALL_EPOLL_PWAIT = 281,
	CALL_ACCEPT4 = 288,
	CALL_PREADV = 295,
	CALL_PWRITEV = 296,
	CALL_RECVMMSG = 299,
	CALL_SENDMMSG = 307,
	CALL_SECCOMP = 317,
	CALL_GETRANDOM = 318,
	CALL_COPY_FILE_RANGE = 326,
	CALL_PREADV2 = 327,
	CALL_PWRITEV2 = 328,
	CALL_PKEY_MPROTECT = 329,
	CALL_STATX = 332,
	CALL_IO_PGETEVENTS = 333,
	CALL_IO_URING_ENTER = 426,
	CALL_CLONE3 = 435,
	CALL_EPOLL_PWAIT2 = 441,
};

/* What an interrupted call holds in rax until the kernel restarts it or makes it EINTR. */
#define RESTART_ALWAYS_FIRST (-512)
#define RESTART_UNLESS_HANDLED (-514)
#define RESTART_FROM_BLOCK (-516)

#define SYSCALL_INSN_SIZE 2

static inline int call_argument_register(int index)
{
	return (const u8[]){ RDI, RSI, RDX, R10, R8, R9 }[index];
}

static inline u64 call_argument(const struct registers *registers, int index)
{
	return registers->gpr[call_argument_register(index)];
}

static inline void call_set_argument(struct registers *registers, int index, u64 value)
{
	registers->gpr[call_argument_register(index)] = value;
}

/* Of a thread that stands at a syscall instruction. */
static inline s64 call_to_be_made(const struct registers *registers)
{
	return (s64)registers->gpr[RAX];
}

static inline s64 call_result(const struct registers *registers)
{
	return (s64)registers->gpr[RAX];
}

static inline void call_set_result(struct registers *registers, s64 result)
{
	registers->gpr[RAX] = result;
}

static inline bool call_will_restart(const struct registers *registers)
{
	s64 result = call_result(registers);

	return registers->syscall >= 0 && result <= RESTART_ALWAYS_FIRST &&
	       result >= RESTART_FROM_BLOCK;
}

/* A signal may be on its way then, and decides what becomes of the call. */
static inline bool call_is_unsettled(const struct registers *registers)
{
	return call_will_restart(registers) ||
	       (registers->syscall >= 0 && call_result(registers) == -EINTR);
}

static inline bool call_may_fork(s64 call)
{
	return call == CALL_CLONE || call == CALL_FORK || call == CALL_VFORK || call == CALL_CLONE3;
}

static inline bool call_failed(u64 result)
{
	return result > (u64)-4096;
}

#endif
