// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/calibration.h"

#include <sched.h>

#include "util/base/clock.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/multiply-chain.h"

#define SHORTEST_INTERVAL_NS (10 * NSEC_PER_MSEC)
#define LONGEST_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define READINGS_PER_VISIT 3
#define PERIODS_PER_VISIT 4
#define FEWEST_PERIODS 24

static bool move_to(int cpu, cpu_set_t *before)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	return !sched_getaffinity(0, sizeof(*before), before) &&
	       !sched_setaffinity(0, sizeof(only), &only);
}

void calibrate_beside(struct calibration *calibration, struct core_clock *clock, pid_t tid,
		      u64 period_ns)
{
	u64 now = monotonic_ns();
	int cpu = now < calibration->due_at ? -1 : task_running_cpu(tid);
	cpu_set_t before;
	bool has_moved;

	if (cpu < 0)
		return;
	has_moved = move_to(cpu, &before);
	for (int i = 0; i < READINGS_PER_VISIT; i++)
		core_clock_add(clock, chain_ticks());
	if (period_ns)
		timer_measure_losses(&calibration->losses, period_ns, PERIODS_PER_VISIT);
	if (has_moved)
		sched_setaffinity(0, sizeof(before), &before);
	calibration->due_at = monotonic_ns() + CLAMP((now - clock->first_ns) / 4,
						     SHORTEST_INTERVAL_NS, LONGEST_INTERVAL_NS);
}

double calibration_useful_share(struct calibration *calibration, u64 period_ns)
{
	struct timer_losses *losses = &calibration->losses;

	if (period_ns && losses->all_ns < FEWEST_PERIODS * period_ns)
		timer_measure_losses(losses, period_ns, FEWEST_PERIODS);
	/* With more lost, the clock itself must be too slow to show gaps. */
	return losses->lost_ns < losses->all_ns / 2 ?
		       1 - (double)losses->lost_ns / (double)losses->all_ns :
		       1;
}
