/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads and processes of a sampled run. */
#ifndef BRPERF_SOFT_SAMPLE_TASKS_H
#define BRPERF_SOFT_SAMPLE_TASKS_H

#include "util/soft/anchor/anchoring.h"
#include "util/soft/jit/tracee.h"
#include "util/soft/output/run.h"
#include "util/soft/sample/burst-plan.h"

/* One program in one process: an exec brings another. */
struct sampled_process {
	struct process process;
	u32 nr_threads; /* with those that have ended but are still being visited */
	struct anchoring anchoring;
	u64 anchors_read_at;
	struct burst_limit burst_limit;
	u32 nr_visits;
	u32 number; /* from 1; no other has it */
	u64 visited_at; /* when the last began */
	u64 program_id; /* only where procfs must tell of an exec */
	double user_ns;
	bool is_threaded; /* or has been */
	bool was_visited, checks_leaks;
	bool is_left; /* with no more of ours to take out */
};

struct sampled_thread {
	struct tracee tracee;
	pid_t pid;
	char comm[PROC_COMM_SIZE];
	u32 cpu; /* of its last sample of time */
	bool has_ended, has_forked;
	bool has_run; /* since the last look */
	bool was_seen_in_own_code;
	u32 nr_visits; /* as host or escort */
	u64 interrupted_at; /* when the timer last found it in a burst */
	double waited_ns; /* its time since it was last due */
	double unclaimed_ns; /* its time that no burst stands for yet */
	u64 cpu_ns, cpu_ns_at_stop; /* by procfs, where there are no timers */
};

struct sampled_thread_entry {
	pid_t key;
	struct sampled_thread *thread;
};

struct tasks {
	struct soft_run *run;
	struct workspace_kind kind;
	HASH(struct sampled_thread_entry) threads;
	u32 nr_processes; /* so far */
};

static inline struct sampled_thread *sampled_thread_of(struct tracee *tracee)
{
	return container_of(tracee, struct sampled_thread, tracee);
}

static inline struct sampled_process *sampled_process_of(const struct sampled_thread *thread)
{
	return container_of(thread->tracee.process, struct sampled_process, process);
}

struct sampled_thread *tasks_find(const struct tasks *tasks, pid_t tid);
/* Any thread of the process, or NULL. */
struct sampled_thread *tasks_find_member(const struct tasks *tasks, pid_t pid);

/* Whether no thread of the process of @host, which has stopped at @pc, can be in code of ours. */
bool tasks_are_in_own_code(const struct tasks *tasks, const struct tracee *host, u64 pc);

/* Each of these also writes what the recording needs to know. */

/* A thread that was there before we knew of it. */
struct sampled_thread *tasks_add(struct tasks *tasks, struct sink_origin origin);
struct sampled_thread *tasks_start(struct tasks *tasks, struct sink_origin origin,
				   struct sampled_thread *parent);
struct sampled_thread *tasks_exec(struct tasks *tasks, struct sink_origin origin, const char *comm);
void tasks_rename(struct tasks *tasks, struct sampled_thread *thread, u64 time, const char *comm);
void tasks_end(struct tasks *tasks, struct sampled_thread *thread, u64 time);

/* A visit keeps the thread, and its process, from being freed. */
void tasks_pin(struct sampled_thread *thread);
void tasks_unpin(struct tasks *tasks, struct sampled_thread *thread);
void tasks_free(struct tasks *tasks);

#endif
