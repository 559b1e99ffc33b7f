// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/run-heading.h"

#include <math.h>

#include "ui/format.h"

/* With fewer, the standard error of a share can pass three points. */
#define ENOUGH_TIMER_SAMPLES 280
#define ENOUGH_BURSTS 20
#define NOTABLE_GUESSED_SHARE 0.25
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
	out_printf(out, "%" PRIu64 " timer sample%s", run->timer_samples,
		   run->timer_samples == 1 ? "" : "s");
	if (!run->lacks_facts)
		out_printf(out, ", %" PRIu64 " burst%s", run->bursts, run->bursts == 1 ? "" : "s");
}

bool format_run_time(struct out *out, const struct run_summary *run)
{
	if (!run->wall_ns)
		return false;
	format_duration(out, (double)run->wall_ns);
	out_str(out, " wall, ");
	format_duration(out, (double)run->user_ns);
	out_str(out, " user, ");
	format_duration(out, (double)run->kernel_ns);
	out_str(out, " kernel");
	return true;
}

static double kernel_percent(const struct run_summary *run)
{
	return percent_of((double)run->kernel_ns, (double)run->user_ns + (double)run->kernel_ns);
}

static bool has_few_bursts(const struct run_summary *run)
{
	return run->bursts < ENOUGH_BURSTS && !run->exact && !run->lacks_facts;
}

const char *run_limit_in_brief(const struct run_summary *run)
{
	if (kernel_percent(run) >= NOTABLE_KERNEL_PERCENT)
		return "The time in the kernel is in no row";
	if (run->timer_samples < ENOUGH_TIMER_SAMPLES)
		return "Few timer samples, so shares are rough";
	if (run->guessed_share >= NOTABLE_GUESSED_SHARE)
		return "Code without anchors, so counts and averages are rough";
	return has_few_bursts(run) ? "Few bursts, so counts and averages are rough" : NULL;
}

void describe_run_time(string_vec *lines, struct arena *arena, const struct run_summary *run)
{
	struct out text = { 0 };

	if (format_run_time(&text, run))
		vec_push(lines, arena_printf(arena, "Time: %s", out_string(&text)));
	out_free(&text);
}

void describe_run_limits(string_vec *lines, struct arena *arena, const struct run_summary *run)
{
	if (kernel_percent(run) >= NOTABLE_KERNEL_PERCENT)
		vec_push(
			lines,
			arena_printf(
				arena,
				"Shares are of user time; %.0f%% of the CPU time was in the kernel, which 'brperf record -e cpu-clock' samples too",
				kernel_percent(run)));
	if (run->timer_samples < ENOUGH_TIMER_SAMPLES)
		vec_push(
			lines,
			arena_printf(
				arena,
				"Few timer samples: a share may be off by %.0f points; record a longer run, or repeat the work",
				fmin(100 / sqrt((double)run->timer_samples + 1), 50)));
	if (run->guessed_share >= NOTABLE_GUESSED_SHARE)
		vec_push(
			lines,
			arena_printf(
				arena,
				"%.0f%% of the time is in code without anchors, such as a JIT's: its shares hold, but its counts and averages may be off by a factor of 2",
				100 * run->guessed_share));
	if (has_few_bursts(run))
		vec_push(
			lines,
			"Few bursts: counts and averages are rough; record a longer run, or with --overhead 10 or --exact");
}
