// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/run-heading.h"

#include <math.h>

#include "ui/format.h"

/* With fewer, the standard error of a share can pass three points. */
#define ENOUGH_TIMER_SAMPLES 280
#define ENOUGH_BURSTS 20
#define NOTABLE_KERNEL_PERCENT 10

const struct run_summary *profile_run(const struct profile *profile)
{
	vec_for_each(event, &profile->events) {
		if ((*event)->run.is_known)
			return &(*event)->run;
	}
	return NULL;
}

void format_evidence(struct out *out, const struct run_summary *run)
{
	out_printf(out, "%" PRIu64 " timer sample%s, %" PRIu64 " burst%s", run->timer_samples,
		   run->timer_samples == 1 ? "" : "s", run->bursts, run->bursts == 1 ? "" : "s");
}

void describe_run_time(string_vec *lines, struct arena *arena, const struct run_summary *run)
{
	struct out text = { 0 };

	if (!run->wall_ns)
		return;
	out_str(&text, "Time: ");
	format_duration(&text, (double)run->wall_ns);
	out_str(&text, " wall, ");
	format_duration(&text, (double)run->user_ns);
	out_str(&text, " user, ");
	format_duration(&text, (double)run->kernel_ns);
	out_str(&text, " kernel");
	vec_push(lines, arena_strdup(arena, out_string(&text)));
	out_free(&text);
}

void describe_run_limits(string_vec *lines, struct arena *arena, const struct run_summary *run,
			 bool exact)
{
	double kernel = percent_of((double)run->kernel_ns,
				   (double)run->user_ns + (double)run->kernel_ns);

	if (kernel >= NOTABLE_KERNEL_PERCENT)
		vec_push(
			lines,
			arena_printf(
				arena,
				"Shares are of user time; %.0f%% of the CPU time was in the kernel, which 'brperf record -e cpu-clock' samples too",
				kernel));
	if (run->timer_samples < ENOUGH_TIMER_SAMPLES)
		vec_push(
			lines,
			arena_printf(
				arena,
				"Few timer samples: a share may be off by %.0f points; record a longer run, or repeat the work",
				fmin(100 / sqrt((double)run->timer_samples + 1), 50)));
	if (run->bursts < ENOUGH_BURSTS && !exact)
		vec_push(
			lines,
			"Few bursts: counts and averages are rough; record a longer run, or with --overhead 10 or --exact");
}
