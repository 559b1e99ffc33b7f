/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run of the program under either strategy, and where its results go. */
#ifndef BRPERF_SOFT_OUTPUT_RUN_H
#define BRPERF_SOFT_OUTPUT_RUN_H

#include "util/record/workload.h"
#include "util/soft/decode/predictor.h"
#include "util/soft/estimate/bursts.h"
#include "util/soft/jit/process.h"
#include "util/soft/output/stacks.h"
#include "util/soft/trace/core-clock.h"
#include "util/soft/trace/function-finder.h"

struct soft_run {
	const struct record_request *request;
	struct notes *notes;
	struct signals *signals;
	struct evidence *evidence;
	struct sink *sink; /* NULL if the run leaves no records */
	struct stacks *stacks;
	struct bursts *bursts; /* only where they are sampled */
	struct workload *command; /* NULL if there is none */
	struct function_finder *function; /* NULL without --function */
	bool announces; /* the engine, once nothing can fail before the command runs */

	struct control *control, always; /* the request's, or else @always */
	struct core_clock clock;
	struct random random;
	struct path path;
	struct predictor *predictor;
	u64 flushed_at, round_ended_at;

	double unended[NR_SOFT_COUNTERS]; /* counted without a sink: what no taken branch ended */
	bool command_is_32_bit, was_enabled;
	u64 wall_ns, user_ns, kernel_ns; /* of a sampled run, while its events were enabled */
	u64 skips[NR_SKIPS];
};

/* Of the parts that the caller does not fill in. */
void soft_run_begin(struct soft_run *run);
void soft_run_end(struct soft_run *run);

static inline bool soft_run_is_command(const struct soft_run *run, pid_t tid)
{
	return run->command && run->command->pid == tid;
}

/* Sleeps for at most @ns, until a signal or the control has news. Tells whether a signal has. */
bool soft_run_await(const struct soft_run *run, u64 ns);

/* Writes the mappings that the recording lacks, as of @time. */
void soft_run_announce_code(struct soft_run *run, struct code_map *map, u64 time);
/* Writes the thread's name, if it is no longer @comm or if it is that of a new program. */
void soft_run_announce_name(struct soft_run *run, struct sink_origin origin,
			    char comm[PROC_COMM_SIZE], bool is_exec);
/* Now and then hands the records to the kernel, so that they outlive a killed recorder. */
void soft_run_flush(struct soft_run *run);

/* What a log of @workspace is read with. Keeps the new code that has no file. */
struct path_source soft_run_path_source(struct soft_run *run, struct process *process,
					struct workspace *workspace);

#endif
