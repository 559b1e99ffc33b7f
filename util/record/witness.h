/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A second process in the recorder's process group, which sees what the recorder cannot. */
#ifndef BRPERF_RECORD_WITNESS_H
#define BRPERF_RECORD_WITNESS_H

#include <signal.h>
#include <sys/types.h>

#include "util/base/types.h"

/*
 * A signal does not say whether it was sent to a process or to its group, but only in the second
 * case does the witness get it too. And a stopped recorder cannot notice that the command has been
 * continued. Zeroed is none: it has seen nothing. It ends with the recorder.
 */
struct witness {
	pid_t pid;
	int channel;
};

/* It inherits the caller's blocked signals, which are the ones that it reports. Sets errno. */
int witness_start(struct witness *witness, pid_t command);
/*
 * Adds to @seen what the group was sent since the last call. The caller has been sent each of these
 * by the time that this returns.
 */
void witness_ask(const struct witness *witness, sigset_t *seen);
/* Until the next question, it sends the caller SIGCONT whenever the command is not stopped. */
void witness_watch(const struct witness *witness);
void witness_end(struct witness *witness);

#endif
