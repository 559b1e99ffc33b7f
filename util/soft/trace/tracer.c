// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/tracer.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/soft/trace/task-status.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define GET_RSEQ_CONFIGURATION 0x420f

static bool trace(long request, pid_t tid, uintptr_t address, uintptr_t data)
{
	return syscall(SYS_ptrace, request, (long)tid, address, data) >= 0;
}

int tracer_seize(pid_t tid, bool with_offspring)
{
	const long offspring = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
		       (with_offspring ? offspring : 0);

	return trace(PTRACE_SEIZE, tid, 0, options) ? 0 : -1;
}

bool tracer_interrupt(pid_t tid)
{
	return trace(PTRACE_INTERRUPT, tid, 0, 0);
}

bool tracer_resume(pid_t tid, enum resume how, int signal)
{
	static const long requests[] = {
		[RESUME_FREELY] = PTRACE_CONT,		 [RESUME_TO_SYSCALL] = PTRACE_SYSCALL,
		[RESUME_TO_HANDLER] = PTRACE_SINGLESTEP, [RESUME_STOPPED] = PTRACE_LISTEN,
		[RESUME_DETACHED] = PTRACE_DETACH,
	};

	return trace(requests[how], tid, 0, signal);
}

static enum stop_kind classify(int status)
{
	if (!WIFSTOPPED(status))
		return STOP_GONE;
	switch (status >> 16) {
	case PTRACE_EVENT_STOP:
		return WSTOPSIG(status) == SIGTRAP ? STOP_INTERRUPT : STOP_JOB_CONTROL;
	case PTRACE_EVENT_CLONE:
	case PTRACE_EVENT_FORK:
	case PTRACE_EVENT_VFORK:
		return STOP_CLONE;
	case PTRACE_EVENT_EXEC:
		return STOP_EXEC;
	default:
		return WSTOPSIG(status) == SYSCALL_STOP ? STOP_SYSCALL : STOP_SIGNAL;
	}
}

pid_t tracer_peek(bool *gone)
{
	siginfo_t info = { 0 };

	waitid(P_ALL, 0, &info, WEXITED | __WALL | WNOHANG | WNOWAIT);
	*gone = info.si_code == CLD_EXITED || info.si_code == CLD_KILLED ||
		info.si_code == CLD_DUMPED;
	return info.si_pid;
}

bool tracer_wait(pid_t tid, struct stop *stop)
{
	unsigned long message = 0;

	*stop = (struct stop){ 0 };
	stop->tid = TEMP_FAILURE_RETRY(waitpid(tid, &stop->status, __WALL | WNOHANG));
	if (stop->tid <= 0)
		return false;
	stop->kind = classify(stop->status);
	if (stop->kind == STOP_SIGNAL || stop->kind == STOP_JOB_CONTROL)
		stop->signal = WSTOPSIG(stop->status);
	if (stop->kind == STOP_CLONE || stop->kind == STOP_EXEC)
		trace(PTRACE_GETEVENTMSG, stop->tid, 0, (uintptr_t)&message);
	stop->other = (pid_t)message;
	return true;
}

bool tracer_wait_patiently(pid_t tid, struct stop *stop)
{
	const struct timespec a_while = { .tv_nsec = 20 * NSEC_PER_MSEC };
	bool woken = true;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	while (!tracer_wait(tid, stop)) {
		if (stop->tid < 0 || (!woken && task_state(tid) == 'Z'))
			return false;
		woken = sigtimedwait(&child, NULL, &a_while) > 0;
	}
	return true;
}

bool tracer_get_signal_mask(pid_t tid, u64 *mask)
{
	return trace(PTRACE_GETSIGMASK, tid, sizeof(*mask), (uintptr_t)mask);
}

bool tracer_set_signal_mask(pid_t tid, u64 mask)
{
	return trace(PTRACE_SETSIGMASK, tid, sizeof(mask), (uintptr_t)&mask);
}

bool tracer_signal_is_fault(pid_t tid, int signal)
{
	siginfo_t info = { 0 };

	if (signal != SIGSEGV && signal != SIGBUS && signal != SIGILL && signal != SIGFPE &&
	    signal != SIGTRAP)
		return false;
	return trace(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info) && info.si_code > 0;
}

void tracer_move_fault(pid_t tid, u64 from, u64 to)
{
	siginfo_t info = { 0 };

	if (!trace(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info) || (uintptr_t)info.si_addr != from)
		return;
	info.si_addr = (void *)(uintptr_t)to;
	trace(PTRACE_SETSIGINFO, tid, 0, (uintptr_t)&info);
}

u64 tracer_rseq_area(pid_t tid)
{
	struct {
		u64 address;
		u32 size, signature, flags, padding;
	} rseq = { 0 };

	trace(GET_RSEQ_CONFIGURATION, tid, sizeof(rseq), (uintptr_t)&rseq);
	return rseq.address;
}

#ifdef __x86_64__

#define USER_CS_64 0x33
#define IN_FRAME(name) (offsetof(struct user_regs_struct, name) / sizeof(u64))

union frame {
	struct user_regs_struct named;
	u64 words[sizeof(struct user_regs_struct) / sizeof(u64)];
};

static const u8 frame_index[X86_NR_REGISTERS] = {
	IN_FRAME(rax), IN_FRAME(rcx), IN_FRAME(rdx), IN_FRAME(rbx), IN_FRAME(rsp), IN_FRAME(rbp),
	IN_FRAME(rsi), IN_FRAME(rdi), IN_FRAME(r8),  IN_FRAME(r9),  IN_FRAME(r10), IN_FRAME(r11),
	IN_FRAME(r12), IN_FRAME(r13), IN_FRAME(r14), IN_FRAME(r15),
};

bool tracer_available(void)
{
	return true;
}

bool tracer_get(pid_t tid, struct registers *registers)
{
	union frame frame = { 0 };

	if (!trace(PTRACE_GETREGS, tid, 0, (uintptr_t)&frame))
		return false;
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		registers->gpr[reg] = frame.words[frame_index[reg]];
	registers->pc = frame.named.rip;
	registers->flags = frame.named.eflags;
	registers->gs_base = frame.named.gs_base;
	registers->syscall = (s64)frame.named.orig_rax;
	registers->is_64_bit = frame.named.cs == USER_CS_64;
	registers->has_gs_selector = frame.named.gs;
	return true;
}

bool tracer_set(pid_t tid, const struct registers *registers)
{
	union frame frame = { 0 };

	if (!trace(PTRACE_GETREGS, tid, 0, (uintptr_t)&frame))
		return false;
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		frame.words[frame_index[reg]] = registers->gpr[reg];
	frame.named.rip = registers->pc;
	frame.named.eflags = registers->flags;
	frame.named.gs_base = registers->gs_base;
	frame.named.orig_rax = registers->syscall;
	return trace(PTRACE_SETREGS, tid, 0, (uintptr_t)&frame);
}

#else

bool tracer_available(void)
{
	return false;
}

bool tracer_get(pid_t tid, struct registers *registers)
{
	return false;
}

bool tracer_set(pid_t tid, const struct registers *registers)
{
	return false;
}

#endif
