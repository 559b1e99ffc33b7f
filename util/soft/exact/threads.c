// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/threads.h"

#include <unistd.h>

#include "util/base/clock.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/syscalls.h"

/* For each of the stops of an injection, which follow each other at once. */
#define SPIN_NS (100 * NSEC_PER_USEC)

static const struct workspace_kind counting_workspaces = {
	.second = COUNTING,
	.largest_stream = 32 * MIB,
	.shortest_log = 1 << 14,
	.longest_log = 1 << 19,
};

/* Outside the function a thread runs timing code, and inside it logs. */
static const struct workspace_kind function_workspaces = {
	.second = TIMING,
	.largest_stream = 32 * MIB,
	.shortest_log = 1 << 14,
	.longest_log = 1 << 19,
};

static struct sink_origin now_in(const struct counted_thread *thread)
{
	return (struct sink_origin){ thread->pid, thread->tracee.tid, monotonic_ns() };
}

struct workspace_counts *counted_thread_counts(const struct counted_thread *thread)
{
	struct counted_process *process = counted_process_of(thread);

	vec_extend(&process->counts, process->process.workspaces.nr - process->counts.nr);
	return &process->counts.v[thread->tracee.workspace->number];
}

void workspace_counts_settle(struct workspace_counts *counts, const struct workspace *workspace,
			     struct evidence *evidence)
{
	pairs_settle(&counts->pairs, evidence);
	block_counters_settle(&counts->blocks, &workspace->cache, evidence);
	counts->full_logs = 0;
}

/* A new one, if @process is NULL. */
static void join(struct counting *counting, struct counted_thread *thread, pid_t tid,
		 struct counted_process *process)
{
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process_init(&process->process, thread->pid, &counting->run->evidence->objects,
			     counting->run->function ? &function_workspaces : &counting_workspaces);
	}
	process->nr_threads++;
	thread->tracee = (struct tracee){ .tid = tid,
					  .process = &process->process,
					  .spin_ns = counting->nr_cpus > 1 ? SPIN_NS : 0 };
	hash_get(&counting->threads, tid)->thread = thread;
}

static void part(struct counting *counting, struct counted_thread *thread)
{
	struct counted_process *process = counted_process_of(thread);

	hash_remove(&counting->threads, hash_find(&counting->threads, thread->tracee.tid));
	tracee_release_workspace(&thread->tracee);
	if (--process->nr_threads) {
		vec_for_each(entry, &counting->threads) {
			if (counted_process_of(entry->thread) == process)
				process->process.map.reader = entry->key;
		}
		return;
	}
	for (size_t i = 0; i < process->counts.nr; i++)
		workspace_counts_settle(&process->counts.v[i], process->process.workspaces.v[i],
					counting->run->evidence);
	vec_free(&process->counts);
	vec_free(&process->entries);
	process_free(&process->process);
	free(process);
}

struct counted_thread *counted_thread_find(const struct counting *counting, pid_t tid)
{
	const struct counted_thread_entry *entry = hash_find(&counting->threads, tid);

	return entry ? entry->thread : NULL;
}

static struct counted_thread *process_member(const struct counting *counting, pid_t pid)
{
	struct counted_thread *leader = counted_thread_find(counting, pid);

	if (leader)
		return leader;
	vec_for_each(entry, &counting->threads) {
		if (entry->thread->pid == pid)
			return entry->thread;
	}
	return NULL;
}

static struct counted_thread *add(struct counting *counting, pid_t pid, pid_t tid,
				  struct counted_process *process)
{
	struct counted_thread *thread = xcalloc(1, sizeof(*thread));

	thread->pid = pid;
	join(counting, thread, tid, process);
	return thread;
}

struct counted_thread *counted_thread_add_command(struct counting *counting)
{
	return add(counting, counting->run->command->pid, counting->run->command->pid, NULL);
}

/* A child goes on with the stack of the thread that has forked it. */
static u64 function_sp_at_fork(const struct counting *counting, pid_t parent)
{
	vec_for_each(entry, &counting->threads) {
		const struct counted_thread *thread = entry->thread;

		if (thread->pid == parent && thread->is_in_syscall && call_may_fork(thread->call))
			return thread->function_sp;
	}
	return 0;
}

struct counted_thread *counted_thread_adopt(struct counting *counting, pid_t tid)
{
	const struct counted_thread *parent;
	struct counted_thread *thread;
	struct task_family family;
	bool shares_memory;

	if (!task_family(tid, &family) || family.tracer != gettid())
		return NULL;
	parent = process_member(counting, family.process == tid ? family.parent : family.process);
	shares_memory = parent && (family.process != tid ||
				   process_is_mapped_in(parent->tracee.process, tid));
	thread = add(counting, family.process, tid,
		     shares_memory ? counted_process_of(parent) : NULL);
	thread->is_newborn = true;
	if (parent && family.process == tid)
		thread->function_sp = function_sp_at_fork(counting, parent->pid);
	if (parent && counting->run->sink) {
		memcpy(thread->comm, parent->comm, sizeof(thread->comm));
		sink_fork(counting->run->sink, now_in(thread), parent->pid, parent->tracee.tid);
	}
	return thread;
}

void counted_thread_note_name(struct counting *counting, struct counted_thread *thread,
			      bool is_exec)
{
	soft_run_announce_name(counting->run, now_in(thread), thread->comm, is_exec);
}

void counted_thread_exec(struct counting *counting, struct counted_thread *thread)
{
	part(counting, thread);
	join(counting, thread, thread->pid, NULL);
	thread->broken.nr = 0;
	thread->function_sp = 0;
	counted_thread_note_name(counting, thread, true);
	if (task_was_denied_privileges(thread->pid))
		notes_add(
			counting->run->notes,
			"a setuid or capability-bearing program (%s) ran without its privileges while it was counted, as it does under any unprivileged tracer; run brperf as root to keep them",
			thread->comm);
}

void counted_thread_remove(struct counting *counting, struct counted_thread *thread, bool exited)
{
	if (exited && counting->run->sink)
		sink_exit(counting->run->sink, now_in(thread), thread->pid, thread->pid);
	part(counting, thread);
	vec_free(&thread->broken);
	free(thread);
}

void counted_thread_interrupt(struct counted_thread *thread)
{
	if (!thread->is_interrupted && !thread->is_parked)
		thread->is_interrupted = tracer_interrupt(thread->tracee.tid);
}

void counted_thread_resume(struct counting *counting, struct counted_thread *thread, int signal)
{
	thread->is_parked = false;
	if (counting->is_leaving)
		counted_thread_interrupt(thread);
	tracer_resume(thread->tracee.tid, counting->is_leaving ? RESUME_FREELY : RESUME_TO_SYSCALL,
		      signal);
}
