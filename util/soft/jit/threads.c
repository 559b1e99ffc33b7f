// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/threads.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/soft/trace/task-status.h"

#define MOST_PROGRAMS 16

static struct sink_origin now_in(pid_t pid, pid_t tid)
{
	return (struct sink_origin){ .pid = pid, .tid = tid, .time = monotonic_ns() };
}

static void write_map(void *context, const struct code_map *map, const struct proc_map *mapping)
{
	sink_map(context, now_in(map->pid, map->pid), mapping);
}

static struct code *code_new(struct engine *engine, pid_t pid)
{
	struct code *code = xcalloc(1, sizeof(*code));

	if (code_map_open(&code->map, pid, &engine->evidence->objects) < 0)
		code->refusal = SKIP_NO_CACHE;
	code->map.on_new_map = engine->sink ? write_map : NULL;
	code->map.context = engine->sink;
	vec_push(&engine->codes, code);
	return code;
}

static void join(struct thread *thread, struct code *code)
{
	thread->code = code;
	thread->finishing = NO_CALL;
	thread->was_vetted = false;
	code->users++;
	code->unwatched += thread->timer.fd < 0;
}

static void find_other_reader(struct engine *engine, struct code *code)
{
	vec_for_each(known, &engine->threads) {
		if (known->thread->code == code)
			code->map.reader = known->key;
	}
}

static void part(struct engine *engine, struct thread *thread)
{
	struct code *code = thread->code;
	size_t index = 0;

	if (thread->workspace)
		thread->workspace->holder = NULL;
	thread->workspace = NULL;
	code->unwatched -= thread->timer.fd < 0;
	thread->code = NULL;
	if (--code->users) {
		if (code->map.reader == thread->tid)
			find_other_reader(engine, code);
		return;
	}

	while (engine->codes.v[index] != code)
		index++;
	vec_remove(&engine->codes, index);
	workspaces_close(&code->workspaces, engine->evidence);
	code_map_close(&code->map);
	free(code);
}

struct thread *thread_find(const struct engine *engine, pid_t tid)
{
	const struct known_thread *known = hash_find(&engine->threads, tid);

	return known ? known->thread : NULL;
}

static struct thread *process_member(const struct engine *engine, pid_t pid)
{
	struct thread *leader = thread_find(engine, pid);

	if (leader)
		return leader;
	vec_for_each(known, &engine->threads) {
		if (known->thread->pid == pid)
			return known->thread;
	}
	return NULL;
}

static struct thread *thread_new(struct engine *engine, pid_t pid, pid_t tid, struct code *code)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	thread->pid = pid;
	thread->tid = tid;
	thread->timer.fd = -1;
	if (engine->governor.timer_period_ns)
		timer_open(&thread->timer, tid, engine->governor.timer_period_ns);
	/* The head start gives a short-lived thread its chance. */
	thread->credit_ns = random_unit(&engine->random) * governor_interval(&engine->governor);
	join(thread, code ?: code_new(engine, pid));
	hash_get(&engine->threads, tid)->thread = thread;
	return thread;
}

struct thread *thread_add(struct engine *engine, pid_t pid, pid_t tid)
{
	const struct thread *sibling = process_member(engine, pid);
	struct thread *thread = thread_new(engine, pid, tid, sibling ? sibling->code : NULL);

	thread->cpu_ns = task_cpu_ns(tid);
	thread->cpu_ns_at_stop = thread->cpu_ns;
	if (!sibling)
		thread->code->map.reader = tid;
	return thread;
}

/* A fork does not copy the cache, so a child that has it shares its parent's memory. */
static bool shares_cache(struct engine *engine, pid_t child, const struct code *code)
{
	struct code_map map;
	bool shares;
	u8 byte;

	if (!code_is_equipped(code))
		return false;
	code_map_open(&map, child, &engine->evidence->objects);
	shares = code_map_read(&map, code->workspaces.file.executable + GUARD_SIZE, &byte, 1);
	code_map_close(&map);
	return shares;
}

struct thread *thread_adopt(struct engine *engine, pid_t tid)
{
	struct task_family family;
	const struct thread *parent;
	struct thread *thread;
	struct code *code;

