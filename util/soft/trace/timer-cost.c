// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/timer-cost.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/compare.h"
#include "util/record/proc.h"
#include "util/record/ring.h"
#include "util/soft/trace/task-events.h"

#define SHORTEST_GAP_NS 1000
#define COSTING_PERIOD_NS 100000
#define COSTING_PERIODS 31
#define COSTING_STACK_BYTES 16384
#define COSTING_RING_SIZE (4096 + 4 * COSTING_STACK_BYTES)
#define CHEAPEST_SAMPLE_NS 3000 /* the gap does not show what it does to the caches */

static int start_own_timer(u64 period_ns, bool with_stack)
{
	struct perf_event_attr attr = user_timer_attr(period_ns);

	attr.disabled = 0;
	if (with_stack)
		stack_snapshot_request(&attr, COSTING_STACK_BYTES);
	return perf_event_open(&attr, 0, -1, -1);
}

u64 timer_period(u64 wanted_ns)
{
	long most_per_second = proc_kernel_setting("perf_event_max_sample_rate", 0);

	return most_per_second > 0 ? MAX(wanted_ns, NSEC_PER_SEC * 5 / 4 / most_per_second) :
				     wanted_ns;
}

static u32 longest_gap_within(u64 ns)
{
	u64 before = monotonic_ns(), end = before + ns, longest = 0;

	while (before < end) {
		u64 now = monotonic_ns();

		longest = MAX(longest, now - before);
		before = now;
	}
	return MIN(longest, ns);
}

double timer_sample_cost_ns(bool with_stack)
{
	u32 gaps[COSTING_PERIODS];
	void *ring;
	int timer;

	timer = start_own_timer(COSTING_PERIOD_NS, with_stack);
	if (timer < 0)
		return 0;
	/* Stacks are copied only if there is a ring. One that we cannot write to never fills. */
	ring = mmap(NULL, COSTING_RING_SIZE, PROT_READ, MAP_SHARED, timer, 0);
	for (int i = 0; i < COSTING_PERIODS; i++)
		gaps[i] = longest_gap_within(COSTING_PERIOD_NS);
	if (ring != MAP_FAILED)
		munmap(ring, COSTING_RING_SIZE);
	close(timer);
	qsort(gaps, COSTING_PERIODS, sizeof(*gaps), compare_u32);
	return MAX(gaps[COSTING_PERIODS / 2], CHEAPEST_SAMPLE_NS);
}

static void watch_for_gaps(struct timer_losses *losses, u64 period_ns, u64 ns)
{
	u64 before = monotonic_ns(), end = losses->all_ns + ns;

	while (losses->all_ns < end) {
		u64 now = monotonic_ns(), gap = now - before;

		/* During a longer gap we were not running, and the timer did not count. */
		if (gap < period_ns) {
			losses->all_ns += gap;
			losses->lost_ns += gap < SHORTEST_GAP_NS ? 0 : gap;
		}
		before = now;
	}
}

void timer_measure_losses(struct timer_losses *losses, u64 period_ns, u32 periods)
{
	int timer = start_own_timer(period_ns, false);

	if (timer < 0)
		return;
	/* The first sample costs more, and none should come just as we begin or end. */
	watch_for_gaps(&(struct timer_losses){ 0 }, period_ns, period_ns * 3 / 2);
	watch_for_gaps(losses, period_ns, period_ns * periods);
	close(timer);
}
