/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_GOVERNOR_H
#define BRPERF_SOFT_GOVERNOR_H

#include "util/base/types.h"

/* Of a longer stop, the rest is the wait for a CPU, which a crowded machine has anyway. */
#define LONGEST_STOP_NS 400e3

/* Holds what recording costs the program to a share of the program's CPU time. */
struct governor {
	double budget; /* that share, less the timer's */
	double extra; /* what may be added to it while bursts bring too few branches */
	double allowance_ns; /* earned and not yet spent */
	double burst_ns; /* what a burst has cost of late */
	double burst_branches; /* and what it has brought */
	double busy_cpus; /* with the program, of late */
	double crowding; /* the share of the time that the machine has had no CPU to spare */
	double contention; /* from 0, while a CPU is free for the recorder, to 1 */
	double work_ns; /* of the recorder, charged since the last account */
	double program_ns, cost_ns;
	u64 timer_period_ns, bursts;
	unsigned int nr_cpus; /* that we may use */
	long machine_cpus;
	int load_fd;
};

/* @overhead is a fraction. @has_timer: the kernel samples the time, so we need not. */
void governor_start(struct governor *governor, double overhead, bool has_timer);
void governor_end(struct governor *governor);
/* In @wall_ns since the last call, the program has used @program_ns of CPU time, and the recorder
 * @own_ns. */
void governor_account(struct governor *governor, double wall_ns, double program_ns, double own_ns);
/* The program has been held up, other than by a burst. */
void governor_charge(struct governor *governor, double ns);
/* The recorder has spent CPU time that it could have saved. */
void governor_charge_work(struct governor *governor, double ns);
/* The program has been held up where fewer bursts would not help, as by its own signals. */
void governor_note(struct governor *governor, double ns);
/* A burst has held its thread up for @held_ns, and reading it took the recorder @work_ns. */
void governor_charge_burst(struct governor *governor, size_t branches, double held_ns,
			   double work_ns);

/* How much CPU time a thread should have between its bursts. */
double governor_interval(const struct governor *governor);
bool governor_allows_burst(const struct governor *governor);
/* For one more process. Without, the bursts go to those that have paid for theirs. */
bool governor_allows_cache(const struct governor *governor);
bool governor_is_contended(const struct governor *governor);
/* Whether the recorder may translate ahead. */
bool governor_allows_work(const struct governor *governor);
/* So far, as a fraction of the native time. */
double governor_overhead(const struct governor *governor);

#endif