	if (!task_family(tid, &family) || family.tracer != gettid())
		return NULL;
	parent = process_member(engine, family.process == tid ? family.parent : family.process);
	code = parent && (family.process != tid || shares_cache(engine, tid, parent->code)) ?
		       parent->code :
		       NULL;
	thread = thread_new(engine, family.process, tid, code);
	thread->newborn = true;
	if (parent) {
		memcpy(thread->comm, parent->comm, sizeof(thread->comm));
		if (engine->sink)
			sink_fork(engine->sink, now_in(thread->pid, tid), parent->pid, parent->tid);
	}
	return thread;
}

void thread_note_comm(struct engine *engine, struct thread *thread, bool exec)
{
	char comm[PROC_COMM_SIZE];

	if (!engine->sink || !proc_read_comm(thread->tid, comm) ||
	    (!exec && !strcmp(comm, thread->comm)))
		return;
	memcpy(thread->comm, comm, sizeof(comm));
	sink_comm(engine->sink, now_in(thread->pid, thread->tid), comm, exec);
}

static void forget_id(struct engine *engine, pid_t tid)
{
	hash_remove(&engine->threads, hash_find(&engine->threads, tid));
}

/* Once its memory is gone, procfs would tell of the next program, or of nothing. */
static void take_last_news(struct engine *engine, struct thread *thread)
{
	thread_read_timer(engine, thread);
	thread_harvest(engine, thread);
}

void thread_exec(struct engine *engine, struct thread *thread)
{
	struct thread *former_leader = thread->tid != thread->pid ?
					       thread_find(engine, thread->pid) :
					       NULL;

	char path[PATH_MAX];

	if (thread->code->map.pid == thread->pid)
		thread->code->map.ended = true;
	if (former_leader)
		thread_remove(engine, former_leader, false);
	take_last_news(engine, thread);
	part(engine, thread);

	forget_id(engine, thread->tid);
	thread->tid = thread->pid;
	hash_get(&engine->threads, thread->tid)->thread = thread;
	thread->rseq_area = 0;
	thread->broken.nr = 0;
	join(thread, code_new(engine, thread->pid));
	thread_note_comm(engine, thread, true);
	if (engine->programs.nr < MOST_PROGRAMS && task_program(thread->tid, path, sizeof(path)))
		vec_push(&engine->programs, xstrdup(path));
	if (task_was_denied_privileges(thread->tid))
		notes_add(
			engine->notes,
			"a setuid or capability-bearing program (%s) ran without its privileges, as it does under any unprivileged tracer; record as root to keep them",
			thread->comm);
}

void thread_remove(struct engine *engine, struct thread *thread, bool exited)
{
	take_last_news(engine, thread);
	governor_note_times(&engine->governor, timer_take_times(&thread->timer));
	if (exited && engine->sink)
		sink_exit(engine->sink, now_in(thread->pid, thread->tid), thread->pid, thread->pid);
	engine->shares.orphaned_ns += thread->unclaimed_ns;
	forget_id(engine, thread->tid);
	part(engine, thread);
	timer_close(&thread->timer);
	vec_free(&thread->broken);
	free(thread);
}

void thread_add_time(struct engine *engine, struct thread *thread, u64 pc, double ns)
{
	location_t location = code_map_locate(&thread->code->map, pc);

	governor_note_sample(&engine->governor,
			     evidence_add_time(engine->evidence, location, ns) == 1);
	if (engine->sink)
		sink_time_sample(engine->sink, &(struct time_sample){
						       { thread->pid, thread->tid, monotonic_ns() },
						       .ip = pc,
						       .ns = ns });
	thread->code->cpu_ns += ns;
	thread->credit_ns += ns;
	thread->unclaimed_ns += shares_add_time(&engine->shares, location, ns);
}

static bool take_sample(struct engine *engine, struct thread *thread, u64 pc)
{
	struct code *code = thread->code;

	engine->program_ns += thread->timer.period_ns;
	if (workspaces_hold(&code->workspaces, pc))
		return false;
	thread->may_be_in_workspace = false;
	if (code->map.maps_outdated)
		code_map_refresh(&code->map);
	thread_add_time(engine, thread, pc, thread->timer.period_ns);
	return true;
}

static void note_renaming(struct engine *engine, pid_t tid)
{
	struct thread *thread = thread_find(engine, tid);

	if (thread && !thread->code->map.ended)
		thread_note_comm(engine, thread, false);
}

