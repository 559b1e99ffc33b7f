// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/sampling.h"

#include <math.h>

#include "util/base/clock.h"
#include "util/soft/jit/huge-pages.h"
#include "util/soft/sample/accounting.h"
#include "util/soft/sample/following.h"
#include "util/soft/sample/leaving.h"
#include "util/soft/sample/visits.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/trace/timer-cost.h"

#define TIME_ONLY_SHARE 0.4 /* of which the timer gets half */
#define LEAST_TIME_ONLY_SHARE 0.04
#define SHORTEST_TICK_NS 200e3
#define USUAL_TICK_NS 10e6
#define CALM_TICK_NS 50e6
#define MOST_CHANGES_IF_CALM 8
#define LONGEST_USUAL_VISIT_NS (30 * NSEC_PER_MSEC)
/* A program sets its limits and sandbox in its first moments, and we must see them first. */
#define START_UP_NS 3e6
#define WORKSPACE_COSTS_NS 1e6
#define LARGEST_STREAM (8 * MIB)
#define SHORTEST_LOG 4096 /* the log also holds the iovec of a writev that is being finished */

/* Of the many brief processes of a script or a build, only some earn a workspace. */
static bool is_ripe(const struct sampler *sampler, const struct sampled_thread *thread)
{
	const struct sampled_process *process = sampled_process_of(thread);
	bool is_one_of_many = sampler->run->evidence->facts.bursts;

	return !sampler->has_timers || process->process.workspaces.nr ||
	       process->user_ns >=
		       MAX(START_UP_NS, is_one_of_many * WORKSPACE_COSTS_NS /
						budget_burst_share(&sampler->budget) / 2);
}

/* A vfork child runs in its parent's memory, which that will find changed. */
static bool borrows_memory(const struct sampler *sampler, const struct sampled_thread *thread)
{
	const struct sampled_thread *parent;
	struct task_family family;

	if (thread->tracee.process->workspaces.nr || !task_family(thread->pid, &family))
		return false;
	parent = tasks_find_member(&sampler->tasks, family.parent);
	return parent && process_is_mapped_in(parent->tracee.process, thread->tracee.tid);
}

/* One visit at a time needs one workspace, and cannot disturb the escorts of another. */
static bool is_busy(const struct sampled_thread *thread)
{
	const struct sampled_process *process = sampled_process_of(thread);

	return thread->nr_visits || (process->nr_visits &&
				     monotonic_ns() - process->visited_at < LONGEST_USUAL_VISIT_NS);
}

/* Of those that have run of late, the one that has waited the longest. */
static struct sampled_thread *next_to_visit(const struct sampler *sampler)
{
	struct sampled_thread *next = NULL;
	double longest = -1;

	vec_for_each(entry, &sampler->tasks.threads) {
		struct sampled_thread *thread = entry->thread;
		double waited_ns = sampler->has_timers ?
					   thread->waited_ns :
					   (double)thread->cpu_ns - (double)thread->cpu_ns_at_stop;

		if (thread->has_run && !is_busy(thread) && (!next || waited_ns > longest) &&
		    is_ripe(sampler, thread)) {
			next = thread;
			longest = waited_ns;
		}
	}
	return next;
}

static void start_due_visits(struct sampler *sampler)
{
	double interval_ns = budget_burst_interval(&sampler->budget);
	struct sampled_thread *thread;

	sampler->due_ns = MIN(sampler->due_ns, interval_ns * (sampler->load.nr_cpus + 1));
	while (sampler->due_ns >= interval_ns && sampler->visits.nr < sampler->load.nr_cpus * 2 &&
	       (thread = next_to_visit(sampler))) {
		enum skip refusal = thread->tracee.process->refusal;

		thread->has_run = false;
		if (task_state(thread->tracee.tid) != 'R' || borrows_memory(sampler, thread))
			continue;
		thread->waited_ns = 0;
		sampler->due_ns -= interval_ns;
		if (refusal && sampler->has_timers)
			sampler->run->skips[refusal]++;
		else
			visits_start(sampler, thread);
	}
}

/* A burst would have to wait for it, and so would the program if no CPU is free. */
static void make_a_huge_page(struct sampler *sampler)
{
	if (cpu_load_is_high(&sampler->load) || sampler->visits.nr)
		return;
	vec_for_each(entry, &sampler->tasks.threads) {
		if (!entry->thread->has_run)
			continue;
		vec_for_each(workspace, &entry->thread->tracee.process->workspaces) {
			if ((*workspace)->segment.memory && huge_pages_advance(*workspace))
				return;
		}
	}
}

static void calibrate(struct sampler *sampler)
{
	const struct tasks *tasks = &sampler->tasks;
	struct soft_run *run = sampler->run;

	if (tasks->threads.nr)
		calibrate_beside(
			&sampler->calibration, &run->clock,
			tasks->threads.v[random_below(&run->random, tasks->threads.nr)].key,
			sampler->has_timers ? sampler->events.periods_ns[0] : 0);
}

