// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/signals.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/record/proc.h"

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
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t set;

	*signals = (struct signals){ 0 };
	sigfillset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&set, faults[i]);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_errno(err, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &set, &signals->user_mask);
	/* With SIGCHLD ignored there would be no status to wait for. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &signals->user_sigchld);
	raise_file_limit(signals);
	return 0;
}

static bool asks_to_finish(int signo)
{
	/* A blocked signal is queued even if it is ignored, which must not defeat nohup. */
	return signo == SIGINT || signo == SIGTERM || signo == SIGQUIT ||
	       (signo == SIGHUP && !is_ignored(SIGHUP));
}

static bool asks_to_suspend(int signo)
{
	return signo == SIGTSTP || signo == SIGTTIN || signo == SIGTTOU;
}

/* Our children, writes and limits cause these. */
static bool is_our_own(const struct signalfd_siginfo *info)
{
	if (info->ssi_code > 0)
		return info->ssi_signo == SIGCHLD || info->ssi_signo == SIGXCPU;
	return (pid_t)info->ssi_pid == getpid();
}

static void take_note(struct signals *signals, int signo, pid_t command)
{
	if (asks_to_finish(signo))
		signals->stop = signo;
	if (command || is_ignored(signo))
		return;
	if (asks_to_finish(signo) && signals->command_ended)
		signals->fatal = signo;
	if (asks_to_suspend(signo))
		signals->suspend = signo;
}

static void pass_on(const struct signals *signals, const struct signalfd_siginfo *info,
		    bool to_group, pid_t command)
{
	pid_t sender = (pid_t)info->ssi_pid, group = getpgid(command);
	int signo = (int)info->ssi_signo;

	if (sender == command || (signo == SIGCONT && sender == signals->witness.pid) ||
	    (to_group && group == getpgrp()))
		return;
	if (info->ssi_code == SI_QUEUE) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		sigqueue(command, signo, (union sigval){ .sival_ptr = (void *)info->ssi_ptr });
		return;
	}
	/* The group that a command has made for itself would have been the job, but for us. */
	kill(to_group && group == command ? -group : command, signo);
}

bool signals_read(struct signals *signals, pid_t command)
{
	struct signalfd_siginfo info;
	sigset_t to_group;

	sigemptyset(&to_group);
	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		if (is_our_own(&info))
			continue;
		take_note(signals, (int)info.ssi_signo, command);
		if (!command)
			continue;
		witness_ask(&signals->witness, &to_group);
		pass_on(signals, &info, sigismember(&to_group, (int)info.ssi_signo), command);
	}
	return signals->stop;
}

/* Lets a pending @signo have its default effect. */
static void undergo(int signo)
{
	struct sigaction action;
	sigset_t set, mask;

	sigemptyset(&set);
	sigaddset(&set, signo);
	sigaction(signo, &(struct sigaction){ .sa_handler = SIG_DFL }, &action);
	pthread_sigmask(SIG_UNBLOCK, &set, &mask);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	sigaction(signo, &action, NULL);
}

void signals_suspend(struct signals *signals, int signo, pid_t command)
{
	sigset_t seen;

	signals_read(signals, command);
	signals->suspend = 0;
	if (command && !proc_is_stopped(command))
		return;
	witness_watch(&signals->witness);
	raise(signo);
	if (signo != SIGSTOP)
		undergo(signo);
	/* Asking ends the watch, and SIGCONT makes us ask, unless the kernel refused the stop. */
	sigpending(&seen);
	if (!sigismember(&seen, SIGCONT))
		witness_ask(&signals->witness, &seen);
	signals_read(signals, command);
}

void signals_restore(const struct signals *signals)
{
	setrlimit(RLIMIT_NOFILE, &signals->user_files);
	sigaction(SIGCHLD, &signals->user_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &signals->user_mask, NULL);
}

int signals_close(struct signals *signals)
{
	witness_end(&signals->witness);
	signals_read(signals, 0);
	close(signals->fd);
	signals_restore(signals);
	return signals->fatal;
}

void signals_die_by(int signo)
{
	prctl(PR_SET_DUMPABLE, 0);
	signal(signo, SIG_DFL);
	raise(signo);
	undergo(signo);
}
