// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/timer.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/compare.h"
#include "util/data/abi.h"
#include "util/record/proc.h"

#define RING_PAGES 4
#define SHORTEST_GAP_NS 1000
#define COSTING_PERIOD_NS 100000
#define COSTING_PERIODS 15
#define CHEAPEST_SAMPLE_NS 3000 /* the gap does not show what it does to the caches */

bool timer_open(struct timer *timer, pid_t tid, u64 period_ns)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.sample_type = PERF_SAMPLE_IP,
	};
	struct error err;

	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.comm = 1;
	attr.mmap = 1;
	attr.mmap_data = 1;
	*timer = (struct timer){ .period_ns = period_ns,
				 .fd = perf_event_open(&attr, tid, -1, -1) };
	if (timer->fd >= 0 && ring_map(&timer->ring, timer->fd, RING_PAGES, &err) < 0)
		timer_close(timer);
	return timer->fd >= 0;
}

void timer_set_period(struct timer *timer, u64 period_ns)
{
	if (timer->fd >= 0 && timer->period_ns != period_ns &&
	    !ioctl(timer->fd, PERF_EVENT_IOC_PERIOD, &period_ns))
		timer->period_ns = period_ns;
}

void timer_close(struct timer *timer)
{
	if (timer->fd < 0)
		return;
	ring_unmap(&timer->ring);
	close(timer->fd);
	timer->fd = -1;
}

bool timer_next(struct timer *timer, struct timer_news *news)
{
	const struct perf_event_header *record;

	while (timer->fd >= 0 && (record = ring_next(&timer->ring))) {
		const u64 *words = (const u64 *)(record + 1);

		if (record->type == PERF_RECORD_SAMPLE)
			*news = (struct timer_news){ TIMER_SAMPLE, words[0], 0 };
		else if (record->type == PERF_RECORD_MMAP)
			*news = (struct timer_news){ record->misc & PERF_RECORD_MISC_MMAP_DATA ?
							     TIMER_DATA_MAPPING :
							     TIMER_CODE_MAPPING,
						     words[1], words[2] };
		else if (record->type == PERF_RECORD_COMM &&
			 !(record->misc & PERF_RECORD_MISC_COMM_EXEC))
			*news = (struct timer_news){ TIMER_RENAMING, words[0] >> 32, 0 };
		else if (record->type == PERF_RECORD_LOST)
			*news = (struct timer_news){ TIMER_LOSS, 0, 0 };
		else
			continue;
		timer->sampled_ns += news->kind == TIMER_SAMPLE ? timer->period_ns : 0;
		return true;
	}
	return false;
}

struct timer_times timer_take_times(struct timer *timer)
{
	struct timer_times times = { 0 };
	u64 count;

	if (timer->fd >= 0 && read(timer->fd, &count, sizeof(count)) == sizeof(count)) {
		times = (struct timer_times){ count - timer->taken_ns, timer->sampled_ns };
		timer->taken_ns = count;
		timer->sampled_ns = 0;
	}
	return times;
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

double timer_sample_cost_ns(void)
{
	u32 gaps[COSTING_PERIODS];
	struct timer timer;

	if (!timer_open(&timer, 0, COSTING_PERIOD_NS))
		return 0;
	for (int i = 0; i < COSTING_PERIODS; i++)
		gaps[i] = longest_gap_within(COSTING_PERIOD_NS);
	timer_close(&timer);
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
	struct timer timer;

	if (!timer_open(&timer, 0, period_ns))
		return;
	/* The first sample is dearer, and none should come just as we begin or end. */
	watch_for_gaps(&(struct timer_losses){ 0 }, period_ns, period_ns * 3 / 2);
	watch_for_gaps(losses, period_ns, period_ns * periods);
	timer_close(&timer);
}
