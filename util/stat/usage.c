// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stat/usage.h"

#include <sys/resource.h>

#include "util/base/clock.h"
#include "util/data/abi.h"

void usage_begin(struct usage *usage)
{
	*usage = (struct usage){ 0 };
	usage_end(usage);
}

void usage_end(struct usage *usage)
{
	struct rusage now;

	getrusage(RUSAGE_CHILDREN, &now);
	*usage = (struct usage){
		.user_ns = timeval_ns(now.ru_utime) - usage->user_ns,
		.system_ns = timeval_ns(now.ru_stime) - usage->system_ns,
		.switches = now.ru_nvcsw + now.ru_nivcsw - usage->switches,
		.minor_faults = now.ru_minflt - usage->minor_faults,
		.major_faults = now.ru_majflt - usage->major_faults,
	};
}

void usage_stand_in(const struct usage *usage, struct count *count)
{
	u64 cpu_ns = usage->user_ns + usage->system_ns, value;

	if (count->type != PERF_TYPE_SOFTWARE)
		return;
	if (count_is_clock(count))
		value = cpu_ns;
	else if (count->config == PERF_COUNT_SW_CONTEXT_SWITCHES)
		value = usage->switches;
	else if (count->config == PERF_COUNT_SW_PAGE_FAULTS)
		value = usage->minor_faults + usage->major_faults;
	else if (count->config == PERF_COUNT_SW_PAGE_FAULTS_MIN)
		value = usage->minor_faults;
	else if (count->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
		value = usage->major_faults;
	else
		return;
	count_set(count, (double)value, SOURCE_MEASURED);
	count->enabled_ns = count->running_ns = (double)cpu_ns;
}
