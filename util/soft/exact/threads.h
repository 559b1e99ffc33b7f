/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads and address spaces of the run that --exact counts. */
#ifndef BRPERF_SOFT_EXACT_THREADS_H
#define BRPERF_SOFT_EXACT_THREADS_H

#include "util/soft/exact/block-counters.h"
#include "util/soft/exact/pair-counts.h"
#include "util/soft/jit/tracee.h"
#include "util/soft/output/run.h"

/* What has been counted in a workspace, and is not in the evidence yet. */
struct workspace_counts {
	struct pair_counts pairs;
	struct block_counters blocks;
	u32 full_logs;
};

/* A vfork child shares its parent's. */
struct counted_process {
	struct process process;
	VEC(struct workspace_counts) counts; /* by the workspace's number */
	u32 nr_threads;
	u64_vec entries; /* of the function, as of @entries_version of the spans */
	u32 entries_version;
};

/* Where a signal broke off a range, which goes on if the handler returns. */
struct broken_range {
	u64 pc, start, function_sp;
};

struct counted_thread {
	struct tracee tracee;
	pid_t pid;
	char comm[PROC_COMM_SIZE];

	bool is_newborn, has_new_program, is_job_stopped;
	bool is_interrupted; /* and has not stopped yet */
	bool is_parked; /* left in its stop, until other threads leave stale code, or the detach */
	bool is_left_asleep; /* it needs no stop to be let go */
	bool is_in_syscall, is_entering_handler, steps_itself;
	s64 call;

	bool is_bursting; /* its slot holds a log that is not read yet */
	struct burst_plan plan;
	u64 range_start;
	bool is_enabled; /* by the control, when its burst began */
	u64 function_sp; /* at the entry of --function; 0 while it is outside */
	u32 log_read; /* entries */
	u64 log_read_at;
	u64 must_log; /* taken branches, before it tries counting code again */
	bool owes_window; /* to a trigger */
	enum skip strayed_for;
	u64 strayed_at; /* where it went back to native code that is no system call; or 0 */
	VEC(struct broken_range) broken;
};

struct counted_thread_entry {
	pid_t key;
	struct counted_thread *thread;
};

struct counting {
	struct soft_run *run;
	HASH(struct counted_thread_entry) threads;
	bool command_ran, is_leaving;
	pid_t shuns_tracer; /* a thread that we hold before such a call, until we have left; or 0 */
	unsigned int nr_cpus, nr_bursting;
	u64 unsampled, window_every; /* in taken branches */
	u64 stopped_at; /* when we learnt of the last stop */
	u64 absent_until; /* we have let a thread wait in vain, so the machine is crowded */
};

static inline struct counted_process *counted_process_of(const struct counted_thread *thread)
{
	return container_of(thread->tracee.process, struct counted_process, process);
}

struct counted_thread *counted_thread_find(const struct counting *counting, pid_t tid);
struct counted_thread *counted_thread_add_command(struct counting *counting);
/* A new one that we have inherited. NULL if it is not ours. */
struct counted_thread *counted_thread_adopt(struct counting *counting, pid_t tid);
/* It has the id of its process from now on, which no other thread may still have. */
void counted_thread_exec(struct counting *counting, struct counted_thread *thread);
/* Its burst must have been read. */
void counted_thread_remove(struct counting *counting, struct counted_thread *thread, bool exited);

void counted_thread_note_name(struct counting *counting, struct counted_thread *thread,
			      bool is_exec);
void counted_thread_interrupt(struct counted_thread *thread);
void counted_thread_resume(struct counting *counting, struct counted_thread *thread, int signal);

/* Of the workspace that it has taken. */
struct workspace_counts *counted_thread_counts(const struct counted_thread *thread);
/* Moves them into the evidence, before the translations that they refer to are dropped. */
void workspace_counts_settle(struct workspace_counts *counts, const struct workspace *workspace,
			     struct evidence *evidence);

#endif
