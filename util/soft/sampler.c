// SPDX-License-Identifier: GPL-2.0-or-later
/* The one-run strategy: the program runs natively, but for a short burst now and then. */
#include "util/base/clock.h"
#include "util/soft/discover.h"
#include "util/soft/entry.h"
#include "util/soft/syscalls.h"
#include "util/soft/task-status.h"
#include "util/soft/threads.h"

#define STOP_NS 50e3 /* what a stop costs beyond the time that the recorder sees */
#define LONGEST_STOP_NS 400e3
#define STOP_ARRIVES_WITHIN_NS 60000
#define SHORTEST_TICK_NS 100e3
#define LONGEST_TICK_NS 10e6
#define TICKS_UNTIL_IDLE 8
#define WARM_COUNTS_PER_STRIPE 500
#define COUNTS_PER_STRIPE 1000
#define TELLING_BURST 400
#define PATIENCE_NS 200000
#define ANSWER_NS 2000 /* beyond the time that the recorder sees */
#define LONGEST_WAIT_NS 500e3 /* for all answers in a burst */
#define LONGEST_ATTENDANCE_NS (3 * NSEC_PER_MSEC)
#define START_UP_NS 3e6
#define CACHE_COSTS_NS 500e3
#define MOST_BLOCKS_AHEAD 480000
#define SURE_RANKS 7
#define DOUBTFUL_RANKS 6
#define LONGEST_UNPREEMPTED_NS 1e6

static bool is_delayed(const struct engine *engine)
{
	return monotonic_ns() - engine->pace.first_ns < engine->request->delay_ms * NSEC_PER_MSEC;
}

/* Of a longer one, the rest is the wait for a CPU on a crowded machine, which slows the program
 * anyway. */
static double stop_cost(const struct engine *engine)
{
	return STOP_NS + MIN((double)(monotonic_ns() - engine->stopped_at), LONGEST_STOP_NS);
}

/* Tells whether the thread has run since we last looked. */
static bool note_cpu_time(struct engine *engine, struct thread *thread)
{
	u64 before = thread->cpu_ns;

	thread->cpu_ns = task_cpu_ns(thread->tid);
	thread->cpu_ns = MAX(thread->cpu_ns, before);
	engine->program_ns += (double)(thread->cpu_ns - before);
	return thread->cpu_ns > before;
}

/* Without a timer each of our stops is a sample, of all the time since the one before. */
static void sample_time(struct engine *engine, struct thread *thread,
			const struct registers *registers)
{
	struct space *space = &thread->code->space;
	double ns;

	note_cpu_time(engine, thread);
	ns = (double)(thread->cpu_ns - MIN(thread->cpu_ns_at_stop, thread->cpu_ns));
	thread->cpu_ns_at_stop = thread->cpu_ns;
	if (registers->syscall >= 0)
		return;
	if (!space_region(space, registers->pc))
		space_refresh(space);
	ns = MAX(ns - thread->burst_cpu_ns, 0);
	thread->burst_cpu_ns = 0;
	thread_add_time(engine, thread, registers->pc, ns);
}

/* News of other threads' mappings must be in before translated code is trusted. */
static void catch_up(struct engine *engine, struct thread *thread)
{
	if (thread->code->users == 1) {
		thread_read_timer(engine, thread);
		return;
	}
	vec_for_each(known, &engine->threads) {
		if (known->thread->code == thread->code)
			thread_read_timer(engine, known->thread);
	}
}

static enum skip start_burst(struct engine *engine, struct thread *thread,
			     struct registers *registers)
{
	struct code *code = thread->code;
	const struct block *block;
	enum skip skip;

	if (call_is_unsettled(registers))
		return SKIP_IN_KERNEL;
	catch_up(engine, thread);
	skip = entry_prepare(engine, thread, registers);
	if (skip)
		return skip;
	if (!entry_renew_cache(engine, code))
		return SKIP_CODE_CHANGED;
	block = discover_quickly(code->cache, registers->pc);
	if (!block || block_only_leaves(block))
		return SKIP_UNTRANSLATABLE;

	thread->plan = (struct burst_plan){ .branches = engine->burst_length,
					    .warm_counts = WARM_COUNTS_PER_STRIPE,
					    .counts = COUNTS_PER_STRIPE };
	if (!governor_is_contended(&engine->governor) &&
	    engine->stopped_at >= engine->absent_until) {
		thread->plan.asks = ASKS_FOR_CODE;
		thread->plan.patience = PATIENCE_NS * pace_ticks_per_ns(&engine->pace);
		thread->attended_until = engine->stopped_at + LONGEST_ATTENDANCE_NS;
	}
	thread->credit_ns = 0;
	thread->waited_ns = 0;
	entry_start(thread, block, registers);
	return SKIP_NONE;
}

