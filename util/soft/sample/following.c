// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/following.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/base/clock.h"
#include "util/soft/trace/task-status.h"

#define WALK_EVERY_NS (5 * NSEC_PER_MSEC)
#define WALK_NS_PER_THREAD NSEC_PER_MSEC /* some 3% of a CPU */

static struct sink_origin origin_of(const struct task_event *event)
{
	return (struct sink_origin){ event->pid, event->tid, event->time };
}

static void on_mapping(struct sampler *sampler, struct code_map *map,
		       const struct task_event *event)
{
	if (event->time > map->refreshed_at)
		code_map_note_mapping(map, &event->mapping);
	else
		code_map_note_change(map, event->mapping.start,
				     event->mapping.end - event->mapping.start, false);
	soft_run_announce_code(sampler->run, map, event->time);
}

static void on_loss(struct sampler *sampler, u64 time)
{
	for (size_t i = sampler->tasks.threads.nr; i--;) {
		struct sampled_thread *thread = sampler->tasks.threads.v[i].thread;

		code_map_note_change(&thread->tracee.process->map, 0, UINT64_MAX, true);
		if (!task_state(thread->tracee.tid))
			tasks_end(&sampler->tasks, thread, time);
	}
}

/* The recorder gets too little CPU time for this rate, as among hundreds of busy threads. */
static void on_lost_samples(struct sampler *sampler, u64 nr)
{
	int timer = MAX(sampler->events.running, 0);
	double period_ns = (double)sampler->events.periods_ns[timer];

	sampler->explained_ns += (double)nr * period_ns;
	sampler->lost_ns += (double)nr *
			    (period_ns - MIN(sampler->budget.sample_ns, period_ns / 2));
	sampler->budget.quickest_timer = MIN(timer + 1, sampler->events.nr_timers - 1);
	if (sampler->run->sink)
		sink_lost(sampler->run->sink, PERF_RECORD_LOST_SAMPLES, nr);
}

static void on_event(struct sampler *sampler, const struct task_event *event)
{
	struct tasks *tasks = &sampler->tasks;
	struct sampled_thread *thread = tasks_find(tasks, event->tid), *parent;

	sampler->nr_changes += event->kind != TASK_SAMPLED;
	switch (event->kind) {
	case TASK_SAMPLED:
		sampler->explained_ns += (double)event->sample.period_ns;
		thread = thread ?: tasks_add(tasks, origin_of(event));
		thread->cpu = event->cpu;
		sampler_add_time(sampler, thread, event->time, event->sample.pc,
				 (double)event->sample.period_ns -
					 MIN(sampler->budget.sample_ns,
					     (double)event->sample.period_ns / 2),
				 event->sample.stack);
		break;
	case TASK_STARTED:
		parent = tasks_find(tasks, event->parent.tid);
		if (parent && !thread && !sampler->run->request->no_inherit)
			tasks_start(tasks, origin_of(event), parent);
		break;
	case TASK_ENDED:
		if (thread)
			tasks_end(tasks, thread, event->time);
		break;
	case TASK_RENAMED:
		if (thread)
			tasks_rename(tasks, thread, event->time, event->comm);
		break;
	case TASK_EXECUTED:
		tasks_exec(tasks, origin_of(event), event->comm);
		break;
	case TASK_MAPPED:
		if (thread)
			on_mapping(sampler, &thread->tracee.process->map, event);
		break;
	case TASK_SAMPLES_LOST:
		on_lost_samples(sampler, event->nr_lost);
		break;
	case TASK_EVENTS_LOST:
		on_loss(sampler, event->time);
		break;
	}
}

static void take_events(struct sampler *sampler)
{
	const struct task_event *event;

	task_events_pull(&sampler->events);
	while ((event = task_events_next(&sampler->events)))
		on_event(sampler, event);
}

static bool is_stranger(const struct sampler *sampler, u32 pid)
{
	vec_for_each(stranger, &sampler->strangers) {
		if (*stranger == pid)
			return true;
	}
	return false;
}

