// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/record/workload.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define AWAIT_POLL_MS 25 /* under SA_NOCLDSTOP, no signal tells of a stop */

static int exec_status(int errnum)
{
	return errnum == ENOENT || errnum == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int replace_stdio(const int stdio[3])
{
	int copies[3];

	/* By way of copies, since one of the three may be the source of another. */
	for (int fd = 0; fd < 3; fd++) {
		copies[fd] = stdio[fd] < 0 ? -1 : fcntl(stdio[fd], F_DUPFD_CLOEXEC, 3);
		if (stdio[fd] >= 0 && copies[fd] < 0)
			return -1;
	}
	for (int fd = 0; fd < 3; fd++)
		if (copies[fd] >= 0 && dup2(copies[fd], fd) < 0)
			return -1;
	return 0;
}

static bool is_in_path(const char *name)
{
	char file[PATH_MAX];

	for (const char *dir = getenv("PATH") ?: "/bin:/usr/bin";; dir++) {
		int len = (int)strcspn(dir, ":");

		snprintf(file, sizeof(file), "%.*s%s%s", len, dir, len ? "/" : "", name);
		if (!access(file, F_OK))
			return true;
		dir += len;
		if (!*dir)
			return false;
	}
}

static _Noreturn void run_child(int channel, char **argv, const int stdio[3],
				const struct signals *signals)
{
	int errnum;
	char go;

	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
		_exit(EXIT_CANNOT_RUN);
	if (!stdio || !replace_stdio(stdio)) {
		signals_restore(signals);
		execvp(argv[0], argv);
	}
	errnum = errno;
	/* execvp() also says this of a missing command, if some folder in PATH is closed to us. */
	if (errnum == EACCES && !strchr(argv[0], '/') && !is_in_path(argv[0]))
		errnum = ENOENT;
	send(channel, &errnum, sizeof(errnum), MSG_NOSIGNAL);
	_exit(exec_status(errnum));
}

int workload_prepare(struct workload *workload, char **argv, const int stdio[3],
		     struct signals *signals, struct error *err)
{
	int ends[2];

	*workload = (struct workload){ .name = argv[0], .channel = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot start '%s'", argv[0]);
	workload->pid = fork();
	if (!workload->pid) {
		close(ends[0]);
		run_child(ends[1], argv, stdio, signals);
	}
	if (workload->pid < 0) {
		error_format_errno(err, "cannot start '%s'", argv[0]);
		workload->pid = 0;
		close(ends[0]);
		close(ends[1]);
		return -1;
	}
	close(ends[1]);
	workload->channel = ends[0];
	signals->command_ended = false;
	/* After the command, so that it has seen no signal that the command has missed. */
	witness_end(&signals->witness);
	if (witness_start(&signals->witness, workload->pid) < 0) {
		error_format_errno(err, "cannot start '%s'", argv[0]);
		workload_close(workload);
		return -1;
	}
	return 0;
}

void workload_release(struct workload *workload)
{
	workload->released = true;
	send(workload->channel, "", 1, MSG_NOSIGNAL);
}

int workload_check_exec(struct workload *workload, int *exit_status, struct error *err)
{
	int errnum;

	if (TEMP_FAILURE_RETRY(read(workload->channel, &errnum, sizeof(errnum))) != sizeof(errnum))
		return 0;
	*exit_status = exec_status(errnum);
	if (errnum == ENOENT && !strchr(workload->name, '/'))
		return error_set(err, "cannot run '%s': no such command in PATH", workload->name);
	errno = errnum;
	return error_errno(err, "cannot run '%s'", workload->name);
}

void workload_stop_with(struct workload *workload, struct signals *signals, int signo)
{
	signals_suspend(signals, signo, workload->pid);
}

void workload_reaped(struct workload *workload, struct signals *signals, int wait_status)
{
	/* What has come by now, the command has had its chance to handle. */
	signals_read(signals, 0);
	workload->ended = true;
	workload->wait_status = wait_status;
	signals->command_ended = true;
	if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == signals->stop)
		signals->fatal = signals->stop;
}

void workload_before_reaping(struct workload *workload)
{
	if (workload->effort)
		effort_read_io(workload->effort);
}

static bool has_news(const struct workload *workload, int options, siginfo_t *info)
{
	info->si_pid = 0;
	return !workload->ended && !waitid(P_PID, workload->pid, info, WNOHANG | options) &&
	       info->si_pid;
}

bool workload_has_stopped(const struct workload *workload)
{
	siginfo_t info;

	return has_news(workload, WSTOPPED | WNOWAIT, &info);
}

bool workload_poll(struct workload *workload, struct signals *signals)
{
	siginfo_t info;
	int status;

	signals_read(signals, workload->ended ? 0 : workload->pid);
	while (has_news(workload, WSTOPPED, &info))
		workload_stop_with(workload, signals, info.si_status);
	if (has_news(workload, WEXITED | WNOWAIT, &info)) {
		workload_before_reaping(workload);
		if (waitpid(workload->pid, &status, WNOHANG) > 0)
			workload_reaped(workload, signals, status);
	}
	return !workload->ended;
}

void workload_await(struct workload *workload, struct signals *signals)
{
	struct pollfd signal = { .fd = signals->fd, .events = POLLIN };

	while (workload_poll(workload, signals))
		poll(&signal, 1, AWAIT_POLL_MS);
}

void workload_close(struct workload *workload)
{
	if (workload->pid <= 0 || workload->channel < 0)
		return;
	close(workload->channel);
	workload->channel = -1;
	if (workload->released)
		return;
	kill(workload->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(workload->pid, NULL, __WALL));
}
