// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/record/proc.h"
#include "util/soft/trace/task-status.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define TIMEOUT_SIGNAL SIGURG
#define PROBE_TRIES 200
#define PROBE_EVERY_NS 1000000

/* Requests that the C library lacks, on some architectures or on all. */
#define GET_REGISTERS 12
#define SET_REGISTERS 13
#define EMULATE_SYSCALL 31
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

int tracer_explain_refusal(pid_t tid, struct error *err)
{
	int errnum = errno;
	struct task_family family;
	long scope = proc_kernel_setting("yama/ptrace_scope", 0);

	if (!task_family(tid, &family))
		return error_set(err, "there is no process or thread %d", tid);
	if (family.tracer && task_family(family.tracer, &family))
		return error_set(
			err,
			"%d is already traced by process %d, and a thread can have one tracer; end that debugger or strace first",
			tid, family.process);
	if (scope > (family.parent == getpid() ? 1 : 0) && (scope > 2 || geteuid()))
		return error_set(
			err,
			"ptrace is forbidden by kernel.yama.ptrace_scope = %ld; lower it with sysctl, or record with CAP_SYS_PTRACE",
			scope);
	return error_set(
		err,
		"ptrace of %d is forbidden (%s); record as its user or as root, and in a container allow ptrace (docker run --cap-add SYS_PTRACE)",
		tid, strerror(errnum));
}

struct probe {
	pid_t tid;
	int errnum;
};

/* The kernel detaches the thread as this one ends. */
static void *seize_briefly(void *context)
{
	struct probe *probe = context;

	/* Another recorder holds a thread only for a moment. */
	for (int try = 0; try < PROBE_TRIES; try++) {
		probe->errnum = tracer_seize(probe->tid, false) < 0 ? errno : 0;
		if (probe->errnum != EPERM)
			break;
		nanosleep(&(struct timespec){ .tv_nsec = PROBE_EVERY_NS }, NULL);
	}
	return NULL;
}

int tracer_probe(pid_t tid, struct error *err)
{
	struct probe probe = { .tid = tid };
	pthread_t tracer;

	errno = pthread_create(&tracer, NULL, seize_briefly, &probe);
	if (errno)
		return error_errno(err, "cannot start a thread to trace with");
	pthread_join(tracer, NULL);
	errno = probe.errnum;
	return errno ? tracer_explain_refusal(tid, err) : 0;
}

bool tracer_interrupt(pid_t tid)
{
	return trace(PTRACE_INTERRUPT, tid, 0, 0);
}

bool tracer_resume(pid_t tid, enum resume how, int signal)
{
	static const long requests[] = {
		[RESUME_FREELY] = PTRACE_CONT,
		[RESUME_TO_SYSCALL] = PTRACE_SYSCALL,
		[RESUME_TO_HANDLER] = PTRACE_SINGLESTEP,
		[RESUME_STOPPED] = PTRACE_LISTEN,
		[RESUME_TO_DUMMY_SYSCALL] = EMULATE_SYSCALL,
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

static void describe(struct stop *stop, pid_t tid, int status)
{
	unsigned long message = 0;

	*stop = (struct stop){ .kind = classify(status), .tid = tid, .status = status };
	if (stop->kind == STOP_SIGNAL || stop->kind == STOP_JOB_CONTROL)
		stop->signal = WSTOPSIG(status);
	if (stop->kind == STOP_CLONE || stop->kind == STOP_EXEC)
		trace(PTRACE_GETEVENTMSG, tid, 0, (uintptr_t)&message);
	stop->other = (pid_t)message;
}

pid_t tracer_peek(bool *gone)
{
	siginfo_t info = { 0 };

	waitid(P_ALL, 0, &info, WEXITED | __WALL | __WNOTHREAD | WNOHANG | WNOWAIT);
	*gone = info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED;
	return info.si_pid;
}

bool tracer_take_stop(pid_t tid, struct stop *stop)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(tid, &status, __WALL | __WNOTHREAD | WNOHANG)) <= 0)
		return false;
	describe(stop, tid, status);
	return true;
}

