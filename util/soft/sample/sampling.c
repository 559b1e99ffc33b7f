// SPDX-License-Identifier: GPL-2.0-or-later
/* The one-run strategy: the program runs natively, but for a short burst now and then. */
#include "util/base/clock.h"
#include "util/soft/jit/entry.h"
#include "util/soft/jit/huge-pages.h"
#include "util/soft/jit/threads.h"
#include "util/soft/sample/harvest.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/syscalls.h"

#define STOP_NS 50e3 /* what a stop costs beyond the time that the recorder sees */
#define STOP_ARRIVES_WITHIN_NS 60000
#define SHORTEST_TICK_NS 100e3
#define LONGEST_TICK_NS 10e6
#define LONGEST_CONTENDED_TICK_NS 25e6
#define TICKS_UNTIL_IDLE 8
#define WARM_COUNTS_PER_SHARD 500
#define COUNTS_PER_SHARD 1500
#define MOST_TRANSLATIONS_TO_LOG 60
#define MOST_TRANSLATIONS_TO_WARM 100
#define MOST_TRANSLATIONS_TO_COUNT 50
#define LOOP_LOG_NS 60e3
#define SHORTEST_SHARE 0.07
#define FEWEST_BLOCKS_KEPT 2000
#define NS_PER_BLOCK_KEPT 15e3
#define MOST_BLOCKS_KEPT 200000
#define START_UP_NS 3e6
#define LONGEST_EQUIPPING_NS 5e6
#define CACHE_COSTS_NS 500e3

static bool is_delayed(const struct engine *engine)
{
	return monotonic_ns() - engine->clock.first_ns < engine->request->delay_ms * NSEC_PER_MSEC;
}

static double stop_cost(const struct engine *engine)
{
	return STOP_NS +
	       governor_stop_cost(&engine->governor, (double)(monotonic_ns() - engine->stopped_at));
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
	struct code_map *map = &thread->code->map;
	double ns;

	note_cpu_time(engine, thread);
	ns = (double)(thread->cpu_ns - MIN(thread->cpu_ns_at_stop, thread->cpu_ns));
	thread->cpu_ns_at_stop = thread->cpu_ns;
	if (registers->syscall >= 0)
		return;
	if (!code_map_region(map, registers->pc))
		code_map_refresh(map);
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

/* Mapping the cache is a cost of its own, and no part of what a burst costs. */
static enum skip prepare(struct engine *engine, struct thread *thread,
			 const struct registers *registers)
{
	bool was_equipped = code_is_equipped(thread->code);
	enum skip skip = entry_prepare(engine, thread, registers);
	u64 now = read_tsc();

	if (!was_equipped) {
		governor_charge(&engine->governor,
				MIN(core_clock_ns(&engine->clock, now - thread->interrupted_at),
				    LONGEST_EQUIPPING_NS));
		thread->interrupted_at = now;
	}
	return skip;
}

/* A burst in a slow loop is kept short, or it would often end in another. */
static struct burst_plan plan_burst(struct engine *engine, location_t location)
{
	double log_ns = shares_loop_branch_ns(&engine->shares, location) * engine->burst_length;
	double stretch = engine->request->burst ? 1 : governor_stretch(&engine->governor);
	double share = engine->request->burst ?
			       1 :
			       CLAMP(LOOP_LOG_NS / MAX(log_ns, 1), SHORTEST_SHARE, 1);

	return (struct burst_plan){
		.budgets = { engine->burst_length * share * stretch, WARM_COUNTS_PER_SHARD * share,
			     COUNTS_PER_SHARD * share },
		.most_translations = { MOST_TRANSLATIONS_TO_LOG, MOST_TRANSLATIONS_TO_WARM,
				       MOST_TRANSLATIONS_TO_COUNT },
		.reads_clock = core_clock_wants_reading(&engine->clock, &engine->random),
	};
}

/* A new page costs as much as translating what it holds, so a process must earn its cache. */
static u32 blocks_to_keep(const struct code *code)
{
	return MIN(FEWEST_BLOCKS_KEPT + code->cpu_ns / NS_PER_BLOCK_KEPT, MOST_BLOCKS_KEPT);
}

static enum skip start_burst(struct engine *engine, struct thread *thread,
			     struct registers *registers)
{
	struct code *code = thread->code;
	enum skip skip;

	if (call_is_unsettled(registers))
		return SKIP_IN_KERNEL;
	catch_up(engine, thread);
	governor_note_times(&engine->governor, timer_take_times(&thread->timer));
	skip = prepare(engine, thread, registers);
	if (skip)
		return skip;
	if (!entry_knows_code(code, registers->pc))
		return SKIP_UNTRANSLATABLE;
	if (!entry_renew_cache(engine, code))
		return SKIP_CODE_CHANGED;

	thread->plan = plan_burst(engine, code_map_locate(&code->map, registers->pc));
	thread->credit_ns = 0;
	entry_tidy_workspace(engine, thread, blocks_to_keep(code));
	entry_start(thread, registers);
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
	}
}

