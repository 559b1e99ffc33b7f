// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/task-status.h"

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define PATH_SIZE 96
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

int task_running_cpu(pid_t tid)
{
	struct task_stat stat = task_stat(tid);

	return stat.state == 'R' ? stat.cpu : -1;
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

long task_sleeping_call(pid_t tid)
{
	struct proc_text call;

	read_text(&call, tid, "syscall");
	return isdigit((u8)call.text[0]) ? strtol(call.text, NULL, 10) : -1;
}

bool task_program(pid_t tid, char *path, size_t size)
{
	char link[PATH_SIZE];
	ssize_t len;

	task_path(link, tid, "exe");
	len = readlink(link, path, size - 1);
	path[MAX(len, 0)] = '\0';
	return len > 0;
}

bool task_is_32_bit(pid_t tid)
{
	struct proc_text program = { 0 };

	read_text(&program, tid, "exe");
	return !memcmp(program.text, ELFMAG, SELFMAG) && program.text[EI_CLASS] == ELFCLASS32;
}

bool task_has_limited_address_space(pid_t tid, u64 needed)
{
	struct rlimit limit;

	return !prlimit(tid, RLIMIT_AS, NULL, &limit) && limit.rlim_cur < needed;
}

enum disposition task_disposition(pid_t tid, int signal)
{
	struct proc_text status;

	read_text(&status, tid, "status");
	if (strtoull(field(&status, "\nSigCgt:"), NULL, 16) & BIT(signal - 1))
		return SIGNAL_HANDLED;
	if ((strtoull(field(&status, "\nSigIgn:"), NULL, 16) & BIT(signal - 1)) ||
	    signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT)
		return SIGNAL_IGNORED;
	return SIGNAL_ACTS;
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

bool task_was_denied_privileges(pid_t tid)
{
	struct proc_text status;
	char path[PATH_SIZE];
	struct statvfs mount;
	bool has_capabilities;
	struct stat st;

	task_path(path, tid, "exe");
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

bool task_socket_is_stream(pid_t tid, int fd)
{
	char name[32], path[PATH_SIZE], protocol[32] = "";

	snprintf(name, sizeof(name), "fd/%d", fd);
	task_path(path, tid, name);
	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	return !strncmp(protocol, "TCP", 3) || !strcmp(protocol, "UNIX-STREAM");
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
