// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/visits.h"

#include <sched.h>

#include "util/base/clock.h"
#include "util/soft/jit/leak-sanitizer.h"
#include "util/soft/sample/following.h"
#include "util/soft/sample/harvest.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/blocking-calls.h"

#define SPIN_NS (500 * NSEC_PER_USEC)
#define SHORTEST_TRIGGER_PERIOD_NS (20 * NSEC_PER_USEC)
#define FEWEST_TRIGGER_PERIODS 5
#define MOST_TRIGGER_PERIODS 100
#define MOST_ESCORTS 8
#define MOST_CROSSINGS 8 /* which cost about as much as the rest of a burst */

/* A new page costs as much as translating what it holds, so a process must earn its cache. */
#define USER_NS_PER_BLOCK 5e3

static struct burst_plan plan_burst(struct sampler *sampler, const struct sampled_thread *thread,
				    const struct registers *registers)
{
	const struct code_region *region = code_map_region(&thread->tracee.process->map,
							   registers->pc);
	struct soft_run *run = sampler->run;
	struct burst_plan plan = burst_plan_at(
		&sampler->loop_speeds, sampled_process_of(thread)->burst_limit,
		code_map_locate(&thread->tracee.process->map, registers->pc), run->request->burst);

	/* Code that may change checks itself as it runs, so its timing would tell nothing. */
	if (!region || !region->relied_on)
		plan.budgets[PHASE_TIME] = 0;
	plan.reads_clock = core_clock_wants_reading(&run->clock, &run->random);
	plan.is_racy = sampled_process_of(thread)->is_threaded;
	/*
	 * With other threads, the kernel would give them to one of those. And in a call such as
	 * ppoll, the mask is not yet the one that the thread will have.
	 */
	plan.defers_signals = !plan.is_racy && registers->syscall < 0;
	return plan;
}

/* Translations from before a second thread came do not expect it to change their source. */
static void check_code(struct sampling_visit *visit, struct sampled_thread *thread)
{
	struct sampled_process *process = sampled_process_of(thread);

	if (!process->is_threaded && task_has_siblings(thread->tracee.tid)) {
		process->is_threaded = true;
		process->process.map.generation++;
	}
	if (task_writes(thread->pid) != visit->writes)
		code_map_look_for_writes(&process->process.map);
}

static enum skip prepare_workspace(struct sampling_visit *visit, struct sampled_thread *thread,
				   const struct registers *registers)
{
	struct tracee *tracee = &thread->tracee;
	u32 mappings = tracee->process->nr_mappings;
	size_t shadows = sampled_process_of(thread)->anchoring.shadows.nr;
	u64 start = read_tsc();
	enum skip skip;

	if (!mappings)
		tracee->process->may_reclaim = request_attaches(visit->sampler->run->request) &&
					       tasks_are_in_own_code(&visit->sampler->tasks, tracee,
								     registers->pc);
	skip = tracee_take_workspace(tracee, registers);
	if (!skip)
		skip = anchoring_at_stop(sampler_anchored(visit->sampler,
							  sampled_process_of(thread)),
					 tracee, registers);
	if (!skip && !process_can_translate(tracee->process, registers->pc))
		skip = SKIP_UNTRANSLATABLE;
	if (!skip && workspace_is_spent(tracee->workspace, &tracee->process->map))
		skip = tracee_renew_workspace(
			tracee, workspace_is_full(tracee->workspace) &&
					sampled_process_of(thread)->user_ns >
						USER_NS_PER_BLOCK *
							tracee->workspace->cache.shape.max_blocks);
	if (tracee->process->nr_mappings != mappings ||
	    sampled_process_of(thread)->anchoring.shadows.nr != shadows)
		visit->setup_ticks = read_tsc() - start;
	return skip;
}

static enum skip sample_thread(struct visit *base, struct registers *registers)
{
	struct sampling_visit *visit = container_of(base, struct sampling_visit, visit);
	struct sampled_thread *thread = sampled_thread_of(base->host);
	struct sampler *sampler = visit->sampler;
	enum skip skip;