static void on_signal(struct engine *engine, struct thread *thread, struct registers *registers,
		      int signal)
{
	thread_resume(engine, thread, signal);
	governor_note(&engine->governor, stop_cost(engine));
	thread_harvest(engine, thread);
}

/* Whether it has been running lately and has had @interval_ns since its last turn. */
static bool is_due(struct engine *engine, struct thread *thread, double interval_ns)
{
	if (thread->timer.fd >= 0) {
		thread->idle_ticks = !thread_read_timer(engine, thread);
		if (!thread->idle_ticks)
			timer_set_period(&thread->timer, engine->governor.timer_period_ns);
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
	bool one_of_many = engine->codes.nr > 1 && engine->evidence->facts.bursts;

	return MAX(START_UP_NS,
		   one_of_many ? CACHE_COSTS_NS / governor_budget(&engine->governor) : 0);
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
	if (!code_is_equipped(code) && code->users == 1 && thread->timer.fd >= 0 &&
	    thread->credit_ns < time_before_cache(engine))
		return;
	if (!code_is_equipped(code) && !code->refusal && !governor_allows_cache(&engine->governor))
		return;
	if (code->refusal && thread->timer.fd >= 0) {
		engine->skips[code->refusal]++;
		thread->credit_ns = 0;
		return;
	}
	if (code->unwatched && code_is_equipped(code))
		code_map_inspect(&code->map);
	/* While nobody waits for it. */
	if (engine->stacks)
		code_map_outline(&code->map);
	/* A sleeping thread is never woken. */
	if (task_state(thread->tid) != 'R')
		return;
	thread->interrupted_at = read_tsc();
	thread_interrupt(thread);
	if (!governor_is_contended(&engine->governor))
		engine->expect_stop_until = monotonic_ns() + STOP_ARRIVES_WITHIN_NS;
}

/* A burst would have to wait for it, and so would the program if no CPU is free. */
static void make_a_huge_page(struct engine *engine)
{
	if (governor_is_contended(&engine->governor) || !governor_finds_news(&engine->governor))
		return;
	vec_for_each(code, &engine->codes) {
		vec_for_each(workspace, &(*code)->workspaces.used) {
			if (!(*code)->bursting &&
			    huge_pages_advance(&(*code)->workspaces, *workspace))
				return;
		}
	}
}

static void calibrate(struct engine *engine)
{
	const struct thread *thread;

	if (!engine->threads.nr)
		return;
	thread = engine->threads.v[random_below(&engine->random, engine->threads.nr)].thread;
	calibrate_beside(&engine->calibration, &engine->clock, thread->tid,
			 engine->governor.timer_period_ns);
}

static void account(struct engine *engine)
{
	u64 own_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), now = monotonic_ns();

	if (engine->accounted_at)
		governor_account(&engine->governor, (double)(now - engine->accounted_at),
				 engine->program_ns, (double)(own_ns - engine->own_cpu_ns));
	engine->accounted_at = now;
	engine->own_cpu_ns = own_ns;
	engine->program_ns = 0;
}

/* With timers, nothing is lost by looking seldom. */
static double longest_tick(const struct governor *governor)
{
	return governor_is_contended(governor) && governor->timer_period_ns ?
		       LONGEST_CONTENDED_TICK_NS :
		       LONGEST_TICK_NS;
}

static u64 tick(struct engine *engine)
{
	double interval_ns = CLAMP(governor_interval(&engine->governor), SHORTEST_TICK_NS,
				   longest_tick(&engine->governor));

	if (!engine->stacks)
		calibrate(engine);
	harvest_finished(engine);
	make_a_huge_page(engine);
	vec_for_each(known, &engine->threads) {
		if (is_delayed(engine))
			thread_skip_time(engine, known->thread);
		else
			visit(engine, known->thread, governor_interval(&engine->governor) / 2);
	}
	vec_for_each(code, &engine->codes)
		entry_renew_cache(engine, *code);
	account(engine);
	/* Jittered, so as not to fall in step with the program. */
	return interval_ns * (0.75 + random_unit(&engine->random) / 2);
}

const struct strategy sampling_strategy = {
	.interrupted = on_interrupt,
	.signalled = on_signal,
	.harvest = harvest_burst,
	.tick = tick,
	.resume = RESUME_FREELY,
};