static enum wait_outcome wait_once(pid_t tid, int options, struct stop *stop)
{
	siginfo_t info = { 0 };

	if (waitid(tid < 0 ? P_ALL : P_PID, tid, &info, WSTOPPED | __WALL | __WNOTHREAD | options))
		return errno == EINTR ? WAIT_TIMED_OUT : WAIT_ALL_DEAD;
	if (!info.si_pid)
		return WAIT_TIMED_OUT;
	describe(stop, info.si_pid, W_STOPCODE(info.si_status));
	return WAIT_STOPPED;
}

/* No call waits for a stop with a timeout. The timer repeats, in case it beats us to the wait. */
static enum wait_outcome sleep_for_stop(pid_t tid, u64 ns, struct stop *stop)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMEOUT_SIGNAL };
	struct timespec period = timespec_of(ns);
	enum wait_outcome outcome;
	timer_t timer;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, TIMEOUT_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	event._sigev_un._tid = gettid();
	if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0) {
		nanosleep(&period, NULL);
		return wait_once(tid, WNOHANG, stop);
	}
	timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
	outcome = wait_once(tid, 0, stop);
	timer_delete(timer);
	return outcome;
}

enum wait_outcome tracer_await_stop(pid_t tid, struct patience patience, struct stop *stop)
{
	u64 spin_until = monotonic_ns() + patience.spin_ns;
	enum wait_outcome outcome;

	while ((outcome = wait_once(tid, WNOHANG, stop)) == WAIT_TIMED_OUT &&
	       monotonic_ns() < spin_until)
		sched_yield(); /* in case the thread has been put on our CPU */
	if (outcome != WAIT_TIMED_OUT || !patience.sleep_ns)
		return outcome;
	if (patience.sleep_ns != PATIENCE_ENDLESS)
		return sleep_for_stop(tid, patience.sleep_ns, stop);
	while ((outcome = wait_once(tid, 0, stop)) == WAIT_TIMED_OUT)
		;
	return outcome;
}

static void interrupt_wait(int signal)
{
}

void tracer_enable_timeouts(struct tracer_signals *saved)
{
	sigaction(TIMEOUT_SIGNAL, &(struct sigaction){ .sa_handler = interrupt_wait },
		  &saved->timeout);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  &saved->child);
}

void tracer_disable_timeouts(const struct tracer_signals *saved)
{
	sigaction(SIGCHLD, &saved->child, NULL);
	sigaction(TIMEOUT_SIGNAL, &saved->timeout, NULL);
}

bool tracer_get_signal_mask(pid_t tid, u64 *mask)
{
	return trace(PTRACE_GETSIGMASK, tid, sizeof(*mask), (uintptr_t)mask);
}

bool tracer_set_signal_mask(pid_t tid, u64 mask)
{
	return trace(PTRACE_SETSIGMASK, tid, sizeof(mask), (uintptr_t)&mask);
}

int tracer_signal_code(pid_t tid)
{
	siginfo_t info = { 0 };

	trace(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info);
	return info.si_code;
}

bool tracer_signal_is_fault(pid_t tid, int signal)
{
	return (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
		signal == SIGTRAP || signal == SIGSYS) &&
	       tracer_signal_code(tid) > 0;
}

bool tracer_process_has_signal(pid_t tid)
{
	struct __ptrace_peeksiginfo_args first = { .flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1 };
	siginfo_t info;

	return syscall(SYS_ptrace, PTRACE_PEEKSIGINFO, (long)tid, &first, &info) > 0;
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

bool tracer_get(pid_t tid, struct registers *registers)
{
	u64 frame[REGISTER_FRAME_WORDS] = { 0 };

	if (!trace(GET_REGISTERS, tid, 0, (uintptr_t)frame))
		return false;
	registers_from_frame(registers, frame);
	return true;
}

bool tracer_set(pid_t tid, const struct registers *registers)
{
	u64 frame[REGISTER_FRAME_WORDS] = { 0 };

	if (!trace(GET_REGISTERS, tid, 0, (uintptr_t)frame))
		return false;
	registers_to_frame(registers, frame);
	return trace(SET_REGISTERS, tid, 0, (uintptr_t)frame);
}
