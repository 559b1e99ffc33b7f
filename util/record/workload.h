/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_RECORD_WORKLOAD_H
#define BRPERF_RECORD_WORKLOAD_H

#include "util/record/signals.h"

/* A command, forked but held before its exec. Waiting for it is the engine's job. */
struct workload {
	pid_t pid;
	const char *name;
	int channel; /* carries the release one way and a failed exec's errno the other */
	bool released;
};

/*
 * @stdio is NULL, or the three descriptors that become its 0, 1 and 2, with -1 for "leave it".
 * A held command whose recorder dies exits without running.
 */
int workload_prepare(struct workload *workload, char **argv, const int stdio[3],
		     const struct signals *signals, struct error *err);
/* Lets it exec, and does not wait. */
void workload_release(struct workload *workload);
/*
 * Waits until the released command has passed its exec or died, so a tracer calls it only after the
 * exec event or the exit. If the exec failed, gives -1 and sets @exit_status to 126 or 127, with
 * which the child exits too.
 */
int workload_check_exec(struct workload *workload, int *exit_status, struct error *err);
/* Ends and reaps a command that was never released; otherwise only closes the descriptors. */
void workload_close(struct workload *workload);

#endif