	visit->stopped_at = read_tsc();
	base->host->process->map.reader = base->host->tid;
	if (!following_is_current(sampler, thread))
		return SKIP_CODE_CHANGED;
	visit->time = monotonic_ns();
	visit->time_tsc = read_tsc();
	visit->cpu_ns = task_cpu_ns(base->host->tid);
	if (registers->syscall < 0)
		visit->pc = registers->pc;
	if (sampler->events.wants_stacks && !visit->stack)
		visit->stack = stack_snapshot_take(&base->host->process->map, registers);
	if (sampler->goal == SAMPLE_TIME_ONLY || base->should_end)
		return SKIP_NONE;
	if (call_is_unsettled(registers))
		return SKIP_IN_KERNEL;
	if (anchoring_holds(&sampled_process_of(thread)->anchoring, registers->pc))
		return SKIP_NONE;
	check_code(visit, thread);
	skip = prepare_workspace(visit, thread, registers);
	if (skip)
		return skip;
	visit->plan = plan_burst(sampler, thread, registers);
	tracee_start_burst(base->host, &visit->plan, 0, registers);
	base->has_burst = true;
	return SKIP_NONE;
}

static bool resume_burst(struct visit *base, struct registers *registers)
{
	struct sampling_visit *visit = container_of(base, struct sampling_visit, visit);
	struct code_map *map = &base->host->process->map;
	u64 ticks = burst_ticks(tracee_slot(base->host));

	map->reader = base->host->tid;
	/* No event tells of this one. */
	if (registers->syscall == CALL_MUNMAP)
		code_map_note_change(map, call_argument(registers, 0), call_argument(registers, 1),
				     false);
	if (!following_is_current(visit->sampler, sampled_thread_of(base->host)) ||
	    !tracee_resume_burst(base->host, registers))
		return false;
	visit->earlier_ticks += ticks;
	return true;
}

/* The kernel offers a process's signal to its leader, and a child's exit to the child's parent. */
static void choose_escorts(const struct sampler *sampler, struct visit *visit)
{
	const struct sampled_thread *host = sampled_thread_of(visit->host);

	if (sampled_process_of(host)->nr_threads == 1 ||
	    (host->pid != host->tracee.tid && !host->has_forked))
		return;
	visit->expects_signals = host->has_forked || host->tracee.process->ignored_signal_at;
	vec_for_each(entry, &sampler->tasks.threads) {
		struct sampled_thread *other = entry->thread;
		long call;

		if (other == host || other->tracee.process != host->tracee.process ||
		    other->nr_visits || other->has_run || visit->escorts.nr == MOST_ESCORTS)
			continue;
		call = task_sleep(entry->key).call;
		if (call >= 0 && !call_restarts_unnoticed(call))
			vec_push(&visit->escorts, &other->tracee);
	}
}

static void release(struct sampler *sampler, struct tracee *tracee)
{
	/* One that was left to finish a call in its workspace keeps that. */
	if (!tracee->is_finishing)
		tracee_release_workspace(tracee);
	tasks_unpin(&sampler->tasks, sampled_thread_of(tracee));
}

static void dismiss(struct sampler *sampler, struct sampling_visit *visit)
{
	sampled_process_of(sampled_thread_of(visit->visit.host))->nr_visits--;
	vec_for_each(escort, &visit->visit.escorts)
		release(sampler, *escort);
	release(sampler, visit->visit.host);
	vec_free(&visit->visit.escorts);
	free(visit->stack);
	free(visit);
}

static struct sampling_visit *new_visit(struct sampler *sampler, struct sampled_thread *thread)
{
	struct sampling_visit *visit = xcalloc(1, sizeof(*visit));

	visit->sampler = sampler;
	visit->visit = (struct visit){ .host = &thread->tracee, .lock = &sampler->lock };
	/* With less than two samples' cost, the thread might never get back to its own code. */
	if (sampler->has_timers)
		visit->visit.trigger_period_ns =
			(u64)(MAX(SHORTEST_TRIGGER_PERIOD_NS, 2 * sampler->budget.sample_ns) *
			      (1 + random_unit(&sampler->run->random)));
	visit->visit.most_trigger_periods =
		(u32)CLAMP(2 * sampler->budget.program_ns / (sampler->run->evidence->user_ns + 1),
			   FEWEST_TRIGGER_PERIODS, MOST_TRIGGER_PERIODS);
	/*
	 * LeakSanitizer starts a child that traces the thread. That waits for a word from the
	 * thread, which must therefore not run on between our look for a child and its stop.
	 */
	if (sampled_process_of(thread)->checks_leaks) {
		visit->visit.trigger_period_ns = 0;
		visit->visit.shuns_parents = true;
	}
	thread->tracee.spin_ns = cpu_load_is_high(&sampler->load) ? 0 : SPIN_NS;
	return visit;
}