static void find_offspring(struct sampler *sampler, struct sampled_thread *parent, u64 now)
{
	u32_vec ids = { 0 };
	size_t nr_children;

	task_list_children(parent->tracee.tid, &ids);
	nr_children = ids.nr;
	if (parent == tasks_find_member(&sampler->tasks, parent->pid) &&
	    !sampler->run->request->tids.nr)
		proc_list_threads(parent->pid, &ids, NULL);
	for (size_t i = 0; i < ids.nr; i++) {
		struct sink_origin origin = { i < nr_children ? ids.v[i] : (u32)parent->pid,
					      ids.v[i], now };

		if (!tasks_find(&sampler->tasks, (pid_t)origin.tid) &&
		    !is_stranger(sampler, origin.tid) && task_lives((pid_t)origin.tid))
			tasks_start(&sampler->tasks, origin, parent);
	}
	vec_free(&ids);
}

/* False if the table has changed at its place. */
static bool look_at(struct sampler *sampler, struct sampled_thread *thread, u64 now)
{
	struct sampled_process *process = sampled_process_of(thread);
	struct sink_origin origin = { thread->pid, thread->tracee.tid, now };
	u64 program_id = task_program_id(thread->tracee.tid);
	char comm[PROC_COMM_SIZE];

	if (!task_lives(thread->tracee.tid)) {
		tasks_end(&sampler->tasks, thread, now);
		return false;
	}
	if (program_id && process->program_id && program_id != process->program_id) {
		origin.tid = origin.pid;
		proc_read_comm(thread->pid, comm);
		thread = tasks_exec(&sampler->tasks, origin, comm);
		thread->cpu_ns = thread->cpu_ns_at_stop = task_cpu_ns(thread->pid);
		return false;
	}
	process->program_id = program_id ?: process->program_id;
	soft_run_announce_name(sampler->run, origin, thread->comm, false);
	if (!sampler->run->request->no_inherit)
		find_offspring(sampler, thread, now);
	return true;
}

static void walk_procfs(struct sampler *sampler)
{
	u64 now = monotonic_ns();

	if (now - sampler->walked_at <
	    MAX(WALK_EVERY_NS, sampler->tasks.threads.nr * WALK_NS_PER_THREAD))
		return;
	sampler->walked_at = now;
	for (size_t i = 0; i < sampler->tasks.threads.nr;)
		i += look_at(sampler, sampler->tasks.threads.v[i].thread, now);
}

void following_catch_up(struct sampler *sampler)
{
	if (sampler->has_timers)
		take_events(sampler);
	else
		walk_procfs(sampler);
}

bool following_is_current(struct sampler *sampler, struct sampled_thread *thread)
{
	struct code_map *map = &thread->tracee.process->map;

	if (thread->has_ended)
		return false;
	if (!sampler->has_timers) {
		if (task_program_id(thread->tracee.tid) != sampled_process_of(thread)->program_id)
			return false;
		code_map_refresh(map);
		return true;
	}
	task_events_pull_changes(&sampler->events);
	task_events_for_each_queued(event, &sampler->events) {
		const struct proc_map *mapping = &event->mapping;

		if (event->kind == TASK_EVENTS_LOST ||
		    (event->kind == TASK_EXECUTED && event->pid == thread->pid))
			return false;
		if (event->kind == TASK_MAPPED && event->pid == thread->pid)
			code_map_note_change(map, mapping->start, mapping->end - mapping->start,
					     mapping->prot & PROT_EXEC);
	}
	return true;
}

u64 following_last_interrupt(struct sampler *sampler, const struct sampled_thread *thread, u64 time)
{
	u64 last = thread->interrupted_at;

	task_events_pull(&sampler->events);
	task_events_for_each_queued(event, &sampler->events) {
		if (event->kind == TASK_SAMPLED && event->tid == thread->tracee.tid &&
		    event->time < time)
			last = event->time;
	}
	return last;
}

