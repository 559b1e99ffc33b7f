// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/burst-plan.h"

#include <math.h>

#include "util/data/abi.h"

#define MOST_COUNTS_PER_SHARD 2000
#define LOGGED_PER_SHARD_COUNT 4
#define TIMED_PER_WARM_COUNT 6
/* A path with more is no tight loop. */
#define MOST_TRANSLATIONS 60
#define MOST_LOOP_EDGES 100
/* A burst in a loop is kept so short, or it would often end in another before it is timed. */
#define LOOP_LOG_NS 40e3
/* Much of the run would otherwise be in bursts, where the timer and the anchors see nothing. */
#define LONGEST_LOG_NS 400e3
#define SHORTEST_LOG 160
#define LOOP_GRAIN 16
#define WHOLE_BURSTS_PER_CUT 4
#define MOST_HALVINGS 8

void burst_limit_note(struct burst_limit *limit, bool was_cut_short)
{
	limit->halvings =
		CLAMP(limit->halvings + (was_cut_short ? 1 : -1.0f / WHOLE_BURSTS_PER_CUT), 0,
		      MOST_HALVINGS);
}

struct burst_plan burst_plan_at(const struct loop_speeds *speeds, struct burst_limit limit,
				location_t location, u32 length)
{
	const struct loop_speed *speed = hash_find(&speeds->table, location / LOOP_GRAIN);
	u32 longest = (u32)(USUAL_BURST / exp2f(limit.halvings));
	u32 branches = speed ? (u32)CLAMP(speed->branches, SHORTEST_LOG, longest) : longest;
	u32 counts = MIN(branches / LOGGED_PER_SHARD_COUNT, MOST_COUNTS_PER_SHARD);

	return (struct burst_plan){
		.budgets = { length ?: branches, counts / TIMED_PER_WARM_COUNT, counts },
		.most_translations = { MOST_TRANSLATIONS, MOST_TRANSLATIONS, 0 },
		.ringing = RING_ALWAYS,
	};
}

static bool is_plain_loop(const struct path *path)
{
	vec_for_each(step, &path->steps) {
		if (!step->edge ||
		    (step->edge->type != PERF_BR_COND && step->edge->type != PERF_BR_UNCOND))
			return false;
	}
	return path->steps.nr && path->steps.nr <= MOST_LOOP_EDGES;
}

void loop_speeds_note(struct loop_speeds *speeds, const struct path *path, double log_ns)
{
	double branches;

	if (!log_ns || path->steps.nr > MOST_LOOP_EDGES)
		return;
	branches = (is_plain_loop(path) ? LOOP_LOG_NS : LONGEST_LOG_NS) / log_ns *
		   (double)path->branches.nr;
	vec_for_each(step, &path->steps) {
		/* An edge that it takes seldom may be on its way from one loop to another. */
		if (!step->edge || (u64)step->visits * MOST_LOOP_EDGES < path->branches.nr)
			continue;
		for (u64 key = step->key.start / LOOP_GRAIN; key <= step->key.end / LOOP_GRAIN;
		     key++) {
			struct loop_speed *speed = hash_get(&speeds->table, key);

			/* One that was preempted should not shorten the next by much. */
			speed->branches = (float)MAX(branches, speed->branches / 2);
		}
	}
}

/* The program may have moved on after the log, and would then count in other shards. */
static bool has_stayed(const struct path *path, const u32 counted[NR_SHARDS])
{
	u16 used = 0, possible = 0, certain = 0;

	for (int i = 0; i < NR_SHARDS; i++)
		used |= counted[i] ? BIT(i) : 0;
	vec_for_each(step, &path->steps) {
		possible |= step->edge->shards;
		certain |= (u64)step->visits * NR_SHARDS >= path->branches.nr ? step->edge->shards :
										0;
	}
	return !(certain & ~used) && (!(used & ~possible) || path->steps.nr > 1);
}

struct burst_times burst_times_of(const struct slot *slot, const struct burst_plan *plan,
				  const struct path *path, const struct core_clock *clock,
				  u64 interrupted_at)
{
	bool was_evicted = burst_outcome(slot) == LEAVE_EVICTED;
	struct burst_times times = { .work = 1 };
	double points = 0, counts = 0;
	u32 counted[NR_SHARDS];

	if (!was_evicted || slot->phase > PHASE_LOG)
		times.log_ns = core_clock_ns(clock, slot->ticks[PHASE_LOG]);
	if (was_evicted || !is_plain_loop(path))
		return times;
	burst_counts(slot, plan, counted);
	for (int i = 0; i < NR_SHARDS; i++)
		counts += counted[i];
	vec_for_each(step, &path->steps)
		points += (double)step->visits * step->edge->points;
	if (!points || !plan->budgets[PHASE_TIME] || counts < plan->budgets[PHASE_TIME])
		return times;
	times.work += counts / points *
		      (1 + (double)plan->budgets[PHASE_WARM] / plan->budgets[PHASE_TIME]);
	if (!slot->translations[PHASE_TIME] && has_stayed(path, counted) &&
	    interrupted_at + slot->ticks[PHASE_TIME] + slot->chain_ticks < slot->started)
		times.timed_ns = core_clock_ns(clock, slot->ticks[PHASE_TIME]) * points / counts;
	return times;
}
