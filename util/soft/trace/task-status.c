// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/task-status.h"

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/hash.h"

#define PATH_SIZE 96
#define AUXILIARY_VECTOR_SIZE 512
#define FIELDS_UP_TO_HEAP 45
#define FIELDS_UP_TO_CPU 37 /* in the stat file, after the name */

struct proc_text {
	char text[8192];
};

/* Under task/, as the files of a whole process add up all of its threads first. */
static void task_path(char path[PATH_SIZE], pid_t tid, const char *name)
{
	snprintf(path, PATH_SIZE, "/proc/%d/task/%d/%s", tid, tid, name);
}

static void read_text(struct proc_text *file, pid_t tid, const char *name)
{
	char path[PATH_SIZE];
	ssize_t got = 0;
	int fd;

	task_path(path, tid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		got = read(fd, file->text, sizeof(file->text) - 1);
		close(fd);
	}
	file->text[MAX(got, 0)] = '\0';
}

static const char *field(const struct proc_text *file, const char *label)
{
	const char *line = strstr(file->text, label);

	return line ? line + strlen(label) : "";
}

struct task_stat {
	char state;
	u64 user_ticks, kernel_ticks;
	int cpu;
};

/* Zeroed if it is gone. */
static struct task_stat task_stat(pid_t tid)
{
	struct task_stat stat = { 0 };
	struct proc_text text;
	const char *name_end;

	read_text(&text, tid, "stat");
	name_end = strrchr(text.text, ')');
	if (!name_end)
		return stat;
	sscanf(name_end, ") %c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %" SCNu64 " %" SCNu64,
	       &stat.state, &stat.user_ticks, &stat.kernel_ticks);
	for (int skipped = 0; name_end && skipped < FIELDS_UP_TO_CPU; skipped++)
		name_end = strchr(name_end + 1, ' ');
	stat.cpu = name_end ? (int)strtol(name_end, NULL, 10) : -1;
	return stat;
}

char task_state(pid_t tid)
{
	return task_stat(tid).state;
}

bool task_lives(pid_t tid)
{
	char state = task_state(tid);

	return state && state != 'Z' && state != 'X';
}

u64 task_program_id(pid_t tid)
{
	struct proc_text vector = { 0 };

	read_text(&vector, tid, "auxv");
	return vector.text[0] ? hash_bytes(vector.text, AUXILIARY_VECTOR_SIZE) : 0;
}

u64 task_program_name_address(pid_t tid)
{
	struct proc_text vector = { 0 };
	Elf64_auxv_t entry;

	read_text(&vector, tid, "auxv");
	for (size_t at = 0; at < AUXILIARY_VECTOR_SIZE; at += sizeof(entry)) {
		memcpy(&entry, vector.text + at, sizeof(entry));
		if (entry.a_type == AT_EXECFN)
			return entry.a_un.a_val;
	}
	return 0;
}

u64 task_writes(pid_t pid)
{
	struct proc_text io;

	read_text(&io, pid, "../../io");
	/* Where the kernel keeps no account, each answer differs. */
	return io.text[0] ? strtoull(field(&io, "\nsyscw:"), NULL, 10) : monotonic_ns();
}

int task_running_cpu(pid_t tid)
{
	struct task_stat stat = task_stat(tid);

	return stat.state == 'R' ? stat.cpu : -1;
}

int task_last_cpu(pid_t tid)
{
	struct task_stat stat = task_stat(tid);

	return stat.state ? stat.cpu : -1;
}

u64 task_cpu_ns(pid_t tid)
{
	struct proc_text text;
	struct task_stat stat;

	read_text(&text, tid, "schedstat");
	if (text.text[0])
		return strtoull(text.text, NULL, 10);
	stat = task_stat(tid);
	return (stat.user_ticks + stat.kernel_ticks) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

bool task_family(pid_t tid, struct task_family *family)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	*family = (struct task_family){
		.process = strtol(field(&status, "\nTgid:"), NULL, 10),
		.parent = strtol(field(&status, "\nPPid:"), NULL, 10),
		.tracer = strtol(field(&status, "\nTracerPid:"), NULL, 10),
	};
	return family->process;
}