u32 thread_read_timer(struct engine *engine, struct thread *thread)
{
	struct code_map *map = &thread->code->map;
	struct timer_news news;
	u32 samples = 0;

	while (timer_next(&thread->timer, &news)) {
		if (news.kind == TIMER_SAMPLE)
			samples += take_sample(engine, thread, news.address);
		else if (news.kind == TIMER_RENAMING)
			note_renaming(engine, (pid_t)news.address);
		else if (news.kind != TIMER_LOSS)
			code_map_note_change(map, news.address, news.size,
					     news.kind == TIMER_CODE_MAPPING);
		else
			code_map_inspect(map);
	}
	return samples;
}

void thread_skip_time(struct engine *engine, struct thread *thread)
{
	struct timer_news news;

	while (timer_next(&thread->timer, &news)) {
		if (news.kind == TIMER_RENAMING)
			note_renaming(engine, (pid_t)news.address);
	}
	if (thread->timer.fd < 0)
		thread->cpu_ns = thread->cpu_ns_at_stop = task_cpu_ns(thread->tid);
}

void thread_harvest(struct engine *engine, struct thread *thread)
{
	if (!thread->bursting)
		return;
	thread->bursting = false;
	thread->code->bursting--;
	engine->strategy->harvest(engine, thread);
}

void thread_interrupt(struct thread *thread)
{
	if (!thread->interrupted && !thread->parked)
		thread->interrupted = tracer_interrupt(thread->tid);
}

void thread_resume(struct engine *engine, struct thread *thread, int signal)
{
	thread->parked = false;
	if (engine->leaving)
		thread_interrupt(thread);
	tracer_resume(thread->tid, engine->leaving ? RESUME_FREELY : engine->strategy->resume,
		      signal);
}

int explain_seize_failure(pid_t tid, struct error *err)
{
	int errnum = errno;
	struct task_family family;
	long scope = proc_kernel_setting("yama/ptrace_scope", 0);

	if (!task_family(tid, &family))
		return error_set(err, "there is no process or thread %d", tid);
	if (family.tracer && task_family(family.tracer, &family))
		return error_set(
			err,
			"%d is already traced by process %d, and a thread can have one tracer; end that debugger or strace first",
			tid, family.process);
	if (scope > (family.parent == getpid() ? 1 : 0) && (scope > 2 || geteuid()))
		return error_set(
			err,
			"ptrace is forbidden by kernel.yama.ptrace_scope = %ld; lower it with sysctl, or record with CAP_SYS_PTRACE",
			scope);
	return error_set(
		err,
		"ptrace of %d is forbidden (%s); record as its user or as root, and in a container allow ptrace (docker run --cap-add SYS_PTRACE)",
		tid, strerror(errnum));
}

/* Gives how many were new. A thread that a seized one has made is ours already. */
static int seize_all(struct engine *engine, const u32_vec *tids, bool must_exist, struct error *err)
{
	int seized = 0;

	vec_for_each(tid, tids) {
		struct task_family family;
		bool exists = task_family(*tid, &family) && task_state(*tid) != 'Z';

		if (thread_find(engine, *tid) || (exists ? family.tracer == gettid() : !must_exist))
			continue;
		if (exists && task_is_32_bit(*tid))
			return error_set(
				err, "%u is a 32-bit program, which is beyond the software engine",
				*tid);
		if (!exists || tracer_seize(*tid, !engine->request->no_inherit) < 0) {
			if (errno == ESRCH && !must_exist)
				continue;
			return explain_seize_failure(*tid, err);
		}
		thread_note_comm(engine, thread_add(engine, family.process, *tid), false);
		seized++;
	}
	return seized;
}

int threads_attach(struct engine *engine, struct error *err)
{
	u32_vec tids = { 0 };
	int seized = seize_all(engine, &engine->request->tids, true, err);

	vec_for_each(pid, &engine->request->pids) {
		/* Until a listing brings no thread that began behind our back. */
		for (int fresh = 1; seized >= 0 && fresh > 0;) {
			tids.nr = 0;
			fresh = proc_list_threads(*pid, &tids, err) < 0 ?
					-1 :
					seize_all(engine, &tids, false, err);
			seized = fresh;
		}
	}
	vec_free(&tids);
	return seized < 0 ? -1 : 0;
}
