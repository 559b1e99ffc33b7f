// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/harvest.h"

#include "util/base/clock.h"
#include "util/soft/attend.h"
#include "util/soft/discover.h"
#include "util/soft/entry.h"
#include "util/soft/threads.h"

#define TELLING_BURST 400
#define LONGEST_UNPREEMPTED_NS 1e6

static struct burst_timing timing_of(const struct engine *engine, const struct thread *thread)
{
	const struct slot *slot = thread_slot(thread);
	struct burst_timing timing = {
		.log_ns = pace_ns(&engine->pace, slot->ticks[PHASE_LOG]),
		.warm_ns = pace_ns(&engine->pace, slot->ticks[PHASE_WARM]),
		.count_ns = pace_ns(&engine->pace, slot->ticks[PHASE_COUNT]),
		.cycles_per_ns = engine->pace.rough_cycles_per_ns,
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
	double completeness = (double)engine->hops.nr /
			      MIN(TELLING_BURST, thread->plan.branches - 1);
	struct stretch stretch = {
		.pid = thread->pid,
		.tid = thread->tid,
		.hops = engine->hops.v,
		.nr_hops = engine->hops.nr,
		.ns = shares_claim(&engine->shares, engine->tally, &engine->hops, rate,
				   MIN(completeness, 1), &thread->unclaimed_ns),
	};

	stretch.branches = stretch.ns / rate->native_ns * engine->hops.nr;
	stacks_add(engine->stacks, &stretch);
	engine->logged += engine->hops.nr;
}

/* Gives how long the burst held the thread up. */
static double read_burst(struct engine *engine, struct thread *thread)
{
	struct code *code = thread->code;
	struct burst_timing timing = timing_of(engine, thread);
	double stop_ns = pace_ns(&engine->pace,
				 thread_slot(thread)->entered - thread->interrupted_at);
	struct burst_rate rate;

	path_read(code_reader(code), code_cache(code),
		  burst_log(code->cache, thread_slot(thread), &thread->plan), &engine->hops);
	rate = rate_of_burst(&engine->rate, engine->tally, &engine->hops, &timing);
	if (rate.native_ns)
		add_path(engine, thread, &rate);
	thread->burst_cpu_ns += timing.log_ns + timing.warm_ns + timing.count_ns +
				thread->waited_ns;
	return MIN(stop_ns, LONGEST_STOP_NS) + MIN(rate.lost_ns, LONGEST_UNPREEMPTED_NS) +
	       thread->waited_ns;
}

void harvest_burst(struct engine *engine, struct thread *thread)
{
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	double held_ns, work_ns;

	if (!thread->code->space.ended)
		thread_note_comm(engine, thread, false);
	held_ns = read_burst(engine, thread);
	attend_review(engine, thread);
	discover_callers(code_cache(thread->code), thread->stack_pointer);
	work_ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) + thread->waited_ns;
	governor_charge_burst(&engine->governor, engine->hops.nr, held_ns, work_ns);
}

bool harvest_one(struct engine *engine)
{
	vec_for_each(known, &engine->threads) {
		if (known->thread->bursting && burst_outcome(thread_slot(known->thread))) {
			thread_harvest(engine, known->thread);
			return true;
		}
	}
	return false;
}
