/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What sampling may cost the program, and how that is divided. */
#ifndef BRPERF_SOFT_SAMPLE_BUDGET_H
#define BRPERF_SOFT_SAMPLE_BUDGET_H

#include "util/soft/trace/task-events.h"

struct budget_terms {
	double flat_share; /* or 0 */
	bool starts_dense;
	unsigned int runs; /* of the command, of which this is one */
};

/*
 * Costs are shares of the program's CPU time. A command is sampled densely at first, when a person
 * does not feel it, and then ever more thinly.
 */
struct budget {
	struct budget_terms terms;
	double sample_ns; /* what a timer sample costs; 0 if there are no timers */
	int quickest_timer; /* that the recorder has kept up with */
	double program_ns;
	double saved_ns; /* earned for bursts, and not spent yet */
	double burst_ns; /* what one has cost of late */
};

void budget_start(struct budget *budget, struct budget_terms terms, double sample_ns);
/* Gives @events a timer for each period that may be needed. */
void budget_plan_timers(const struct budget *budget, struct task_events *events);
/* The one that should run now. */
int budget_timer(const struct budget *budget, const struct task_events *events);

/* The program has run for so much longer. */
void budget_earn(struct budget *budget, double program_ns);
void budget_spend(struct budget *budget, double ns);
void budget_spend_on_burst(struct budget *budget, double ns);

/* Of all that recording may cost now, and of that for anchors and for bursts. */
double budget_share(const struct budget *budget);
double budget_anchor_share(const struct budget *budget);
double budget_burst_share(const struct budget *budget);
/* The program's CPU time from one burst to the next. */
double budget_burst_interval(const struct budget *budget);

#endif
