// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/harvest.h"

#include "util/base/clock.h"
#include "util/soft/decode/mispredicts.h"
#include "util/soft/jit/entry.h"
#include "util/soft/jit/threads.h"

#define TELLING_BURST 400
#define LONGEST_UNPREEMPTED_NS 4e6

static struct burst_timing timing_of(const struct engine *engine, const struct thread *thread)
{
	const struct slot *slot = thread_slot(thread);
	struct burst_timing timing = {
		.log_ns = core_clock_ns(&engine->clock, slot->ticks[PHASE_LOG]),
		.warm_ns = core_clock_ns(&engine->clock, slot->ticks[PHASE_WARM]),
		.count_ns = core_clock_ns(&engine->clock, slot->ticks[PHASE_TIME]),
		.count_budget = thread->plan.budgets[PHASE_TIME],
		.log_translations = slot->translations[PHASE_LOG],
		.count_translations = slot->translations[PHASE_TIME],
		.cycles_per_ns = engine->clock.cycles_per_ns,
	};

	burst_counts(slot, &thread->plan, timing.counted);
	/* A phase that the recorder has ended has no time. */
	if (burst_outcome(slot) == LEAVE_EVICTED) {
		timing.log_ns *= slot->phase > PHASE_LOG;
		timing.count_ns = 0;
	}
	return timing;
}

static void add_path(struct engine *engine, struct thread *thread, const struct burst_rate *rate)
{
	double completeness = (double)engine->path.branches.nr /
			      MIN(TELLING_BURST, thread->plan.budgets[PHASE_LOG] - 1);
	double ns = shares_claim(&engine->shares, &engine->path, rate, MIN(completeness, 1),
				 &thread->unclaimed_ns);
	struct stretch stretch = {
		.pid = thread->pid,
		.tid = thread->tid,
		.path = &engine->path,
		.branches = ns / rate->native_ns * engine->path.branches.nr,
		.user_ns = ns,
		.cpu_ns = governor_cpu_ns(&engine->governor, ns),
	};

	stacks_add(engine->stacks, &stretch);
}

static double new_branches(const struct path *path)
{
	double branches = 0;

	vec_for_each(step, &path->steps)
		branches += step->edge && !step->edge->bursts ? step->visits : 0;
	return branches;
}

static struct burst_account read_burst(struct engine *engine, struct thread *thread)
{
	struct path_source source = thread_path_source(engine, thread);
	struct branch_log log = burst_log(source.cache, &thread->plan);
	struct burst_timing timing = timing_of(engine, thread);
	const struct slot *slot = thread_slot(thread);
	double stop_ns = core_clock_ns(&engine->clock, slot->entered - thread->interrupted_at);
	double burst_ns = slot->entered ?
				  core_clock_ns(&engine->clock, slot->started - slot->entered) :
				  0;
	struct burst_account account;
	struct burst_rate rate;

	path_read(&source, log, &engine->path);
	branch_log_wipe(log);
	model_mispredicts(engine->predictor, engine->evidence, &engine->path);
	rate = rate_of_burst(&engine->fetch_cost, &engine->path, &timing);
	account = (struct burst_account){
		.branches = engine->path.branches.nr,
		.new_branches = new_branches(&engine->path),
		.held_ns = governor_stop_cost(&engine->governor, stop_ns) +
			   CLAMP(burst_ns - rate.useful_ns, 0, LONGEST_UNPREEMPTED_NS),
	};
	if (rate.native_ns)
		add_path(engine, thread, &rate);
	else if (burst_outcome(slot) != LEAVE_EVICTED)
		engine->skips[SKIP_UNTRANSLATABLE]++;
	thread->burst_cpu_ns += burst_ns;
	return account;
}

void harvest_burst(struct engine *engine, struct thread *thread)
{
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct burst_account account;

	if (thread->timer.fd < 0 && !thread->code->map.ended)
		thread_note_comm(engine, thread, false);
	if (burst_outcome(thread_slot(thread)) == LEAVE_UNKNOWN_CODE)
		entry_knows_code(thread->code, thread_slot(thread)->pc);
	if (thread_slot(thread)->chain_ticks)
		core_clock_add(&engine->clock, thread_slot(thread)->chain_ticks);
	account = read_burst(engine, thread);
	account.work_ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
	governor_charge_burst(&engine->governor, &account);
}

void harvest_finished(struct engine *engine)
{
	vec_for_each(known, &engine->threads) {
		if (known->thread->bursting && burst_outcome(thread_slot(known->thread)))
			thread_harvest(engine, known->thread);
	}
}