static void read_anchors(struct sampler *sampler)
{
	vec_for_each(entry, &sampler->tasks.threads) {
		struct sampled_process *process = sampled_process_of(entry->thread);

		if (!entry->thread->has_run || process->anchors_read_at == sampler->accounted_at)
			continue;
		process->anchors_read_at = sampler->accounted_at;
		anchoring_adopt(sampler_anchored(sampler, process));
		anchoring_read(sampler_anchored(sampler, process));
	}
}

/* With no CPU free, each tick preempts the program. But the rings must hold all that comes. */
static double longest_tick_ns(const struct sampler *sampler)
{
	bool is_calm = sampler->has_timers && sampler->nr_changes <= MOST_CHANGES_IF_CALM;

	return is_calm && cpu_load_is_high(&sampler->load) ? CALM_TICK_NS : USUAL_TICK_NS;
}

/* Gives the time until the next. */
static u64 tick(struct sampler *sampler)
{
	bool visits = sampler->goal == SAMPLE_TIME_AND_BRANCHES || !sampler->has_timers;
	double wait_ns = USUAL_TICK_NS;

	sampler->nr_changes = 0;
	following_catch_up(sampler);
	account_for_tick(sampler, sampler->run->control->is_enabled);
	if (!sampler->run->control->is_enabled)
		return (u64)USUAL_TICK_NS;
	if (sampler->has_timers)
		task_events_run_timer(&sampler->events,
				      budget_timer(&sampler->budget, &sampler->events));
	sleep_watch_look(sampler);
	if (sampler->goal == SAMPLE_TIME_ONLY)
		calibrate(sampler);
	if (visits) {
		if (sampler->goal == SAMPLE_TIME_AND_BRANCHES)
			read_anchors(sampler);
		make_a_huge_page(sampler);
		start_due_visits(sampler);
		wait_ns = budget_burst_interval(&sampler->budget) / MAX(sampler->nr_running, 1);
	}
	vec_for_each(entry, &sampler->tasks.threads)
		entry->thread->has_run = false;
	wait_ns = MIN(wait_ns, (double)task_events_patience(&sampler->events));
	/* Jittered, so as not to fall in step with the program. */
	return (u64)(CLAMP(wait_ns, SHORTEST_TICK_NS, longest_tick_ns(sampler)) *
		     (0.5 + random_unit(&sampler->run->random) / 2));
}

static bool obey_control(struct sampler *sampler)
{
	struct control *control = sampler->run->control;
	bool switched = false;

	for (bool was_enabled = control->is_enabled; control_next(control); switched = true) {
		if (!control->is_enabled)
			visits_end(sampler);
		following_catch_up(sampler);
		account_for_all(sampler, was_enabled);
		was_enabled = control->is_enabled;
		if (sampler->has_timers)
			task_events_run_timer(&sampler->events,
					      was_enabled ? budget_timer(&sampler->budget,
									 &sampler->events) :
							    NO_TIMER);
		control_done(control);
	}
	return switched;
}

/* A wait for the command would take the stops of its first thread from a visit. */
static bool may_wait_for_command(const struct sampler *sampler)
{
	vec_for_each(visit, &sampler->visits) {
		if (visit_holds(&(*visit)->visit, sampler->run->command->pid))
			return false;
	}
	return true;
}

/* A command gets our signals too, and is recorded while it winds down. */
static bool goes_on(struct sampler *sampler)
{
	struct soft_run *run = sampler->run;

	if (!run->command) {
		signals_read(run->signals, 0);
		if (run->signals->suspend) {
			visits_end(sampler);
			signals_suspend(run->signals, run->signals->suspend, 0);
		}
	} else if (!may_wait_for_command(sampler)) {
		signals_read(run->signals, run->command->pid);
	} else {
		/* It may stop the whole recorder, which must then hold no thread. */
		if (sampler->visits.nr && workload_has_stopped(run->command))
			visits_end(sampler);
		if (!workload_poll(run->command, run->signals))
			return false;
	}
	if (run->control->wants_stop || (run->sink && sink_failed(run->sink)))
		return false;
	return !request_attaches(run->request) ||
	       (!run->signals->stop && sampler->tasks.threads.nr);
}

static void follow(struct sampler *sampler)
{
	for (u64 next_tick = 0; goes_on(sampler); visits_collect(sampler)) {
		u64 now = monotonic_ns();

		if (obey_control(sampler) || now >= next_tick) {
			soft_run_flush(sampler->run);
			next_tick = tick(sampler);
			now = monotonic_ns();
			next_tick += now;
		}
		pthread_mutex_unlock(&sampler->lock);
		soft_run_await(sampler->run, next_tick - now);
		pthread_mutex_lock(&sampler->lock);
	}
}

static int start_command(struct sampler *sampler, int *exec_status, struct error *err)
{
	struct soft_run *run = sampler->run;
	pid_t pid = run->command->pid;
	char comm[PROC_COMM_SIZE];

	workload_release(run->command);
	if (workload_check_exec(run->command, exec_status, err) < 0)
		return -1;
	if (run->sink)
		sink_begin(run->sink);
	if (request_attaches(run->request))
		return 0;
	run->command_is_32_bit = task_is_32_bit(pid);
	if (!sampler->has_timers && proc_read_comm(pid, comm))
		tasks_exec(&sampler->tasks, (struct sink_origin){ pid, pid, monotonic_ns() }, comm);
	return 0;
}

