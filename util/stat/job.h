/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One `stat` in progress, and a single run of its command. */
#ifndef BRPERF_STAT_JOB_H
#define BRPERF_STAT_JOB_H

#include "util/soft/totals.h"
#include "util/stat/selection.h"
#include "util/stat/usage.h"

struct stat_job {
	const struct stat_request *request;
	struct selection selection;
	struct signals signals;
	struct record_result *result;
	struct notes *notes;

	/* Of the run in progress, or the last. */
	struct workload command;
	struct usage usage;
	u64 started_ns, collected_ns, nr_intervals;
	bool was_dismissed; /* we have sent the command SIGTERM */
	struct soft_time time; /* RUN_TIMED */
	struct soft_totals totals; /* RUN_TRANSLATED */
};

enum run_manner { RUN_NATIVE, RUN_TIMED, RUN_TRANSLATED };

/*
 * @stdio is as for workload_prepare(). The kernel counts only if there are @counts, which then get
 * an entry for each selected event.
 */
int job_run(struct stat_job *job, enum run_manner manner, const int stdio[3], struct counts *counts,
	    struct error *err);
/* Of @option, such as --pre. @script may be NULL. */
int job_run_script(struct stat_job *job, const char *option, const char *script, struct error *err);

#endif