u64 task_heap_start(pid_t tid)
{
	struct proc_text text;
	const char *at;

	read_text(&text, tid, "stat");
	at = strrchr(text.text, ')');
	for (int skipped = 0; at && skipped < FIELDS_UP_TO_HEAP; skipped++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

bool task_locks_memory(pid_t tid)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	return strtoull(field(&status, "\nVmLck:"), NULL, 10) >
	       strtoull(field(&status, "\nVmSize:"), NULL, 10) / 2;
}

u64 task_sleeps(pid_t tid)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	return strtoull(field(&status, "\nvoluntary_ctxt_switches:"), NULL, 10);
}

struct task_sleep task_sleep(pid_t tid)
{
	struct proc_text call;
	const char *pc, *sp;

	read_text(&call, tid, "syscall");
	if (!isdigit((u8)call.text[0]))
		return (struct task_sleep){ .call = -1 };
	pc = strrchr(call.text, ' ');
	sp = pc ? memrchr(call.text, ' ', pc - call.text) : NULL;
	return (struct task_sleep){ strtol(call.text, NULL, 10), strtoull(pc ?: "", NULL, 16),
				    strtoull(sp ?: "", NULL, 16) };
}

bool task_is_32_bit(pid_t tid)
{
	struct proc_text program = { 0 };

	read_text(&program, tid, "exe");
	return !memcmp(program.text, ELFMAG, SELFMAG) && program.text[EI_CLASS] == ELFCLASS32;
}

u64 task_spare_address_space(pid_t tid)
{
	struct proc_text status;
	struct rlimit limit;

	if (prlimit(tid, RLIMIT_AS, NULL, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	read_text(&status, tid, "status");
	return limit.rlim_cur -
	       MIN(limit.rlim_cur, strtoull(field(&status, "\nVmSize:"), NULL, 10) * 1024);
}

bool task_has_siblings(pid_t tid)
{
	char path[PATH_SIZE];
	struct stat st;

	/* The folder has two links, and one for each thread. */
	snprintf(path, sizeof(path), "/proc/%d/task", tid);
	return stat(path, &st) < 0 || st.st_nlink != 3;
}

void task_list_children(pid_t tid, u32_vec *pids)
{
	struct proc_text children;
	char *end;

	read_text(&children, tid, "children");
	for (const char *at = children.text;; at = end) {
		u32 pid = strtoul(at, &end, 10);

		if (!pid || *end != ' ')
			return;
		vec_push(pids, pid);
	}
}

static u64 signal_set(const struct proc_text *status, const char *label)
{
	return strtoull(field(status, label), NULL, 16);
}

static u64 ignored_signals(const struct proc_text *status)
{
	const u64 by_default = BIT(SIGCHLD - 1) | BIT(SIGURG - 1) | BIT(SIGWINCH - 1) |
			       BIT(SIGCONT - 1);

	return (by_default | signal_set(status, "\nSigIgn:")) & ~signal_set(status, "\nSigCgt:");
}

bool task_may_be_in_handler(pid_t tid)
{
	const u64 real_time = UINT64_MAX << (SIGRTMIN - 1);
	const u64 preempting = BIT(SIGALRM - 1) | BIT(SIGVTALRM - 1) | BIT(SIGPROF - 1) |
			       BIT(SIGURG - 1) | BIT(SIGUSR1 - 1) | BIT(SIGUSR2 - 1) | real_time;
	struct proc_text status;

	read_text(&status, tid, "status");
	return signal_set(&status, "\nSigCgt:") & (preempting | signal_set(&status, "\nSigBlk:"));
}

bool task_has_own_signal(pid_t tid, int signal)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	return signal_set(&status, "\nSigPnd:") & BIT(signal - 1);
}

bool task_has_ignored_signal(pid_t tid)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	return (signal_set(&status, "\nSigPnd:") | signal_set(&status, "\nShdPnd:")) &
	       ignored_signals(&status) & ~signal_set(&status, "\nSigBlk:");
}

enum disposition task_disposition(pid_t tid, int signal)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	if (signal_set(&status, "\nSigCgt:") & BIT(signal - 1))
		return SIGNAL_HANDLED;
	return ignored_signals(&status) & BIT(signal - 1) ? SIGNAL_IGNORED : SIGNAL_ACTS;
}

static long seccomp_level(pid_t tid)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	return strtol(field(&status, "\nSeccomp:"), NULL, 10) +
	       strtol(field(&status, "\nSeccomp_filters:"), NULL, 10);
}

