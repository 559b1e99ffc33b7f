// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/tasks.h"

#include <stdio.h>

#include "util/soft/trace/task-status.h"

struct sampled_thread *tasks_find(const struct tasks *tasks, pid_t tid)
{
	const struct sampled_thread_entry *entry = hash_find(&tasks->threads, tid);

	return entry ? entry->thread : NULL;
}

struct sampled_thread *tasks_find_member(const struct tasks *tasks, pid_t pid)
{
	struct sampled_thread *leader = tasks_find(tasks, pid);

	if (leader)
		return leader;
	vec_for_each(entry, &tasks->threads) {
		if (entry->thread->pid == pid)
			return entry->thread;
	}
	return NULL;
}

static bool is_own_code(const struct code_map *map, u64 pc)
{
	const struct code_region *region = code_map_region(map, pc);

	return region && !region->is_ours;
}

bool tasks_are_in_own_code(const struct tasks *tasks, const struct tracee *host, u64 pc)
{
	const struct code_map *map = &host->process->map;
	u32_vec tids = { 0 };
	bool all = is_own_code(map, pc) && !proc_list_threads(map->pid, &tids, NULL);

	for (size_t i = 0; i < tids.nr && all; i++) {
		const struct sampled_thread *known = tasks_find(tasks, (pid_t)tids.v[i]);

		all = (pid_t)tids.v[i] == host->tid || (known && known->was_seen_in_own_code) ||
		      is_own_code(map, task_sleep((pid_t)tids.v[i]).pc);
	}
	vec_free(&tids);
	return all;
}

static void free_if_unused(struct tasks *tasks, struct sampled_thread *thread)
{
	struct sampled_process *process = sampled_process_of(thread);

	if (!thread->has_ended || thread->nr_visits)
		return;
	free(thread);
	if (--process->nr_threads)
		return;
	anchoring_free(&process->anchoring);
	process_free(&process->process);
	free(process);
}

static void forget(struct tasks *tasks, struct sampled_thread *thread)
{
	struct code_map *map = &thread->tracee.process->map;

	hash_remove(&tasks->threads, hash_find(&tasks->threads, thread->tracee.tid));
	if (map->reader == thread->tracee.tid && sampled_process_of(thread)->nr_threads > 1) {
		const struct sampled_thread *other = tasks_find_member(tasks, thread->pid);

		map->reader = other ? other->tracee.tid : map->reader;
	}
	thread->has_ended = true;
	free_if_unused(tasks, thread);
}

static struct sampled_process *new_process(struct tasks *tasks, struct sink_origin origin)
{
	struct sampled_process *process = xcalloc(1, sizeof(*process));

	process_init(&process->process, (pid_t)origin.pid, &tasks->run->evidence->objects,
		     &tasks->kind);
	process->process.map.reader = (pid_t)origin.tid;
	process->number = ++tasks->nr_processes;
	return process;
}

/* To its process, which is a new one if it has no other thread. */
static struct sampled_thread *add(struct tasks *tasks, struct sink_origin origin)
{
	struct sampled_thread *thread = tasks_find(tasks, (pid_t)origin.tid), *sibling;
	struct sampled_process *process;

	if (thread)
		forget(tasks, thread);
	sibling = tasks_find_member(tasks, (pid_t)origin.pid);
	process = sibling ? sampled_process_of(sibling) : new_process(tasks, origin);
	process->nr_threads++;
	thread = xcalloc(1, sizeof(*thread));
	thread->pid = (pid_t)origin.pid;
	thread->tracee = (struct tracee){ .tid = (pid_t)origin.tid, .process = &process->process };
	hash_get(&tasks->threads, thread->tracee.tid)->thread = thread;
	return thread;
}

struct sampled_thread *tasks_add(struct tasks *tasks, struct sink_origin origin)
{
	struct sampled_thread *thread = add(tasks, origin);
	struct code_map *map = &thread->tracee.process->map;

	soft_run_announce_name(tasks->run, origin, thread->comm, false);
	if (!map->regions.nr)
		code_map_refresh(map);
	soft_run_announce_code(tasks->run, map, origin.time);
	return thread;
}

struct sampled_thread *tasks_start(struct tasks *tasks, struct sink_origin origin,
				   struct sampled_thread *parent)
{
	struct sampled_thread *thread = add(tasks, origin);

	memcpy(thread->comm, parent->comm, sizeof(thread->comm));
	if (thread->pid != parent->pid) {
		parent->has_forked = true;
		code_map_inherit(&thread->tracee.process->map, &parent->tracee.process->map);
	}
	if (tasks->run->sink)
		sink_fork(tasks->run->sink, origin, parent->pid, parent->tracee.tid);
	return thread;
}

static void name(struct tasks *tasks, struct sampled_thread *thread, u64 time, const char *comm,
		 bool is_exec)
{
	snprintf(thread->comm, sizeof(thread->comm), "%s", comm);
	if (tasks->run->sink)
		sink_comm(tasks->run->sink,
			  (struct sink_origin){ thread->pid, thread->tracee.tid, time }, comm,
			  is_exec);
}

struct sampled_thread *tasks_exec(struct tasks *tasks, struct sink_origin origin, const char *comm)
{
	struct sampled_thread *thread;

	while ((thread = tasks_find_member(tasks, (pid_t)origin.pid))) {
		thread->tracee.process->map.ended = true;
		forget(tasks, thread);
	}
	thread = add(tasks, origin);
	name(tasks, thread, origin.time, comm, true);
	return thread;
}

void tasks_rename(struct tasks *tasks, struct sampled_thread *thread, u64 time, const char *comm)
{
	name(tasks, thread, time, comm, false);
}

void tasks_end(struct tasks *tasks, struct sampled_thread *thread, u64 time)
{
	if (tasks->run->sink)
		sink_exit(tasks->run->sink,
			  (struct sink_origin){ thread->pid, thread->tracee.tid, time },
			  thread->pid, thread->pid);
	forget(tasks, thread);
}

void tasks_pin(struct sampled_thread *thread)
{
	thread->nr_visits++;
}

void tasks_unpin(struct tasks *tasks, struct sampled_thread *thread)
{
	thread->nr_visits--;
	free_if_unused(tasks, thread);
}

void tasks_free(struct tasks *tasks)
{
	while (tasks->threads.nr)
		forget(tasks, vec_last(&tasks->threads)->thread);
	hash_free(&tasks->threads);
}
