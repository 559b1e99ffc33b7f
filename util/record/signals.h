/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_RECORD_SIGNALS_H
#define BRPERF_RECORD_SIGNALS_H

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "util/base/error.h"

/*
 * The recorder's signals. SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGCHLD are blocked and arrive
 * through @fd; SIGPIPE and SIGXFSZ become write errors. Open it before starting any thread. It also
 * lifts the limit on open files. A workload gets all of these back as the user had them.
 */
struct signals {
	int fd; /* poll it for POLLIN, then call signals_read() */
	int stop; /* the last signal that asked us to finish, or 0 */
	unsigned int nr_stops;
	sigset_t user_mask;
	struct sigaction user_sigchld;
	struct rlimit user_files;
};

int signals_open(struct signals *signals, struct error *err);
/*
 * Takes what is pending, without blocking, and tells whether to finish. A stop signal is passed on
 * to @command (0 for none), unless the terminal has sent it one as well.
 */
bool signals_read(struct signals *signals, pid_t command);
/* Puts the user's settings back: for a child, before its exec. */
void signals_restore(const struct signals *signals);
void signals_close(struct signals *signals);

#endif
