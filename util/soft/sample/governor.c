// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/governor.h"

#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

/* The program also has to fetch again what we have pushed out of the CPU's caches. */
#define AFTERMATH 1.25
#define SHORTEST_TIMER_PERIOD_NS 100e3
#define LONGEST_TIMER_PERIOD_NS 10e6
#define PERIOD_TOLERANCE 0.25
#define LONGEST_STOP_NS 3e6
#define LONGEST_CONTENDED_STOP_NS 400e3
#define FIRST_BURST_NS 200e3
#define SHORTEST_INTERVAL_NS 100e3
#define LONGEST_INTERVAL_NS 1e9
/* The first bursts cost the most, so a short run needs some credit. */
#define MOST_SAVED_NS 5e6
#define MOST_FOR_ROUTINE 0.5
#define FREE_BURSTS 10
/* With a margin, what LBR gives at perf's default rate: 4,000 stacks of 32 a second. */
#define WANTED_BRANCHES_PER_NS (142e3 / 1e9)
#define URGENT_BRANCHES 20e3
#define MOST_BRANCHES_OWED 200e3 /* either way */
#define MOST_CPU_PER_SAMPLED 1.7
/* Less than all of it, as cold code also costs the most beyond what we can see. */
#define EXTRA_FOR_NEW_BRANCHES 0.45
#define EXTRA_FOR_NEW_SAMPLES 0.3
#define STRETCH_FOR_NEWS 3 /* translating then costs far more than running on */
#define MUCH_NEWS 0.01 /* of a burst's branches */
#define MANY_NEW_SAMPLES 0.4
#define RECENT_NS 100e6
#define MOST_WEIGHT 0.1 /* of one look at the load, however long we were kept from it */
#define RECENT_SAMPLE 0.01
#define RECENT 0.1 /* the weight of the newest value in a running mean */

static void blend(double *mean, double value, double weight)
{
	*mean += (value - *mean) * weight;
}

/* A program with much code needs more of both bursts and timer samples, if a CPU is free. */
static double spare_extra(const struct governor *governor)
{
	return governor->extra * (1 - governor->contention);
}

static double extra_for_timer(const struct governor *governor)
{
	double news = MIN(governor->timer_news / MANY_NEW_SAMPLES, 1);

	return governor->timer_period_ns ?
		       spare_extra(governor) * EXTRA_FOR_NEW_SAMPLES * news * news :
		       0;
}

static double wanted_period(const struct governor *governor)
{
	double share = governor->overhead * TIMER_SHARE + extra_for_timer(governor);

	return CLAMP(governor->timer_sample_ns / share, governor->shortest_period_ns,
		     LONGEST_TIMER_PERIOD_NS);
}

void governor_start(struct governor *governor, double overhead, double extra,
		    double timer_sample_ns)
{
	cpu_set_t cpus;

	*governor = (struct governor){
		.overhead = overhead,
		.extra = extra,
		.timer_sample_ns = timer_sample_ns * AFTERMATH,
		.allowance_ns = MOST_SAVED_NS,
		.burst_ns = FIRST_BURST_NS,
		.load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
		.machine_cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.nr_cpus = sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE :
								       CPU_COUNT(&cpus),
	};
	if (!timer_sample_ns)
		return;
	governor->shortest_period_ns = timer_period(SHORTEST_TIMER_PERIOD_NS);
	governor->timer_period_ns = llround(wanted_period(governor));
}

void governor_end(struct governor *governor)
{
	if (governor->load_fd >= 0)
		close(governor->load_fd);
	governor->load_fd = -1;
}

static double timer_overhead(const struct governor *governor)
{
	return governor->timer_period_ns ? governor->timer_sample_ns / governor->timer_period_ns :
					   0;
}

static double urgency(const struct governor *governor)
{
	return CLAMP(governor->branches_owed / URGENT_BRANCHES, 0, 1);
}

double governor_budget(const struct governor *governor)
{
	double usual = governor->overhead * (governor->timer_period_ns ? 1 - TIMER_SHARE : 1);
	double for_news = spare_extra(governor) * EXTRA_FOR_NEW_BRANCHES * governor->burst_news;
	double most = usual + governor->extra - extra_for_timer(governor);

	return MAX(usual + for_news, most * urgency(governor));
}

/* More threads are ready to run than it has CPUs, with the recorder. */
static bool machine_is_crowded(const struct governor *governor)
{
	char text[128] = "";
	long ready = 0;

	if (pread(governor->load_fd, text, sizeof(text) - 1, 0) > 0)
		sscanf(text, "%*s %*s %*s %ld", &ready);
	return ready > governor->machine_cpus;
}

