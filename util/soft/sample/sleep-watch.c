// SPDX-License-Identifier: GPL-2.0-or-later
/* Wall time less CPU time would not do, as it also holds the waits for a CPU of a busy machine. */
#include "util/soft/sample/sleep-watch.h"

#include <sys/syscall.h>

#include "util/base/clock.h"
#include "util/soft/sample/sampler.h"
#include "util/soft/trace/task-status.h"

#define LOOK_EVERY_NS (5 * NSEC_PER_MSEC)
#define LONGEST_GAP_NS (200 * NSEC_PER_MSEC) /* beyond it the recorder was stopped too */
#define REST_FOR_EACH_NS 100
#define MOST_TRIES 8
#define MOST_FRAMES 65536

static bool is_awake(pid_t tid)
{
	char state = task_state(tid);

	return state == 'R' || state == 't' || state == 'T';
}

static bool all_sleep(struct sleep_watch *watch, const struct tasks *tasks)
{
	if (tasks_find(tasks, watch->last_awake) && is_awake(watch->last_awake))
		return false;
	vec_for_each(entry, &tasks->threads) {
		if (entry->key != watch->last_awake && is_awake(entry->key)) {
			watch->last_awake = entry->key;
			return false;
		}
	}
	return true;
}

/* Such a thread waits for another, which then has the reason. */
static bool waits_for_others(long call)
{
	return call < 0 || call == SYS_wait4 || call == SYS_waitid || call == SYS_futex ||
	       call == SYS_rt_sigsuspend;
}

/* Of idle threads, the one that ran last is the likeliest to be what the program waits for. */
static struct sampled_thread *choose_sleeper(struct sampler *sampler, struct task_sleep *sleep)
{
	const struct tasks *tasks = &sampler->tasks;
	struct sampled_thread *thread = tasks_find(tasks, sampler->sleep_watch.last_awake);
	size_t first = random_below(&sampler->run->random, tasks->threads.nr);

	if (thread)
		*sleep = task_sleep(thread->tracee.tid);
	for (size_t i = 0; i < MIN(tasks->threads.nr, MOST_TRIES); i++) {
		struct sampled_thread *other =
			tasks->threads.v[(first + i) % tasks->threads.nr].thread;
		struct task_sleep others;

		if (thread && !waits_for_others(sleep->call))
			break;
		others = task_sleep(other->tracee.tid);
		if (!thread || sleep->call < 0 || !waits_for_others(others.call)) {
			thread = other;
			*sleep = others;
		}
	}
	return sleep->call < 0 ? NULL : thread;
}

/* Gives its number in facts.waits, from 1; or @caller if it cannot be named. */
static u32 add_frame(struct sampler *sampler, const struct code_map *map, u32 caller,
		     u64 return_address)
{
	struct sleep_watch *watch = &sampler->sleep_watch;
	struct facts *facts = &sampler->run->evidence->facts;
	location_t location = code_map_locate(map, return_address - 1);
	const struct waiting_frame *frame = hash_find(&watch->frames, { caller, location });

	if (frame)
		return frame - watch->frames.v + 1;
	if (location == NO_LOCATION || watch->frames.nr == MOST_FRAMES)
		return caller;
	hash_get(&watch->frames, { caller, location });
	vec_push(&facts->waits,
		 { caller, location_object(location), location_offset(location), 0 });
	return facts->waits.nr;
}

static void add_stack(struct sampler *sampler, u64 now, u64 ns)
{
	struct task_sleep sleep = { .call = -1 };
	struct sampled_thread *thread = choose_sleeper(sampler, &sleep);
	const struct code_map *map = thread ? &thread->tracee.process->map : NULL;
	struct stack_snapshot *snapshot = NULL;
	struct callers callers;
	u32 frame = 0;

	if (!thread)
		return;
	/* procfs has no other registers, so a stack ends at a function that needs one of them. */
	if (sampler->events.wants_stacks)
		snapshot = stack_snapshot_take(map, &(struct registers){ .gpr[RSP] = sleep.sp,
									 .pc = sleep.pc });
	callers = unwinding_callers(&sampler->unwinding, thread, snapshot, 0, now);
	for (size_t i = callers.nr; i-- > 0;)
		frame = add_frame(sampler, map, frame, callers.addresses[i]);
	frame = add_frame(sampler, map, frame, sleep.pc);
	if (frame)
		sampler->run->evidence->facts.waits.v[frame - 1].ns += ns;
	free(snapshot);
}

void sleep_watch_look(struct sampler *sampler)
{
	struct sleep_watch *watch = &sampler->sleep_watch;
	u64 now = monotonic_ns(), cpu_ns, ns = MIN(now - watch->looked_at, LONGEST_GAP_NS);

	if (now < watch->next_look)
		return;
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (watch->looked_at && sampler->tasks.threads.nr && all_sleep(watch, &sampler->tasks)) {
		sampler->run->evidence->facts.asleep_ns += ns;
		add_stack(sampler, now, ns);
	}
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	watch->looked_at = now;
	watch->next_look = now +
			   CLAMP(cpu_ns * REST_FOR_EACH_NS, LOOK_EVERY_NS, LONGEST_GAP_NS / 2);
}

void sleep_watch_free(struct sleep_watch *watch)
{
	hash_free(&watch->frames);
}
