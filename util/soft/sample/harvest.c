// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/harvest.h"

#include "util/soft/anchor/choice.h"
#include "util/soft/decode/mispredicts.h"
#include "util/soft/estimate/burst-weights.h"
#include "util/soft/sample/following.h"
#include "util/soft/trace/task-status.h"

/* Arming the trigger, its interrupt, the stop and the wake-ups each cost about as much as one. */
#define UNSEEN_SAMPLES_PER_VISIT 6
#define UNSEEN_NS_WITHOUT_TIMER 50e3
#define LONGEST_UNPREEMPTED_NS 4e6

/* By the TSC. */
static u64 last_interrupt(struct sampler *sampler, const struct sampling_visit *visit)
{
	const struct core_clock *clock = &sampler->run->clock;
	u64 end = visit->time + (u64)core_clock_ns(clock, tracee_slot(visit->visit.host)->started -
								  visit->time_tsc);
	u64 time = following_last_interrupt(sampler, sampled_thread_of(visit->visit.host), end);

	return time < visit->time ? 0 :
				    visit->time_tsc + (u64)((double)(time - visit->time) *
							    core_clock_ticks_per_ns(clock));
}

/* The TSC also runs while a thread is preempted, throttled or frozen. */
static void leave_out_pauses(struct burst_times *times, const struct sampler *sampler,
			     const struct sampling_visit *visit)
{
	const struct slot *slot = tracee_slot(visit->visit.host);
	double ran_ns = (double)visit->visit.cpu_ns_after_burst - (double)visit->cpu_ns;

	if (ran_ns <= 0)
		return;
	times->log_ns = MIN(times->log_ns, ran_ns);
	if (core_clock_ns(&sampler->run->clock, slot->ticks[PHASE_TIME]) > ran_ns)
		times->timed_ns = 0;
}

/* Gives its instructions. Both leave out the branches that have only warmed up the predictor. */
static double summarise(struct burst *burst, struct path *path, struct burst_times times)
{
	double share = 1 - (double)path->warm_up / (double)path->branches.nr;
	double instructions = 0;

	burst->log_ns = (float)(times.log_ns * share);
	burst->timed_ns = (float)(times.timed_ns * share);
	for (size_t i = 0; i < path->warm_up; i++)
		path_step_of(path, &path->branches.v[i])->visits--;
	vec_for_each(step, &path->steps) {
		if (!step->edge || !step->visits)
			continue;
		burst->nr_edges++;
		instructions += (double)step->visits * step->edge->instructions;
	}
	return instructions;
}

/* Gives about the native time of the work that it did. */
static double add_burst(struct sampler *sampler, const struct sampling_visit *visit,
			struct burst_times times)
{
	struct sampled_thread *thread = sampled_thread_of(visit->visit.host);
	struct soft_run *run = sampler->run;
	struct path *path = &run->path;
	struct burst burst = { 0 };
	double instructions = summarise(&burst, path, times), path_ns;

	if (!burst.nr_edges)
		return 0;
	path_ns = burst.timed_ns ?: guess_path_ns(&burst, instructions, run->clock.cycles_per_ns);
	burst.time = visit->time;
	burst.process = sampled_process_of(thread)->number;
	burst.gap_ns = (float)MAX(thread->unclaimed_ns, path_ns);
	burst.weight = (float)(burst.gap_ns / path_ns);
	burst.work = (float)times.work;
	thread->unclaimed_ns = 0;
	bursts_add(run->bursts, &burst);
	vec_for_each(step, &path->steps) {
		if (!step->edge || !step->visits)
			continue;
		bursts_add_edge(run->bursts,
				(struct edge_visits){ step->edge_number, step->visits });
		step->edge->bursts++;
	}
	soft_run_announce_code(run, &thread->tracee.process->map, visit->time);
	stacks_add(run->stacks,
		   &(struct stretch){
			   .pid = thread->pid,
			   .tid = thread->tracee.tid,
			   .time = visit->time,
			   .path = path,
			   .function = run->function,
			   .map = &thread->tracee.process->map,
			   .callers = unwinding_callers(&sampler->unwinding, thread, visit->stack,
							0, visit->time),
			   .branches = burst.weight * (double)(path->branches.nr - path->warm_up),
			   .cpu_ns = burst.gap_ns,
		   });
	if (!thread->has_ended)
		anchoring_choose(sampler_anchored(sampler, sampled_process_of(thread)), path,
				 times.work > 1);
	return path_ns * times.work;
}