u64 following_cpu_ns(struct sampler *sampler)
{
	u64 sum = sampler->cpu_ns;

	if (sampler->has_timers)
		return task_events_cpu_ns(&sampler->events);
	vec_for_each(entry, &sampler->tasks.threads) {
		struct sampled_thread *thread = entry->thread;
		u64 before = thread->cpu_ns, now = task_cpu_ns(entry->key);

		thread->cpu_ns = MAX(now, before);
		/* The kernel brings that up to date only at its ticks. */
		thread->has_run = thread->cpu_ns > before || task_state(entry->key) == 'R';
		sum += thread->cpu_ns - before;
	}
	return sum;
}

static int follow(struct sampler *sampler, pid_t tid, bool from_exec, struct error *err)
{
	struct task_following how = { !sampler->run->request->no_inherit, from_exec };

	if (!sampler->has_timers || !task_events_follow(&sampler->events, tid, how) ||
	    errno == ESRCH)
		return 0;
	if (sampler->tasks.threads.nr)
		return error_errno(err, "cannot open a timer for thread %d", tid);
	task_events_close(&sampler->events);
	sampler->has_timers = false;
	sampler->budget.sample_ns = 0;
	return 0;
}

/* Gives 1 if it is new to us. A thread that a followed one has started is known by its event. */
static int attach(struct sampler *sampler, pid_t tid, bool must_exist, struct error *err)
{
	size_t nr_strangers = sampler->strangers.nr;
	struct sampled_thread *thread;
	struct task_family family;

	if (sampler->has_timers)
		take_events(sampler);
	if (tasks_find(&sampler->tasks, tid))
		return 0;
	if (!task_family(tid, &family) || !task_lives(tid))
		return must_exist ? error_set(err, "there is no process or thread %d", tid) : 0;
	if (task_is_32_bit(tid))
		return error_set(err, "%d is a 32-bit program, which is beyond the software engine",
				 tid);
	if (!tasks_find_member(&sampler->tasks, family.process) && tracer_probe(tid, err) < 0)
		return must_exist || task_lives(tid) ? -1 : 0;
	if (follow(sampler, tid, false, err) < 0)
		return -1;
	thread = tasks_add(&sampler->tasks, (struct sink_origin){ family.process, tid,
								  sampler->run->clock.first_ns });
	thread->cpu_ns = thread->cpu_ns_at_stop = task_cpu_ns(tid);
	task_list_children(tid, &sampler->strangers);
	thread->has_forked = sampler->strangers.nr > nr_strangers;
	return 1;
}

static int attach_to_process(struct sampler *sampler, pid_t pid, struct error *err)
{
	u32_vec tids = { 0 };
	int fresh = 1;

	/* Until a listing brings no thread that began behind our back. */
	while (fresh > 0) {
		tids.nr = 0;
		fresh = proc_list_threads(pid, &tids, err) < 0 ? -1 : 0;
		for (size_t i = 0; i < tids.nr && fresh >= 0; i++) {
			int attached = attach(sampler, (pid_t)tids.v[i], false, err);

			fresh = attached < 0 ? -1 : fresh + attached;
		}
	}
	vec_free(&tids);
	return fresh;
}

int following_start(struct sampler *sampler, struct error *err)
{
	const struct record_request *request = sampler->run->request;
	pid_t pid;

	vec_for_each(tid, &request->tids) {
		if (attach(sampler, (pid_t)*tid, true, err) < 0)
			return -1;
	}
	vec_for_each(each, &request->pids) {
		if (attach_to_process(sampler, (pid_t)*each, err) < 0)
			return -1;
	}
	if (request_attaches(request))
		return 0;
	pid = sampler->run->command->pid;
	return tracer_probe(pid, err) ?: follow(sampler, pid, true, err);
}

void following_stop(struct sampler *sampler)
{
	task_events_close(&sampler->events);
	vec_free(&sampler->strangers);
}