static void judge_contention(struct governor *governor, double wall_ns, double program_ns)
{
	double weight = MIN(wall_ns / (wall_ns + RECENT_NS), MOST_WEIGHT);

	blend(&governor->busy_cpus, program_ns / MAX(wall_ns, 1), weight);
	blend(&governor->crowding, machine_is_crowded(governor), weight);
	/* The first is for a program that is held to a few of the machine's CPUs. */
	governor->contention = MAX(2 * (governor->busy_cpus - governor->nr_cpus) + 1.8,
				   2 * governor->crowding - 0.4);
	governor->contention = CLAMP(governor->contention, 0, 1);
}

static void owe(struct governor *governor, double branches)
{
	governor->branches_owed = CLAMP(governor->branches_owed + branches, -MOST_BRANCHES_OWED,
					MOST_BRANCHES_OWED);
}

void governor_account(struct governor *governor, double wall_ns, double program_ns, double own_ns)
{
	double cpu_ns = governor_cpu_ns(governor, program_ns), routine_ns, earned_ns, period;

	judge_contention(governor, wall_ns, program_ns);
	governor->program_ns += cpu_ns;
	governor->cost_ns += own_ns * governor->contention + cpu_ns * timer_overhead(governor);
	owe(governor, cpu_ns * WANTED_BRANCHES_PER_NS);

	/* Following a script's processes may cost more than there is. A little must be left. */
	routine_ns = MAX(own_ns - governor->work_ns, 0) * governor->contention;
	governor->work_ns = 0;
	earned_ns = cpu_ns * governor_budget(governor);
	earned_ns -= MIN(routine_ns, earned_ns * MOST_FOR_ROUTINE);
	governor->allowance_ns = MIN(governor->allowance_ns, MOST_SAVED_NS) + earned_ns;

	period = wanted_period(governor);
	if (governor->timer_period_ns &&
	    fabs(period / (double)governor->timer_period_ns - 1) > PERIOD_TOLERANCE)
		governor->timer_period_ns = llround(period);
}

/* On a crowded machine, the rest of a long stop is the wait for a CPU that it has anyway. */
double governor_stop_cost(const struct governor *governor, double ns)
{
	return MIN(ns,
		   governor_is_contended(governor) ? LONGEST_CONTENDED_STOP_NS : LONGEST_STOP_NS);
}

void governor_charge(struct governor *governor, double ns)
{
	governor->allowance_ns -= ns;
	governor->cost_ns += ns;
}

void governor_note(struct governor *governor, double ns)
{
	governor->cost_ns += ns;
}

void governor_charge_burst(struct governor *governor, const struct burst_account *burst)
{
	double held_ns = burst->held_ns * AFTERMATH;
	double ns = held_ns + burst->work_ns * governor->contention;

	governor->bursts++;
	owe(governor, -burst->branches);
	blend(&governor->burst_news,
	      MIN(burst->new_branches / (MUCH_NEWS * burst->branches + 1), 1), RECENT);
	blend(&governor->burst_ns, MIN(ns, 4 * governor->burst_ns), RECENT);
	governor_charge(governor, held_ns);
	governor->allowance_ns -= burst->work_ns * governor->contention;
	governor->work_ns += burst->work_ns;
}

void governor_note_sample(struct governor *governor, bool is_new)
{
	blend(&governor->timer_news, is_new, RECENT_SAMPLE);
}

void governor_note_times(struct governor *governor, struct timer_times times)
{
	governor->all_ns += (double)times.all_ns;
	governor->sampled_ns += (double)times.sampled_ns;
}

double governor_cpu_ns(const struct governor *governor, double sampled_ns)
{
	return sampled_ns *
	       CLAMP(governor->all_ns / (governor->sampled_ns + 1), 1, MOST_CPU_PER_SAMPLED);
}

double governor_interval(const struct governor *governor)
{
	/* Slowing down as the allowance runs low keeps the bursts evenly spread. */
	double thrift = 1 + CLAMP(1 - governor->allowance_ns / MOST_SAVED_NS, 0, 3) / 2;

	return CLAMP(governor->burst_ns * thrift / governor_budget(governor), SHORTEST_INTERVAL_NS,
		     LONGEST_INTERVAL_NS);
}

double governor_stretch(const struct governor *governor)
{
	double for_news = (STRETCH_FOR_NEWS - 1) * governor->burst_news *
			  (1 - governor->contention);

	return 1 + MAX(for_news, governor->extra ? (MOST_STRETCH - 1) * urgency(governor) : 0);
}

bool governor_allows_burst(const struct governor *governor)
{
	return governor->allowance_ns > -MOST_SAVED_NS || governor->bursts < FREE_BURSTS;
}

bool governor_allows_cache(const struct governor *governor)
{
	return governor->allowance_ns > -MOST_SAVED_NS / 2 || governor->bursts < FREE_BURSTS;
}

bool governor_is_contended(const struct governor *governor)
{
	return governor->contention > 0.3;
}

bool governor_finds_news(const struct governor *governor)
{
	return governor->burst_news > 0.5;
}

double governor_overhead(const struct governor *governor)
{
	return governor->program_ns ? governor->cost_ns / governor->program_ns : 0;
}
