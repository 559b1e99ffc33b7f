// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/witness.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/alloc.h"
#include "util/record/proc.h"

#define FIRST_LOOK_MS 1
#define LONGEST_LOOK_MS 100
#define PATIENCE_MS 50

enum order { ORDER_REPORT, ORDER_WATCH };

struct post {
	int channel;
	pid_t recorder, command;
};

static void report(const struct post *post)
{
	sigset_t all, seen;
	siginfo_t info;

	sigfillset(&all);
	sigemptyset(&seen);
	while (TEMP_FAILURE_RETRY(sigtimedwait(&all, &info, &(struct timespec){ 0 })) > 0)
		if (info.si_pid != post->recorder)
			sigaddset(&seen, info.si_signo);
	send(post->channel, &seen, sizeof(seen), MSG_NOSIGNAL);
}

static void *serve(void *context)
{
	const struct post *post = context;
	struct pollfd channel = { .fd = post->channel, .events = POLLIN };
	int wait_ms = -1;
	u8 order;

	for (;;) {
		if (!TEMP_FAILURE_RETRY(poll(&channel, 1, wait_ms))) {
			if (!proc_is_stopped(post->command))
				kill(post->recorder, SIGCONT);
			wait_ms = MIN(wait_ms + wait_ms / 4 + 1, LONGEST_LOOK_MS);
			continue;
		}
		if (read(post->channel, &order, 1) != 1)
			_exit(0);
		wait_ms = order == ORDER_WATCH ? FIRST_LOOK_MS : -1;
		if (order == ORDER_REPORT)
			report(post);
	}
}

/*
 * A signal that is meant for brperf by name must not reach the witness. So it takes another name,
 * and its first thread exits, which leaves pkill -f and pidof no command line or executable.
 */
static _Noreturn void become_witness(int channel, pid_t recorder, pid_t command)
{
	struct post *post = xmalloc(sizeof(*post));
	pthread_t thread;

	*post = (struct post){ dup2(channel, 0), recorder, command };
	closefrom(1);
	prctl(PR_SET_NAME, "signal-witness");
	if (!pthread_create(&thread, NULL, serve, post))
		syscall(SYS_exit, 0);
	serve(post);
	_exit(0);
}

int witness_start(struct witness *witness, pid_t command)
{
	pid_t recorder = getpid(), pid;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	pid = fork();
	if (!pid)
		become_witness(ends[1], recorder, command);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return -1;
	}
	*witness = (struct witness){ pid, ends[0] };
	return 0;
}

static bool give_order(const struct witness *witness, u8 order)
{
	return witness->pid && send(witness->channel, &order, 1, MSG_NOSIGNAL) == 1;
}

void witness_ask(const struct witness *witness, sigset_t *seen)
{
	struct pollfd answer = { .fd = witness->channel, .events = POLLIN };
	sigset_t more;

	if (!give_order(witness, ORDER_REPORT))
		return;
	/* SIGSTOP to the group has stopped it too, and SIGCONT may have come to us alone. */
	while (!TEMP_FAILURE_RETRY(poll(&answer, 1, PATIENCE_MS)))
		if (proc_is_stopped(witness->pid))
			kill(witness->pid, SIGCONT);
	if (read(witness->channel, &more, sizeof(more)) == sizeof(more))
		sigorset(seen, seen, &more);
	/* This changes nothing, but waits for a signal that is on its way through the group. */
	setpgid(witness->pid, getpgrp());
}

void witness_watch(const struct witness *witness)
{
	give_order(witness, ORDER_WATCH);
}

void witness_end(struct witness *witness)
{
	if (!witness->pid)
		return;
	/* A tracer's wait for any child may have reaped it, and then the id is no longer ours. */
	if (!waitpid(witness->pid, NULL, WNOHANG)) {
		kill(witness->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(witness->pid, NULL, 0));
	}
	close(witness->channel);
	*witness = (struct witness){ 0 };
}
