// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

static bool is_ignored(int signo)
{
	struct sigaction action;

	return !sigaction(signo, NULL, &action) && action.sa_handler == SIG_IGN;
}

static void raise_file_limit(struct signals *signals)
{
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &signals->user_files);
	files = (struct rlimit){ signals->user_files.rlim_max, signals->user_files.rlim_max };
	setrlimit(RLIMIT_NOFILE, &files);
}

int signals_open(struct signals *signals, struct error *err)
{
	static const int wanted[] = { SIGINT, SIGTERM, SIGQUIT, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t set;

	*signals = (struct signals){ 0 };
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		sigaddset(&set, wanted[i]);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&set, SIGHUP);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_errno(err, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &set, &signals->user_mask);
	/* With SIGCHLD ignored there would be no status to wait for. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &signals->user_sigchld);
	raise_file_limit(signals);
	return 0;
}

static bool terminal_told_it(const struct signalfd_siginfo *info, pid_t command)
{
	return info->ssi_code == SI_KERNEL && info->ssi_signo != SIGHUP &&
	       getpgid(command) == getpgrp();
}

bool signals_read(struct signals *signals, pid_t command)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		int signo = (int)info.ssi_signo;

		if (signo == SIGCHLD || signo == SIGPIPE || signo == SIGXFSZ)
			continue;
		signals->stop = signo;
		signals->nr_stops++;
		/* One that signalled its own process group has had it too. */
		if (command > 0 && !terminal_told_it(&info, command) &&
		    (pid_t)info.ssi_pid != command)
			kill(command, signo);
	}
	return signals->stop;
}

void signals_restore(const struct signals *signals)
{
	setrlimit(RLIMIT_NOFILE, &signals->user_files);
	sigaction(SIGCHLD, &signals->user_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &signals->user_mask, NULL);
}

void signals_close(struct signals *signals)
{
	signals_read(signals, 0);
	close(signals->fd);
	signals_restore(signals);
}
