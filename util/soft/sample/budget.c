// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/budget.h"

#include <math.h>

#include "util/base/clock.h"
#include "util/soft/trace/timer-cost.h"

/*
 * Two parts fade, each by e in its time. The first adds up to 0.24 s, as the 0.4 s that a command
 * may lose must also hold the recorder's start and its last pass.
 */
#define FIRST_SHARE 0.16
#define FIRST_NS 1.5e9
#define EARLY_SHARE 0.02
#define EARLY_NS 60e9
#define LASTING_SHARE 0.015

#define MOST_ANCHOR_SHARE 0.04
#define ANCHOR_PART 0.3
#define TIMER_PART 0.5 /* of what anchors leave; bursts have the rest */
#define SHORTEST_PERIOD_NS (100 * NSEC_PER_USEC)
#define RESERVE_PERIOD_NS 2e6 /* for when samples get lost */
#define LONGEST_PERIOD_NS (10 * NSEC_PER_MSEC)
/* A run starts with as much, as its first bursts cost the most. */
#define MOST_SAVED_NS 8e6
#define FIRST_BURST_NS 200e3
#define WEIGHT_OF_BURST 0.1

/*
 * Repeats are for timing, and sampling slows a program that needs its caches by more than it is
 * known to cost. So each repeat gets little more than the lasting share, unless it is brief.
 */
static double share_at(const struct budget *budget, double ns)
{
	double runs = budget->terms.runs;
	double first = budget->terms.starts_dense * FIRST_SHARE * exp(-ns * runs * runs / FIRST_NS);

	return budget->terms.flat_share ?:
		       first + EARLY_SHARE / runs * exp(-ns / EARLY_NS) + LASTING_SHARE;
}

static double anchor_part_of(double share)
{
	return MIN(share * ANCHOR_PART, MOST_ANCHOR_SHARE);
}

static double period_for(const struct budget *budget, double share)
{
	return CLAMP(budget->sample_ns * (1 + 1 / ((share - anchor_part_of(share)) * TIMER_PART)),
		     SHORTEST_PERIOD_NS, LONGEST_PERIOD_NS);
}

void budget_start(struct budget *budget, struct budget_terms terms, double sample_ns)
{
	*budget = (struct budget){ .terms = terms,
				   .sample_ns = sample_ns,
				   .saved_ns = MOST_SAVED_NS,
				   .burst_ns = FIRST_BURST_NS };
}

void budget_plan_timers(const struct budget *budget, struct task_events *events)
{
	double first = period_for(budget, share_at(budget, 0));
	double ratio = MAX(period_for(budget, share_at(budget, INFINITY)), RESERVE_PERIOD_NS) /
		       first;
	int steps = (int)CLAMP(lround(log2(ratio)), 0,
			       budget->terms.flat_share ? 1 : TASK_EVENTS_MOST_TIMERS - 1);

	events->nr_timers = steps + 1;
	for (int i = 0; i <= steps; i++)
		events->periods_ns[i] =
			timer_period(llround(first * pow(ratio, (double)i / MAX(steps, 1))));
}

int budget_timer(const struct budget *budget, const struct task_events *events)
{
	double wanted = period_for(budget, budget_share(budget));
	int timer = budget->quickest_timer;

	while (timer + 1 < events->nr_timers &&
	       (double)events->periods_ns[timer] * (double)events->periods_ns[timer + 1] <
		       wanted * wanted)
		timer++;
	return timer;
}

double budget_share(const struct budget *budget)
{
	return share_at(budget, budget->program_ns);
}

double budget_anchor_share(const struct budget *budget)
{
	return anchor_part_of(budget_share(budget));
}

double budget_burst_share(const struct budget *budget)
{
	return (budget_share(budget) - budget_anchor_share(budget)) *
	       (budget->sample_ns ? 1 - TIMER_PART : 1);
}

void budget_earn(struct budget *budget, double program_ns)
{
	budget->saved_ns = MIN(budget->saved_ns + program_ns * budget_burst_share(budget),
			       MOST_SAVED_NS);
	budget->program_ns += program_ns;
}

void budget_spend(struct budget *budget, double ns)
{
	budget->saved_ns -= ns;
}

void budget_spend_on_burst(struct budget *budget, double ns)
{
	budget_spend(budget, ns);
	budget->burst_ns += WEIGHT_OF_BURST * (MIN(ns, 4 * budget->burst_ns) - budget->burst_ns);
}

/* It grows smoothly with a debt, so that bursts stay evenly spread. */
double budget_burst_interval(const struct budget *budget)
{
	double thrift = budget->saved_ns > 0 ? 1 - budget->saved_ns / MOST_SAVED_NS / 2 :
					       1 - budget->saved_ns / MOST_SAVED_NS;

	return budget->burst_ns * thrift / budget_burst_share(budget);
}