static void on_interrupt(struct engine *engine, struct thread *thread, struct registers *registers,
			 bool asked_for)
{
	enum skip skip = SKIP_NONE;

	engine->expect_stop_until = 0;
	if (asked_for && thread->timer.fd < 0)
		sample_time(engine, thread, registers);
	if (asked_for && engine->stacks)
		skip = start_burst(engine, thread, registers);
	if (skip == SKIP_THREAD_LEFT)
		return;
	thread_resume(engine, thread, 0);
	if (!thread->bursting) {
		engine->skips[skip]++;
		if (skip > SKIP_CODE_CHANGED)
			thread->credit_ns = 0;
		governor_charge(&engine->governor, stop_cost(engine));
		return;
	}
	thread->stack_pointer = registers->gpr[RSP];
}

static void on_signal(struct engine *engine, struct thread *thread, struct registers *registers,
		      int signal)
{
	thread_resume(engine, thread, signal);
	governor_note(&engine->governor, stop_cost(engine));
	thread_harvest(engine, thread);
}

static double ticks_to_ns(const struct engine *engine, u64 ticks)
{
	return (double)ticks / pace_ticks_per_ns(&engine->pace);
}

static struct burst_timing timing_of(const struct engine *engine, const struct thread *thread)
{
	const struct slot *slot = thread_slot(thread);
	struct burst_timing timing = {
		.log_ns = ticks_to_ns(engine, slot->ticks[PHASE_LOG]),
		.warm_ns = ticks_to_ns(engine, slot->ticks[PHASE_WARM]),
		.count_ns = ticks_to_ns(engine, slot->ticks[PHASE_COUNT]),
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
			      MIN(TELLING_BURST, engine->burst_length - 1);
	struct stretch stretch = {
		.pid = thread->pid,
		.tid = thread->tid,
		.hops = engine->hops.v,
		.nr_hops = engine->hops.nr,
		.ns = shares_claim(&engine->shares, engine->tally, &engine->hops, rate->edges,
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
	double stop_ns = ticks_to_ns(engine, thread_slot(thread)->entered - thread->interrupted_at);
	struct burst_rate rate;

	path_read(&code->reader, code->cache, burst_log(code->cache, thread->slot, &thread->plan),
		  &engine->hops);
	rate = rate_of_burst(&engine->rate, engine->tally, &engine->hops, &timing);
	if (rate.native_ns)
		add_path(engine, thread, &rate);
	thread->burst_cpu_ns += timing.log_ns + timing.warm_ns + timing.count_ns +
				thread->waited_ns;
	return MIN(stop_ns, LONGEST_STOP_NS) + MIN(rate.lost_ns, LONGEST_UNPREEMPTED_NS) +
	       thread->waited_ns;
}

static void harvest(struct engine *engine, struct thread *thread)
{
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	double held_ns = read_burst(engine, thread);

	thread_note_comm(engine, thread, false);
	entry_note_absence(engine, thread, PATIENCE_NS);
	entry_supply_code(thread, burst_outcome(thread_slot(thread)), discover_quickly);
	discover_callers(thread->code->cache, thread->stack_pointer);
	governor_charge_burst(&engine->governor, engine->hops.nr, held_ns,
			      (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start));
}

static void answer(struct engine *engine, struct thread *thread, enum leave_reason question)
{
	struct code *code = thread->code;
	const struct block *block = NULL;
	u64 start = monotonic_ns();
	if (!code->space.maps_outdated && thread->waited_ns < LONGEST_WAIT_NS)
		block = entry_supply_code(thread, question, discover_quickly);
	burst_answer(code->cache, thread_slot(thread), block);
	thread->waited_ns += (double)(monotonic_ns() - start) + ANSWER_NS;
	cache_fault_in(code->cache);
}

static bool attend(struct engine *engine)
{
	bool attending = false;

	vec_for_each(known, &engine->threads) {
		struct thread *thread = known->thread;
		enum leave_reason question;

		if (!thread->bursting || !thread->plan.asks)
			continue;
		question = burst_question(thread_slot(thread));
		if (question)
			answer(engine, thread, question);
		if (burst_outcome(thread_slot(thread)) || monotonic_ns() > thread->attended_until)
			thread_slot(thread)->asks = thread->plan.asks = 0;
		attending |= thread->plan.asks;
	}
	return attending;
}

/* Whether it has been running lately and has had @interval_ns since its last turn. */
static bool is_due(struct engine *engine, struct thread *thread, double interval_ns)
{
	if (thread->timer.fd >= 0) {
		thread->idle_ticks = !thread_read_timer(engine, thread);
		return !thread->idle_ticks && engine->stacks && thread->credit_ns >= interval_ns;
	}
	if (++thread->idle_ticks > TICKS_UNTIL_IDLE && thread->idle_ticks % TICKS_UNTIL_IDLE)
		return false;
	/* The kernel brings this up to date only at its ticks, so a running thread may seem not to
	 * be. */
	if (note_cpu_time(engine, thread))
		thread->idle_ticks = 0;
	return engine->threads.nr <= engine->governor.nr_cpus ||
	       (double)(thread->cpu_ns - thread->cpu_ns_at_stop) >= interval_ns;
}

/*
 * A program sets its limits and sandbox in its first moments, and we must see them first. Of the
 * many brief processes of a script or a build, only those that have earned one get a cache.
 */
static double time_before_cache(const struct engine *engine)
{
	bool one_of_many = engine->codes.nr > 1 && engine->tally->facts.bursts;

	return MAX(START_UP_NS, one_of_many ? CACHE_COSTS_NS / engine->governor.budget : 0);
}

static bool harvest_one(struct engine *engine)
{
	vec_for_each(known, &engine->threads) {
		if (known->thread->bursting && burst_outcome(thread_slot(known->thread))) {
			thread_harvest(engine, known->thread);
			return true;
		}
	}
	return false;
}

static void visit(struct engine *engine, struct thread *thread, double interval_ns)
{
	struct code *code = thread->code;

	if (!is_due(engine, thread, interval_ns) || thread->bursting || thread->interrupted ||
	    thread->job_stopped || !governor_allows_burst(&engine->governor))
		return;
	if (engine->command_traced && !engine->command_ran)
		return;
	/* A process that has made threads is past its start, and they may all be brief. */
	if (!code->cache && code->users == 1 && thread->timer.fd >= 0 &&
	    thread->credit_ns < time_before_cache(engine))
		return;
	if (code->refusal && thread->timer.fd >= 0) {
		engine->skips[code->refusal]++;
		thread->credit_ns = 0;
		return;
	}
	if (code->unwatched && code->cache)
		space_inspect(&code->space);
	/* It may well stop there again. Else this warms the translator up, while nobody waits. */
	if (code->cache && !governor_is_contended(&engine->governor))
		discover_quickly(code->cache, thread->last_sample);
	/* A sleeping thread is never woken. */
	if (task_state(thread->tid) != 'R')
		return;
	thread->interrupted_at = pace_ticks();
	thread_interrupt(thread);
	if (!governor_is_contended(&engine->governor))
		engine->expect_stop_until = monotonic_ns() + STOP_ARRIVES_WITHIN_NS;
}

static void account(struct engine *engine)
{
	u64 own_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	unsigned int busy = 0;

	vec_for_each(known, &engine->threads)
		busy += !known->thread->idle_ticks;
	governor_account(&engine->governor, busy, engine->program_ns,
			 engine->own_cpu_ns ? (double)(own_ns - engine->own_cpu_ns) : 0);
	engine->own_cpu_ns = own_ns;
	engine->program_ns = 0;
}

static u64 tick(struct engine *engine)
{
	double interval_ns = CLAMP(governor_interval(&engine->governor), SHORTEST_TICK_NS,
				   LONGEST_TICK_NS);

	if (!random_below(&engine->random, 4))
		pace_read(&engine->pace);
	while (harvest_one(engine))
		;
	vec_for_each(known, &engine->threads) {
		if (is_delayed(engine))
			thread_skip_time(known->thread);
		else
			visit(engine, known->thread, governor_interval(&engine->governor) / 2);
	}
	vec_for_each(code, &engine->codes)
		entry_renew_cache(engine, *code);
	account(engine);
	/* Jittered, so as not to fall in step with the program. */
	return interval_ns * (0.75 + random_unit(&engine->random) / 2);
}

static bool translate_one(struct engine *engine, struct code *code, u32 rank_limit)
{
	u64 start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (!code->cache || !discover_next(code->cache, rank_limit))
		return false;
	cache_fault_in(code->cache);
	governor_charge_work(&engine->governor,
			     (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start));
	return true;
}

/* The fuller the caches, and the dearer our time, the surer code must be to run. */
static u32 ranks_worth_translating(const struct engine *engine)
{
	size_t blocks = 0;
	double room;

	vec_for_each(code, &engine->codes)
		blocks += (*code)->cache ? (*code)->cache->nr_blocks : 0;
	room = 1 - (double)blocks / MOST_BLOCKS_AHEAD;
	if (room <= 0 || !governor_allows_work(&engine->governor))
		return 0;
	return SURE_RANKS +
	       !governor_is_contended(&engine->governor) * room * room * DOUBTFUL_RANKS;
}

static bool work_ahead(struct engine *engine)
{
	u32 ranks;

	if (harvest_one(engine))
		return true;
	ranks = ranks_worth_translating(engine);
	vec_for_each(code, &engine->codes) {
		if (translate_one(engine, *code, ranks))
			return true;
	}
	return false;
}

const struct strategy sampling_strategy = {
	.interrupted = on_interrupt,
	.signalled = on_signal,
	.harvest = harvest,
	.tick = tick,
	.attend = attend,
	.idle = work_ahead,
	.resume = RESUME_FREELY,
	.counts = true,
};