static double read_burst(struct sampler *sampler, const struct sampling_visit *visit)
{
	struct tracee *host = visit->visit.host;
	struct soft_run *run = sampler->run;
	struct path_source source = soft_run_path_source(run, host->process, host->workspace);
	struct branch_log log = burst_log(source.cache, &visit->plan);
	const struct slot *slot = tracee_slot(host);
	struct burst_times times;

	if (burst_outcome(slot) == LEAVE_UNKNOWN_CODE)
		process_can_translate(host->process, slot->pc);
	if (slot->chain_ticks)
		core_clock_add(&run->clock, slot->chain_ticks);
	burst_limit_note(&sampled_process_of(sampled_thread_of(host))->burst_limit,
			 burst_outcome(slot) == LEAVE_SYSCALL && slot->phase == PHASE_LOG);
	path_read(&source, log, &run->path);
	branch_log_wipe(log);
	if (!run->path.branches.nr) {
		run->skips[SKIP_UNTRANSLATABLE] += burst_outcome(slot) != LEAVE_EVICTED &&
						   burst_outcome(slot) != LEAVE_SYSCALL;
		return 0;
	}
	model_mispredicts(run->predictor, run->evidence, &run->path);
	times = burst_times_of(slot, &visit->plan, &run->path, &run->clock,
			       last_interrupt(sampler, visit));
	leave_out_pauses(&times, sampler, visit);
	loop_speeds_note(&sampler->loop_speeds, &run->path, times.log_ns);
	return add_burst(sampler, visit, times);
}

/* Without a timer each of our stops is a sample, of all the time since the one before. */
static void take_as_sample(struct sampler *sampler, const struct sampling_visit *visit,
			   double burst_ns)
{
	struct sampled_thread *thread = sampled_thread_of(visit->visit.host);

	thread->cpu = MAX(task_last_cpu(thread->tracee.tid), 0);
	if (visit->pc && visit->cpu_ns > thread->cpu_ns_at_stop)
		sampler_add_time(sampler, thread, visit->time, visit->pc,
				 (double)(visit->cpu_ns - thread->cpu_ns_at_stop), visit->stack);
	thread->cpu_ns_at_stop = MAX(thread->cpu_ns_at_stop, visit->cpu_ns) + (u64)burst_ns;
}

/* On a crowded machine the thread also waits for its turn, and our own CPU time is charged. */
static double held_ns(const struct sampler *sampler, const struct sampling_visit *visit,
		      double burst_ns)
{
	u64 ticks = visit->visit.released_at - visit->stopped_at - visit->setup_ticks -
		    visit->visit.ticks_in_calls;

	if (cpu_load_is_high(&sampler->load) || !visit->visit.has_worked ||
	    !visit->visit.released_at)
		return burst_ns;
	return MIN(core_clock_ns(&sampler->run->clock, ticks), LONGEST_UNPREEMPTED_NS);
}

void harvest_visit(struct sampler *sampler, const struct sampling_visit *visit)
{
	const struct core_clock *clock = &sampler->run->clock;
	double cost_ns = UNSEEN_SAMPLES_PER_VISIT * sampler->budget.sample_ns ?:
				 UNSEEN_NS_WITHOUT_TIMER;
	double burst_ns = 0;

	cost_ns += visit->visit.trigger_periods * sampler->budget.sample_ns;
	if (visit->visit.has_burst) {
		u64 ticks = visit->earlier_ticks + burst_ticks(tracee_slot(visit->visit.host));

		burst_ns = MIN(core_clock_ns(clock, ticks), LONGEST_UNPREEMPTED_NS);
	}
	if (!sampler->has_timers && visit->time)
		take_as_sample(sampler, visit, burst_ns);
	cost_ns += held_ns(sampler, visit, burst_ns);
	if (visit->visit.has_burst) {
		double useful_ns = read_burst(sampler, visit);

		cost_ns -= MIN(useful_ns, burst_ns);
	} else if (visit->visit.skip < NR_SKIPS) {
		sampler->run->skips[visit->visit.skip]++;
	}
	if (!cpu_load_is_high(&sampler->load))
		budget_spend(&sampler->budget,
			     MIN(core_clock_ns(clock, visit->setup_ticks), LONGEST_UNPREEMPTED_NS));
	if (visit->visit.asked_at) {
		budget_spend_on_burst(&sampler->budget, cost_ns);
		sampler->explained_ns += (1 + visit->visit.crossings) * UNSEEN_SAMPLES_PER_VISIT *
					 sampler->budget.sample_ns / 2;
	}
}