/* Anchors have counted during that time too. */
static void make_up_for_losses(const struct sampler *sampler)
{
	const struct soft_run *run = sampler->run;
	double factor = 1 + sampler->lost_ns / run->evidence->user_ns;

	evidence_scale_times(run->evidence, factor);
	for (size_t i = 0; run->bursts && i < run->bursts->windows.nr; i++)
		run->bursts->windows.v[i].user_ns *= factor;
}

static void state_timing(struct sampler *sampler)
{
	struct evidence *evidence = sampler->run->evidence;
	u64 period_ns = sampler->has_timers ? sampler->events.periods_ns[0] : 0;

	/* Samples have been taken to cost what they did at the start. Ours since had no stacks. */
	if (sampler->goal == SAMPLE_TIME_ONLY && period_ns && !sampler->events.wants_stacks)
		evidence_scale_times(
			evidence,
			calibration_useful_share(&sampler->calibration, period_ns) /
				(1 - MIN(sampler->budget.sample_ns / (double)period_ns, 0.5)));
	if (evidence->user_ns && sampler->lost_ns)
		make_up_for_losses(sampler);
	evidence->facts.wall_ns = sampler->run->wall_ns;
	evidence->facts.kernel_ns = sampler->run->kernel_ns = (u64)MAX(sampler->kernel_ns, 0);
	evidence->facts.user_ns = sampler->run->user_ns = (u64)evidence->user_ns;
	evidence->facts.cycles_per_ns = sampler->run->clock.cycles_per_ns;
	evidence->facts.timer_period_ns =
		period_ns && evidence->timer_samples ?
			(u64)llround(evidence->user_ns / (double)evidence->timer_samples) :
			period_ns;
}

static void set_up(struct sampler *sampler)
{
	const struct record_request *request = sampler->run->request;
	u32 log = MAX(request->burst ?: USUAL_BURST, SHORTEST_LOG);
	unsigned int runs = MAX(request->repeat, 1);
	const struct budget_terms terms = {
		.flat_share = request->exact ? MAX(TIME_ONLY_SHARE / runs, LEAST_TIME_ONLY_SHARE) :
					       request->overhead / 100,
		.starts_dense = !request_attaches(request),
		.runs = runs,
	};

	sampler->tasks = (struct tasks){
		.run = sampler->run,
		.kind = { TIMING, LARGEST_STREAM, log, log },
	};
	sampler->events.wants_stacks = (sampler->run->sink || sampler->run->function) &&
				       request->unwinding != UNWIND_NONE;
	sampler->events.stack_bytes = request->stack_bytes;
	budget_start(&sampler->budget, terms, timer_sample_cost_ns(sampler->events.wants_stacks));
	sampler->has_timers = sampler->budget.sample_ns;
	budget_plan_timers(&sampler->budget, &sampler->events);
	sampler->events.running = request_starts_disabled(request) ? NO_TIMER : 0;
	cpu_load_open(&sampler->load);
	sampler->own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

int sample_program(struct soft_run *run, enum sampling_goal goal, int *exec_status,
		   struct error *err)
{
	struct sampler sampler = { .run = run, .goal = goal, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct tracer_signals signals;
	int ret;

	set_up(&sampler);
	tracer_enable_timeouts(&signals);
	ask_for_quick_turns(true);
	pthread_mutex_lock(&sampler.lock);
	ret = following_start(&sampler, err);
	if (!ret && sampler.has_timers && sampler.events.wants_stacks &&
	    !sampler.events.sample_rings.capacity)
		notes_add(
			run->notes,
			"too little memory may be locked to record call stacks; raise ulimit -l or kernel.perf_event_mlock_kb");
	if (!ret && run->announces)
		request_announce(
			run->request,
			sampler.has_timers ?
				NULL :
				"without perf_event_open, so cycles rest on fewer samples");
	sampler.accounted_at = monotonic_ns();
	if (!ret)
		control_start(run->control);
	if (!ret && run->command)
		ret = start_command(&sampler, exec_status, err);
	if (!ret && !run->command_is_32_bit) {
		follow(&sampler);
		visits_end(&sampler);
		following_catch_up(&sampler);
		account_for_all(&sampler, run->control->is_enabled);
		leave_program(&sampler);
	}
	state_timing(&sampler);
	pthread_mutex_unlock(&sampler.lock);
	ask_for_quick_turns(false);
	tracer_disable_timeouts(&signals);
	following_stop(&sampler);
	tasks_free(&sampler.tasks);
	vec_free(&sampler.visits);
	unwinding_free(&sampler.unwinding);
	hash_free(&sampler.loop_speeds.table);
	anchor_rules_free(&sampler.anchor_rules);
	sleep_watch_free(&sampler.sleep_watch);
	cpu_load_close(&sampler.load);
	return ret;
}
