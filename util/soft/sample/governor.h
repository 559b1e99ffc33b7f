/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SAMPLE_GOVERNOR_H
#define BRPERF_SOFT_SAMPLE_GOVERNOR_H

#include "util/soft/trace/timer.h"

/* Holds what recording costs the program to a share of the program's CPU time. */
struct governor {
	double overhead; /* that share */
	double extra; /* what may be added to it, while bursts are too few or still bring news */
	double allowance_ns; /* earned for bursts and not yet spent */
	double burst_ns; /* what a burst has cost of late */
	double burst_news, timer_news; /* from 0 to 1: how much of what they see of late is new */
	double branches_owed; /* of those that LBR would have given */
	double all_ns, sampled_ns; /* the sums of struct timer_times */
	double busy_cpus; /* with the program, of late */
	double crowding; /* the share of the time that the machine has had no CPU to spare */
	double contention; /* from 0, while a CPU is free for the recorder, to 1 */
	double work_ns; /* of the recorder, charged since the last account */
	double program_ns, cost_ns;
	double timer_sample_ns; /* what one costs */
	u64 bursts;
	u64 timer_period_ns, shortest_period_ns; /* 0 without a timer */
	unsigned int nr_cpus; /* that we may use */
	long machine_cpus;
	int load_fd;
};

struct burst_account {
	double branches, new_branches; /* the latter on edges that no burst has had before */
	double held_ns; /* it held its thread up for so long */
	double work_ns; /* and reading it took the recorder so long */
};

#define TIMER_SHARE (1 / 3.0) /* of the overhead; bursts have the rest */

/* @overhead and @extra are fractions. @timer_sample_ns is 0 if our stops must sample the time. */
void governor_start(struct governor *governor, double overhead, double extra,
		    double timer_sample_ns);
void governor_end(struct governor *governor);
/* In @wall_ns since the last call, the program has used @program_ns of CPU time, and the recorder
 * @own_ns. */
void governor_account(struct governor *governor, double wall_ns, double program_ns, double own_ns);
/* How much of a stop of @ns is our doing. */
double governor_stop_cost(const struct governor *governor, double ns);
/* The program has been held up, other than by a burst. */
void governor_charge(struct governor *governor, double ns);
/* The program has been held up where fewer bursts would not help, as by its own signals. */
void governor_note(struct governor *governor, double ns);
void governor_charge_burst(struct governor *governor, const struct burst_account *burst);
/* @is_new: it is the first at its instruction. */
void governor_note_sample(struct governor *governor, bool is_new);
void governor_note_times(struct governor *governor, struct timer_times times);

/* The CPU time that goes with so much in timer samples. */
double governor_cpu_ns(const struct governor *governor, double sampled_ns);
/* The share of the program's time that bursts may cost now. */
double governor_budget(const struct governor *governor);
/* How much CPU time a thread should have between its bursts. */
double governor_interval(const struct governor *governor);
/* From 1 to MOST_STRETCH: a long burst gives its branches for less. */
double governor_stretch(const struct governor *governor);
#define MOST_STRETCH 8
bool governor_allows_burst(const struct governor *governor);
/* For one more process. Without, the bursts go to those that have paid for theirs. */
bool governor_allows_cache(const struct governor *governor);
bool governor_is_contended(const struct governor *governor);
/* Whether most bursts still come to new code. */
bool governor_finds_news(const struct governor *governor);
/* So far, as a fraction of the native time. */
double governor_overhead(const struct governor *governor);

#endif
