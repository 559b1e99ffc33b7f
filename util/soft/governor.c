// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/governor.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "util/soft/timer.h"

#define TIMER_SAMPLE_NS 6000 /* in a VM; less on bare metal */
#define TIMER_SHARE 0.3
#define SHORTEST_TIMER_PERIOD_NS 100e3
#define LONGEST_TIMER_PERIOD_NS 10e6
#define FIRST_BURST_NS 200e3
#define SHORTEST_INTERVAL_NS 100e3
#define LONGEST_INTERVAL_NS 1e9
/* Bursts before the code is translated cost the most, so a short run needs some credit. */
#define MOST_SAVED_NS 5e6
#define MOST_FOR_ROUTINE 0.5
#define FREE_BURSTS 10
/* With a margin, what LBR gives at perf's default rate: 4,000 stacks of 32 a second. */
#define WANTED_BRANCHES_PER_NS (200e3 / 1e9)
#define RECENT_NS 100e6
#define RECENT 0.05 /* the weight of the newest value in a running mean */

void governor_start(struct governor *governor, double overhead, bool has_timer)
{
	double period = CLAMP(TIMER_SAMPLE_NS / (overhead * TIMER_SHARE), SHORTEST_TIMER_PERIOD_NS,
			      LONGEST_TIMER_PERIOD_NS);
	cpu_set_t cpus;

	*governor = (struct governor){
		.budget = overhead,
		.allowance_ns = MOST_SAVED_NS,
		.burst_ns = FIRST_BURST_NS,
		.burst_branches = 1000,
		.load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
		.machine_cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.timer_period_ns = has_timer ? timer_period(period) : 0,
		.nr_cpus = sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE :
								       CPU_COUNT(&cpus),
	};
	if (has_timer)
		governor->budget = MAX(overhead - TIMER_SAMPLE_NS / period, overhead / 2);
}

void governor_end(struct governor *governor)
{
	if (governor->load_fd >= 0)
		close(governor->load_fd);
	governor->load_fd = -1;
}

static double budget(const struct governor *governor)
{
	double needed = WANTED_BRANCHES_PER_NS * governor->burst_ns /
			MAX(governor->burst_branches, 1);

	return CLAMP(needed, governor->budget, governor->budget + governor->extra);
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

void governor_account(struct governor *governor, double wall_ns, double program_ns, double own_ns)
{
	double weight = wall_ns / (wall_ns + RECENT_NS), routine_ns, earned_ns;

	governor->busy_cpus += (program_ns / MAX(wall_ns, 1) - governor->busy_cpus) * weight;
	governor->crowding += (machine_is_crowded(governor) - governor->crowding) * weight;
	/* The first is for a program that is held to a few of the machine's CPUs. */
	governor->contention = MAX(2 * (governor->busy_cpus - governor->nr_cpus) + 1.8,
				   2 * governor->crowding - 0.4);
	governor->contention = CLAMP(governor->contention, 0, 1);
	governor->program_ns += program_ns;
	governor->cost_ns += own_ns * governor->contention;
	/* Following a script's processes can cost more than all there is, and must leave a little.
	 */
	routine_ns = MAX(own_ns - governor->work_ns, 0) * governor->contention;
	governor->work_ns = 0;
	earned_ns = program_ns * budget(governor);
	earned_ns -= MIN(routine_ns, earned_ns * MOST_FOR_ROUTINE);
	governor->allowance_ns = MIN(governor->allowance_ns, MOST_SAVED_NS) + earned_ns;
}

void governor_charge(struct governor *governor, double ns)
{
	governor->allowance_ns -= ns;
	governor->cost_ns += ns;
}

void governor_charge_work(struct governor *governor, double ns)
{
	governor->allowance_ns -= ns * governor->contention;
	governor->work_ns += ns;
}

void governor_note(struct governor *governor, double ns)
{
	governor->cost_ns += ns;
}

void governor_charge_burst(struct governor *governor, size_t branches, double held_ns,
			   double work_ns)
{
	double ns = held_ns + work_ns * governor->contention;

	governor->bursts++;
	governor->burst_branches += ((double)branches - governor->burst_branches) * RECENT;
	governor->burst_ns += (MIN(ns, 4 * governor->burst_ns) - governor->burst_ns) * RECENT;
	governor_charge(governor, held_ns);
	governor_charge_work(governor, work_ns);
}

double governor_interval(const struct governor *governor)
{
	/* Slowing down as the allowance runs low keeps the bursts evenly spread. */
	double thrift = 1 + 2 * CLAMP(1 - governor->allowance_ns / MOST_SAVED_NS, 0, 2);

	return CLAMP(governor->burst_ns * thrift / budget(governor), SHORTEST_INTERVAL_NS,
		     LONGEST_INTERVAL_NS);
}

bool governor_allows_burst(const struct governor *governor)
{
	return governor->allowance_ns > -MOST_SAVED_NS || governor->bursts < FREE_BURSTS;
}

bool governor_allows_cache(const struct governor *governor)
{
	return governor->allowance_ns > 0 || governor->bursts < FREE_BURSTS;
}

bool governor_is_contended(const struct governor *governor)
{
	return governor->contention > 0.3;
}

bool governor_allows_work(const struct governor *governor)
{
	return governor->contention < 0.1 || governor->allowance_ns > 0;
}

double governor_overhead(const struct governor *governor)
{
	double timer = governor->timer_period_ns ?
			       (double)TIMER_SAMPLE_NS / governor->timer_period_ns :
			       0;

	return governor->program_ns ? timer + governor->cost_ns / governor->program_ns : 0;
}
