// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/accounting.h"

#include "util/base/clock.h"
#include "util/soft/sample/following.h"

/* Reading the CPU time interrupts the program. */
#define ACCOUNT_EVERY_NS (20 * NSEC_PER_MSEC)

static void earn(struct sampler *sampler, double program_ns)
{
	budget_earn(&sampler->budget, program_ns);
	sampler->due_ns += program_ns;
}

static void account_for_samples(struct sampler *sampler)
{
	if (sampler->has_timers)
		earn(sampler, sampler->sampled_ns);
	else
		sampler->explained_ns += sampler->sampled_ns;
	sampler->sampled_ns = 0;
}

/* The timer leaves out the kernel, so what it and our stops do not explain was spent there. */
void account_for_all(struct sampler *sampler, bool was_enabled)
{
	u64 cpu_ns = following_cpu_ns(sampler), now = monotonic_ns();
	double spent_ns = (double)(cpu_ns - MIN(sampler->cpu_ns, cpu_ns));

	account_for_samples(sampler);
	if (was_enabled) {
		double kernel_ns = spent_ns - sampler->explained_ns;

		earn(sampler, sampler->has_timers ? MAX(kernel_ns, 0) : spent_ns);
		sampler->kernel_ns += kernel_ns;
		sampler->run->wall_ns += now - sampler->accounted_at;
	} else {
		vec_for_each(entry, &sampler->tasks.threads)
			entry->thread->cpu_ns_at_stop = entry->thread->cpu_ns;
	}
	sampler->cpu_ns = cpu_ns;
	sampler->explained_ns = 0;
	sampler->accounted_at = now;
}

void account_for_tick(struct sampler *sampler, bool was_enabled)
{
	u64 own_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	if (!sampler->has_timers || monotonic_ns() - sampler->accounted_at >= ACCOUNT_EVERY_NS)
		account_for_all(sampler, was_enabled);
	else
		account_for_samples(sampler);
	sampler->nr_running = 0;
	vec_for_each(entry, &sampler->tasks.threads)
		sampler->nr_running += entry->thread->has_run;
	cpu_load_look(&sampler->load, sampler->nr_running);
	budget_spend(&sampler->budget, (double)(own_ns - sampler->own_cpu_ns) *
					       cpu_load_loss(&sampler->load, sampler->nr_running));
	sampler->own_cpu_ns = own_ns;
}
