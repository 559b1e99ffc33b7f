/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's signals, which are meant for the command if there is one. */
#ifndef BRPERF_RECORD_SIGNALS_H
#define BRPERF_RECORD_SIGNALS_H

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "util/base/error.h"
#include "util/record/witness.h"

/*
 * All but faults are blocked and arrive through @fd, so SIGPIPE and SIGXFSZ become write errors.
 * Open it before starting any thread. It also lifts the limit on open files. A workload gets all of
 * these back as the user had them.
 */
struct signals {
	int fd; /* poll it for POLLIN, then call workload_poll() or signals_read() */
	int stop; /* the last SIGINT, SIGTERM, SIGHUP or SIGQUIT, or 0 */
	int suspend; /* SIGTSTP or its like, if one came while there was no command */
	int fatal; /* a @stop that ended the command, or that came when it had ended */
	bool command_ended;
	struct witness witness;
	sigset_t user_mask;
	struct sigaction user_sigchld;
	struct rlimit user_files;
};

int signals_open(struct signals *signals, struct error *err);
/*
 * Takes what is pending, without blocking, and tells whether @stop is set. Passes on to @command
 * (0 for none) whatever it has not been sent as well.
 */
bool signals_read(struct signals *signals, pid_t command);
/*
 * Stops the recorder by @signo until it is continued, or until @command (0 for none) is no longer
 * stopped. Without a command, call it for @suspend at a moment when no thread is held up by us.
 */
void signals_suspend(struct signals *signals, int signo, pid_t command);
/* Puts the user's settings back: for a child, before its exec. */
void signals_restore(const struct signals *signals);
/* Gives @fatal. */
int signals_close(struct signals *signals);
/* Ends the recorder by @signo, without a core dump. Returns only in a namespace's first process. */
void signals_die_by(int signo);

#endif
