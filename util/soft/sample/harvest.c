// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/harvest.h"

#include "util/soft/decode/mispredicts.h"
#include "util/soft/trace/task-status.h"

#define TELLING_BURST 400
/* Arming the trigger, its interrupt, the stop and the wake-ups each cost about as much as one. */
#define UNSEEN_SAMPLES_PER_VISIT 6
#define UNSEEN_NS_WITHOUT_TIMER 50e3
#define LONGEST_UNPREEMPTED_NS 4e6

static struct burst_timing timing_of(const struct core_clock *clock,
				     const struct sampling_visit *visit)
{
	const struct slot *slot = tracee_slot(visit->visit.host);
	struct burst_timing timing = {
		.log_ns = core_clock_ns(clock, slot->ticks[PHASE_LOG]),
		.warm_ns = core_clock_ns(clock, slot->ticks[PHASE_WARM]),
		.count_ns = core_clock_ns(clock, slot->ticks[PHASE_TIME]),
		.count_budget = visit->plan.budgets[PHASE_TIME],
		.log_translations = slot->translations[PHASE_LOG],
		.count_translations = slot->translations[PHASE_TIME],
		.cycles_per_ns = clock->cycles_per_ns,
	};

	burst_counts(slot, &visit->plan, timing.counted);
	/* A phase that the recorder has ended has no time. */
	if (burst_outcome(slot) == LEAVE_EVICTED) {
		timing.log_ns *= slot->phase > PHASE_LOG;
		timing.count_ns = 0;
	}
	return timing;
}

/* Gives the native time of the work that it did. */
static double read_burst(struct sampler *sampler, const struct sampling_visit *visit)
{
	struct tracee *host = visit->visit.host;
	struct sampled_thread *thread = sampled_thread_of(host);
	struct soft_run *run = sampler->run;
	struct path_source source = soft_run_path_source(run, host->process, host->workspace);
	struct branch_log log = burst_log(source.cache, &visit->plan);
	struct burst_timing timing = timing_of(&run->clock, visit);
	const struct slot *slot = tracee_slot(host);
	struct burst_rate rate;
	double ns;

	if (burst_outcome(slot) == LEAVE_UNKNOWN_CODE)
		process_can_translate(host->process, slot->pc);
	if (slot->chain_ticks)
		core_clock_add(&run->clock, slot->chain_ticks);
	path_read(&source, log, &run->path);
	branch_log_wipe(log);
	model_mispredicts(run->predictor, run->evidence, &run->path);
	rate = rate_of_burst(&sampler->fetch_cost, &run->path, &timing);
	if (!rate.native_ns) {
		run->skips[SKIP_UNTRANSLATABLE] += burst_outcome(slot) != LEAVE_EVICTED &&
						   burst_outcome(slot) != LEAVE_SYSCALL;
		return 0;
	}
	sampler->shares.orphaned_ns += sampler->tasks.orphaned_ns;
	sampler->tasks.orphaned_ns = 0;
	ns = shares_claim(&sampler->shares, &run->path, &rate,
			  MIN((double)run->path.branches.nr /
				      MIN(TELLING_BURST, visit->plan.budgets[PHASE_LOG] - 1),
			      1),
			  &thread->unclaimed_ns);
	soft_run_announce_code(run, source.map, visit->time);
	stacks_add(run->stacks,
		   &(struct stretch){
			   .pid = thread->pid,
			   .tid = host->tid,
			   .time = visit->time,
			   .path = &run->path,
			   .callers = unwinding_callers(&sampler->unwinding, thread, visit->stack,
							visit->time),
			   .function = run->function,
			   .map = &thread->tracee.process->map,
			   .branches = ns / rate.native_ns * (double)run->path.branches.nr,
			   .user_ns = ns,
			   .cpu_ns = ns,
		   });
	return rate.useful_ns;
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
	u64 ticks = visit->visit.released_at - visit->stopped_at - visit->setup_ticks;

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

	if (visit->visit.has_burst) {
		const struct slot *slot = tracee_slot(visit->visit.host);

		if (slot->entered && slot->started > slot->entered)
			burst_ns = MIN(core_clock_ns(clock, slot->started - slot->entered),
				       LONGEST_UNPREEMPTED_NS);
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
	if (visit->visit.asked_at)
		budget_spend_on_burst(&sampler->budget, cost_ns);
}