/* One that spins stays on the recorder's, which is free. */
static int cpu_for(const struct visit *visit)
{
	if (visit->shuns_parents)
		return task_running_cpu(visit->host->tid);
	return visit->host->spin_ns ? sched_getcpu() : -1;
}

static void launch(struct sampler *sampler, struct sampling_visit *visit)
{
	struct sampled_thread *host = sampled_thread_of(visit->visit.host);

	choose_escorts(sampler, &visit->visit);
	sampled_process_of(host)->nr_visits++;
	sampled_process_of(host)->visited_at = monotonic_ns();
	tasks_pin(host);
	vec_for_each(escort, &visit->visit.escorts)
		tasks_pin(sampled_thread_of(*escort));
	if (visit_start(&visit->visit, cpu_for(&visit->visit)))
		vec_push(&sampler->visits, visit);
	else
		dismiss(sampler, visit);
}

void visits_start(struct sampler *sampler, struct sampled_thread *thread)
{
	struct sampled_process *process = sampled_process_of(thread);
	struct code_map *map = &process->process.map;
	struct sampling_visit *visit;

	map->reader = thread->tracee.tid;
	if (!process->was_visited)
		process->checks_leaks = process_checks_leaks(map);
	process->was_visited = true;
	if (process->checks_leaks && task_has_siblings(thread->tracee.tid)) {
		sampler->run->skips[SKIP_LEAK_SANITIZER]++;
		return;
	}
	visit = new_visit(sampler, thread);
	/* What can be done while nobody waits for it. */
	if (sampler->goal == SAMPLE_TIME_AND_BRANCHES) {
		visit->writes = task_writes(thread->pid);
		anchoring_adopt(sampler_anchored(sampler, sampled_process_of(thread)));
		code_map_look_for_writes(map);
		code_map_outline(map);
		soft_run_announce_code(sampler->run, map, monotonic_ns());
	}
	visit->visit.work = sample_thread;
	visit->visit.resume = resume_burst;
	visit->visit.most_crossings = process->checks_leaks ? 0 : MOST_CROSSINGS;
	launch(sampler, visit);
}

static void collect(struct sampler *sampler, size_t index)
{
	struct sampling_visit *visit = sampler->visits.v[index];

	pthread_mutex_unlock(&sampler->lock);
	visit_join(&visit->visit);
	pthread_mutex_lock(&sampler->lock);
	if (visit->visit.work == sample_thread)
		harvest_visit(sampler, visit);
	vec_remove(&sampler->visits, index);
	dismiss(sampler, visit);
}

void visits_collect(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->visits.nr;) {
		if (__atomic_load_n(&sampler->visits.v[i]->visit.is_over, __ATOMIC_ACQUIRE))
			collect(sampler, i);
		else
			i++;
	}
}

void visits_end(struct sampler *sampler)
{
	vec_for_each(visit, &sampler->visits)
		(*visit)->visit.should_end = true;
	while (sampler->visits.nr)
		collect(sampler, 0);
}

void visits_do_last_work(struct sampler *sampler, struct sampled_thread *thread,
			 enum skip (*work)(struct visit *visit, struct registers *registers))
{
	char state = task_state(thread->tracee.tid);
	struct sampling_visit *visit;

	if (state != 'R' && state != 'T' &&
	    (state != 'S' || !call_restarts_unnoticed(task_sleep(thread->tracee.tid).call)))
		return;
	visit = new_visit(sampler, thread);
	visit->visit.work = work;
	visit->visit.works_while_job_stopped = true;
	if (state != 'R')
		visit->visit.trigger_period_ns = 0;
	launch(sampler, visit);
	while (sampler->visits.nr)
		collect(sampler, 0);
}
