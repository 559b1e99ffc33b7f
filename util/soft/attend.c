// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/attend.h"

#include <sched.h>

#include "util/base/clock.h"
#include "util/soft/discover.h"
#include "util/soft/entry.h"

#define PATIENCE_NS 400000
#define ANSWER_NS 2000 /* beyond the time that the recorder sees */
#define LONGEST_WAIT_NS 500e3 /* for all answers in a burst */
#define LONGEST_CONTENDED_WAIT_NS 10e6
#define LONGEST_ATTENDANCE_NS 3e6
#define STARTS_WITHIN_NS 200e3

/* Without a free CPU that holds up two threads, but it is the only way to a path in new code. */
static bool will_attend(const struct engine *engine, const struct code *code)
{
	return engine->governor.nr_cpus > 1 && monotonic_ns() >= engine->absent_until &&
	       !(governor_is_contended(&engine->governor) &&
		 (code->common || code_is_covered(code)));
}

void attend_step_aside(const struct engine *engine, const struct thread *thread, int cpu)
{
	cpu_set_t allowed, others;

	if (!will_attend(engine, thread->code) || sched_getcpu() != cpu ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return;
	others = allowed;
	CPU_CLR(cpu, &others);
	if (!sched_setaffinity(0, sizeof(others), &others))
		sched_setaffinity(0, sizeof(allowed), &allowed);
}

void attend_plan(const struct engine *engine, struct thread *thread)
{
	thread->waited_ns = 0;
	if (!will_attend(engine, thread->code))
		return;
	thread->plan.asks = ASKS_FOR_CODE;
	thread->plan.patience = PATIENCE_NS * pace_ticks_per_ns(&engine->pace);
	thread->resumed_at = monotonic_ns();
}

/* A free CPU will translate ahead for nothing. Else the log is worth any wait, up to a length. */
static bool deserves_answer(const struct engine *engine, const struct thread *thread)
{
	const struct slot *slot = thread_slot(thread);

	if (!governor_is_contended(&engine->governor))
		return thread->waited_ns < LONGEST_WAIT_NS;
	return slot->phase == PHASE_LOG && thread->waited_ns < LONGEST_CONTENDED_WAIT_NS;
}

static void answer(struct engine *engine, struct thread *thread, enum leave_reason question)
{
	struct code *code = thread->code;
	const struct block *block = NULL;
	u64 start = monotonic_ns();

	if (!code->space.maps_outdated && deserves_answer(engine, thread))
		block = entry_supply_code(thread, question, discover_quickly);
	burst_answer(code->cache, thread_slot(thread), block);
	thread->waited_ns += (double)(monotonic_ns() - start) + ANSWER_NS;
	cache_fault_in(code_cache(code));
}

/* One that is slow to start is waiting for a CPU, perhaps for ours. */
static bool needs_attention(const struct thread *thread)
{
	const volatile struct slot *slot = thread_slot(thread);
	double ns = (double)(monotonic_ns() - thread->resumed_at) - thread->waited_ns;

	return !slot->reason && ns < (slot->entered ? LONGEST_ATTENDANCE_NS : STARTS_WITHIN_NS);
}

bool attend_bursts(struct engine *engine)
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
		if (!needs_attention(thread))
			thread_slot(thread)->asks = thread->plan.asks = 0;
		attending |= thread->plan.asks;
	}
	return attending;
}

void attend_review(struct engine *engine, struct thread *thread)
{
	enum leave_reason outcome = burst_outcome(thread_slot(thread));

	if (thread->waited_ns || (ASKS_FOR_CODE & BIT(outcome)))
		thread->code->covered_bursts = 0;
	else
		thread->code->covered_bursts++;
	entry_note_absence(engine, thread, PATIENCE_NS);
	entry_supply_code(thread, outcome, discover_quickly);
}
