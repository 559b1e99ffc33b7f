// SPDX-License-Identifier: GPL-2.0-or-later
/* A plan in words: what it records, and why it recorded nothing. */
#include "util/base/clock.h"
#include "util/record/plan.h"

static bool is_timer(const struct planned_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

const char *plan_source_of_samples(const struct plan *plan)
{
	bool only_timers = true;

	vec_for_each(event, plan) {
		if (event->attr.type != PERF_TYPE_SOFTWARE &&
		    event->attr.type != PERF_TYPE_TRACEPOINT)
			return "hardware engine";
		only_timers &= is_timer(event) || event->is_tracker;
	}
	return only_timers ? "the kernel's timer" : "the kernel's events";
}

static const struct pmu *branch_pmu(const struct plan *plan)
{
	vec_for_each(event, plan)
		if (planned_branches(event))
			return plan_core_pmu(plan, event);
	return NULL;
}

static u64 all_branch_filters(const struct plan *plan)
{
	u64 all = 0;

	vec_for_each(event, plan)
		all |= planned_branches(event);
	return all;
}

bool plan_promises_cycles(const struct plan *plan)
{
	const struct pmu *pmu = branch_pmu(plan);
	u64 filters = all_branch_filters(plan);

	return pmu && !pmu_lacks_cycles(pmu) && filters & PERF_SAMPLE_BRANCH_ANY &&
	       !(filters & (PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_CALL_STACK));
}

static void describe_branches(const struct plan *plan, struct out *out)
{
	const struct pmu *pmu = branch_pmu(plan);

	if (!pmu) {
		out_str(out, "plain samples, without branch stacks");
		return;
	}
	out_printf(out, "the CPU records stacks of %u branches", pmu->branches);
	if (plan->conceded.brs_event)
		out_printf(out, " (BRS: no cycles, a sample every %" PRIu64 " taken branches)",
			   plan->v[0].attr.sample_period);
	else if (pmu_lacks_cycles(pmu))
		out_printf(out, " (no cycles%s)",
			   plan->request->software_would_do ? ", which --engine soft estimates" :
							      "");
	if (all_branch_filters(plan) & PERF_SAMPLE_BRANCH_COUNTERS)
		out_printf(out, ", with counters%s",
			   plan->conceded.no_counters ? " on some cores" : "");
	else if (plan->conceded.no_counters)
		out_str(out, ", but has no branch counters");
}

void plan_describe(const struct plan *plan, struct out *out)
{
	const struct concessions *conceded = &plan->conceded;

	describe_branches(plan, out);
	if (conceded->timer_for_cycles)
		out_str(out, "; a timer stands in for cycles, which no PMU here counts");
	if (conceded->less_precise)
		out_str(out, "; less precise than asked, as the CPU allows no more");
	if (conceded->no_kernel)
		out_str(out, "; user space only, as perf_event_paranoid allows no more");
	if (conceded->no_inherited_reads && plan->request->force_inherit)
		out_str(out, "; without :S, as this kernel could not follow threads with it");
}

void plan_explain_no_samples(const struct plan *plan, u64 count, struct notes *notes)
{
	const struct planned_event *first = &plan->v[0];
	const struct perf_event_attr *attr = &first->attr;
	/* For a frequency, the kernel's first guess is at most one event a nanosecond. */
	u64 period = attr->freq ? NSEC_PER_SEC / attr->sample_freq : attr->sample_period;

	if (!count)
		notes_add(notes, "no samples: '%s' never occurred while it was counted",
			  first->spec.name);
	else if (count <= period || !first->on_core)
		notes_add(
			notes,
			"no samples: the run was too short for this rate; give it more work, or %s",
			attr->freq ? "raise -F" : "lower -c");
	else
		notes_add(notes, "no samples, although '%s' occurred %" PRIu64 " times: %s",
			  first->spec.name, count,
			  attr->precise_ip ?
				  "this CPU may not sample it precisely; leave out the p" :
				  "the PMU gave no interrupts, as under some hypervisors");
}
