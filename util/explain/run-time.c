// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/run-time.h"

bool place_is_in_kernel(struct place place)
{
	if (!place.binary)
		return place.address >> 63;
	return binary_kind(place.binary) == BINARY_KERNEL ||
	       binary_kind(place.binary) == BINARY_MODULE;
}

static double sampled_in_kernel(const struct profile_event *clock)
{
	double period = 0;

	vec_for_each(hit, &clock->hits)
		period += place_is_in_kernel(hit->key) ? (double)hit->period : 0;
	return percent_of(period, (double)clock->period);
}

/* The software recorder's, if it is of all that the profile shows. */
static const struct run_summary *whole_run(const struct profile *profile)
{
	vec_for_each(event, &profile->events) {
		if ((*event)->run.wall_ns && (*event)->has_executions)
			return &(*event)->run;
	}
	return NULL;
}

static double divide_recorded_time(const struct run_summary *run, struct explanation *explanation)
{
	double total = (double)run->user_ns + (double)run->kernel_ns + (double)run->asleep_ns;

	explanation->seconds = total / NSEC_PER_SEC;
	explanation->kernel_share = percent_of((double)run->kernel_ns, total);
	explanation->asleep_share = percent_of((double)run->asleep_ns, total);
	return percent_of((double)run->user_ns, total);
}

double divide_run_time(const struct profile *profile, struct explanation *explanation)
{
	const struct profile_event *clock = profile_time(profile);

	if (whole_run(profile))
		return divide_recorded_time(whole_run(profile), explanation);
	if (!clock)
		return 100;
	if (event_is_clock(clock->event))
		explanation->seconds = (double)clock->period / NSEC_PER_SEC;
	explanation->kernel_share = sampled_in_kernel(clock);
	return 100;
}
