/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that is recorded: its start, its stops and its end. */
#ifndef BRPERF_RECORD_WORKLOAD_H
#define BRPERF_RECORD_WORKLOAD_H

#include "util/record/effort.h"
#include "util/record/signals.h"

/* It is forked at once, but held before its exec. */
struct workload {
	pid_t pid;
	const char *name;
	int channel; /* carries the release one way and a failed exec's errno the other */
	struct effort *effort; /* NULL unless somebody asks for it */
	bool released, ended;
	int wait_status; /* once it has ended */
};

/*
 * @stdio is NULL, or the three descriptors that become its 0, 1 and 2, with -1 for "leave it".
 * A held command whose recorder dies exits without running.
 */
int workload_prepare(struct workload *workload, char **argv, const int stdio[3],
		     struct signals *signals, struct error *err);
/* Lets it exec, and does not wait. */
void workload_release(struct workload *workload);
/*
 * Waits until the released command has passed its exec or died, so a tracer calls it only after the
 * exec event or the exit. If the exec failed, gives -1 and sets @exit_status to 126 or 127, with
 * which the child exits too.
 */
int workload_check_exec(struct workload *workload, int *exit_status, struct error *err);
/*
 * Passes signals on, reaps the command if it has ended, and tells whether it still runs. It never
 * blocks, but the whole recorder stops for as long as the command is stopped. It would steal the
 * ptrace stops of the command's first thread, so no thread of ours may be tracing that.
 */
bool workload_poll(struct workload *workload, struct signals *signals);
/* Whether workload_poll() would find it stopped. The same holds for its first thread. */
bool workload_has_stopped(const struct workload *workload);
/* The same, until the command has ended. */
void workload_await(struct workload *workload, struct signals *signals);
/*
 * For a tracer, which does its own waiting and calls signals_read(): the command has stopped by
 * @signo and been left so with PTRACE_LISTEN, or it has died and is being reaped.
 */
void workload_stop_with(struct workload *workload, struct signals *signals, int signo);
void workload_before_reaping(struct workload *workload);
void workload_reaped(struct workload *workload, struct signals *signals, int wait_status);
/* Ends and reaps a command that was never released; otherwise only closes the descriptors. */
void workload_close(struct workload *workload);

#endif