bool task_is_confined(pid_t tid)
{
	long level = seccomp_level(tid);

	return level && level != seccomp_level(getpid());
}

bool task_has_shadow_stack(pid_t tid)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	return !strncmp(field(&status, "\nx86_Thread_features:"), "\tshstk", 6);
}

static unsigned long effective_id(const struct proc_text *status, const char *label)
{
	char *real_end;

	strtoul(field(status, label), &real_end, 10);
	return strtoul(real_end, NULL, 10);
}

static bool lacks_privileges_of(pid_t tid, const char *path)
{
	struct proc_text status;
	struct statvfs mount;
	bool has_capabilities;
	struct stat st;

	if (stat(path, &st) < 0)
		return false;
	has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0;
	if ((!(st.st_mode & (S_ISUID | S_ISGID)) && !has_capabilities) ||
	    statvfs(path, &mount) < 0 || (mount.f_flag & ST_NOSUID))
		return false;
	read_text(&status, tid, "status");
	return ((st.st_mode & S_ISUID) && effective_id(&status, "\nUid:") != st.st_uid) ||
	       ((st.st_mode & S_ISGID) && effective_id(&status, "\nGid:") != st.st_gid) ||
	       (has_capabilities && !strtoull(field(&status, "\nCapPrm:"), NULL, 16));
}

bool task_was_denied_privileges(pid_t tid)
{
	char path[PATH_SIZE];

	task_path(path, tid, "exe");
	return lacks_privileges_of(tid, path);
}

bool task_would_gain_privileges(pid_t tid, const char *program)
{
	char *path = xasprintf("/proc/%d/%s/%s", tid, *program == '/' ? "root" : "cwd", program);
	bool would = lacks_privileges_of(tid, path);

	free(path);
	return would;
}

bool task_socket_is_stream(pid_t tid, int fd)
{
	char name[32], path[PATH_SIZE], protocol[32] = "";

	snprintf(name, sizeof(name), "fd/%d", fd);
	task_path(path, tid, name);
	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	return !strncmp(protocol, "TCP", 3) || !strcmp(protocol, "UNIX-STREAM");
}

static int copy_descriptor(pid_t pid, int fd)
{
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);

	close(process);
	return copy;
}

u64 task_socket_timeout_ns(pid_t pid, int fd, int option)
{
	int copy = copy_descriptor(pid, fd);
	struct timeval timeout = { 0 };

	getsockopt(copy, SOL_SOCKET, option, &timeout, &(socklen_t){ sizeof(timeout) });
	close(copy);
	return timeout.tv_sec * NSEC_PER_SEC + timeout.tv_usec * NSEC_PER_USEC;
}

u32 task_terminal_minimum(pid_t pid, int fd)
{
	int copy = copy_descriptor(pid, fd);
	struct termios mode;
	bool counts = !tcgetattr(copy, &mode) && !(mode.c_lflag & ICANON) && !mode.c_cc[VTIME];

	close(copy);
	return counts ? mode.c_cc[VMIN] : 0;
}

bool task_descriptor_gets_ready(pid_t pid, int fd, short events, u64 ns)
{
	struct pollfd copy = { copy_descriptor(pid, fd), events, 0 };
	struct timespec patience = timespec_of(ns);

	if (copy.fd < 0)
		return false;
	ppoll(&copy, 1, &patience, NULL);
	close(copy.fd);
	return copy.revents & events;
}

bool task_descriptor_is_memory(pid_t tid, int fd)
{
	char name[32], path[PATH_SIZE], target[PATH_SIZE] = "";

	snprintf(name, sizeof(name), "fd/%d", fd);
	task_path(path, tid, name);
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       !fnmatch("*/[0-9]*/mem", target, 0);
}

bool task_descriptor(pid_t tid, int fd, struct descriptor *descriptor)
{
	char name[32], path[PATH_SIZE];
	struct proc_text info;
	struct stat st;

	snprintf(name, sizeof(name), "fd/%d", fd);
	task_path(path, tid, name);
	if (stat(path, &st) < 0)
		return false;
	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	read_text(&info, tid, name);
	*descriptor = (struct descriptor){
		.mode = st.st_mode,
		.device = st.st_rdev,
		.blocks = !(strtoul(field(&info, "\nflags:"), NULL, 8) & O_NONBLOCK),
	};
	return true;
}
