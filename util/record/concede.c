// SPDX-License-Identifier: GPL-2.0-or-later
/* What to give up, so that the kernel accepts an event that it refused. */
#include <errno.h>

#include "util/record/probe.h"

static void add_user_modifier(struct plan *plan, struct event_spec *spec)
{
	bool joined = *spec->modifiers.letters || strchr(spec->name, '/');

	if (!spec->renamed)
		spec->name = arena_printf(&plan->arena, "%s%su", spec->name, joined ? "" : ":");
}

static bool is_unrestricted(const struct planned_event *event)
{
	return !event->attr.exclude_kernel && !event->attr.exclude_user &&
	       !event->spec.modifiers.kernel && !(planned_branches(event) & PRIVILEGED_BRANCHES);
}

static bool concede_kernel(struct plan *plan, const struct planned_event *refused)
{
	if (!is_unrestricted(refused))
		return false;
	vec_for_each(event, plan) {
		if (!is_unrestricted(event))
			continue;
		event->attr.exclude_kernel = event->attr.exclude_hv = 1;
		/* perf picks cycles:Pu for such a user from the start, and u implies this. */
		event->attr.exclude_guest |= plan->request->default_events;
		add_user_modifier(plan, &event->spec);
	}
	return plan->conceded.no_kernel = true;
}

/* A new kernel wants an ordinary user to renounce its frames, even in samples of user space. */
static bool concede_kernel_frames(struct planned_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN) || !attr->exclude_kernel ||
	    attr->exclude_callchain_kernel)
		return false;
	attr->exclude_callchain_kernel = 1;
	return true;
}

/* Following threads matters more than reading totals, unless the user asked for them by :S. */
static void give_up_inherited_reads(const struct plan *plan, struct perf_event_attr *attr)
{
	if (!attr->inherit || !(attr->sample_type & PERF_SAMPLE_READ))
		return;
	if (plan->request->force_inherit) {
		attr->sample_type &= ~PERF_SAMPLE_READ;
		attr->read_format &= ~PERF_FORMAT_GROUP;
	} else {
		attr->inherit = 0;
	}
}

/* Each feature is tried alone on a timer, so that none is blamed for another's refusal. */
static bool concede_to_old_kernel(struct plan *plan, const struct perf_event_attr *refused)
{
	struct perf_event_attr reads = timer_attr(), lost = reads, ksymbols = reads;
	struct concessions *conceded = &plan->conceded;

	reads.inherit = 1;
	reads.sample_type |= PERF_SAMPLE_READ;
	lost.read_format = PERF_FORMAT_LOST;
	ksymbols.ksymbol = ksymbols.bpf_event = 1;
	if (refused->inherit && refused->sample_type & PERF_SAMPLE_READ && probe(reads) == EINVAL)
		conceded->no_inherited_reads = true;
	else if (!conceded->no_lost_counts && probe(lost) == EINVAL)
		conceded->no_lost_counts = true;
	else if (refused->ksymbol && probe(ksymbols) == EINVAL)
		conceded->no_ksymbols = true;
	else
		return false;
	vec_for_each(event, plan) {
		if (conceded->no_inherited_reads)
			give_up_inherited_reads(plan, &event->attr);
		if (conceded->no_lost_counts)
			event->attr.read_format &= ~PERF_FORMAT_LOST;
		if (conceded->no_ksymbols)
			event->attr.ksymbol = event->attr.bpf_event = 0;
	}
	return true;
}

static bool concede_precision(struct plan *plan, struct planned_event *event)
{
	bool allowed = plan->adapt || plan->request->default_events;

	if (!(allowed || event->spec.modifiers.precise_max) || !precision_is_at_fault(event))
		return false;
	event->attr.precise_ip--;
	plan->conceded.less_precise |= !event->spec.modifiers.precise_max;
	return true;
}

/* Sysfs lists the counters of a PMU only if the kernel can record them too. */
static bool lacks_counters(const struct plan *plan, const struct planned_event *event)
{
	const struct pmu *pmu = plan_core_pmu(plan, event);

	return planned_branches(event) & PERF_SAMPLE_BRANCH_COUNTERS && pmu && pmu->branches &&
	       !pmu->counter_nr;
}

static bool concede_counters(struct plan *plan, const struct planned_event *refused)
{
	if (!plan->adapt || !lacks_counters(plan, refused))
		return false;
	for_each_member(member, plan, refused->spec.leader)
	{
		struct perf_event_attr *attr = &member->attr;

		attr->branch_sample_type &= ~PERF_SAMPLE_BRANCH_COUNTERS;
		if (planned_branches(member) & ~PERF_SAMPLE_BRANCH_PLM_ALL)
			continue;
		if (member == &plan->v[refused->spec.leader])
			attr->branch_sample_type |= PERF_SAMPLE_BRANCH_ANY;
		else if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
			attr->branch_sample_type =
				plan->v[refused->spec.leader].attr.branch_sample_type;
	}
	return plan->conceded.no_counters = true;
}

/* AMD's LBR would let the counter bit pass, and write no counters. */
bool plan_concede_ahead(struct plan *plan, struct planned_event *event)
{
	return !lacks_counters(plan, event) || concede_counters(plan, event);
}

/* AMD's BRS, and its LBR in Linux 6.1, take no branch stack on a member that only counts. */
static bool concede_members_stack(struct planned_event *event)
{
	if (event->attr.sample_period || event->opens_without_stack || !planned_branches(event) ||
	    planned_branches(event) & PERF_SAMPLE_BRANCH_COUNTERS)
		return false;
	return event->opens_without_stack = true;
}

static bool concede_guest(struct plan *plan, struct planned_event *event)
{
	struct perf_event_attr attr = event->attr;

	attr.exclude_guest = 0;
	if (!event->attr.exclude_guest || event->spec.modifiers.host || !probe(event->attr) ||
	    probe(attr))
		return false;
	event->attr.exclude_guest = 0;
	return true;
}

static bool concede_timer(struct plan *plan, struct planned_event *event)
{
	bool whole_cpus = request_watches_cpus(plan->request);
	struct perf_event_attr *attr = &event->attr;

	if (!timer_can_replace(event))
		return false;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = whole_cpus ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
	attr->precise_ip = 0;
	event->on_core = false;
	event->spec.name = arena_printf(&plan->arena, "%s-clock%s%s%s", whole_cpus ? "cpu" : "task",
					attr->exclude_kernel || attr->exclude_user ? ":" : "",
					attr->exclude_kernel ? "u" : "",
					attr->exclude_user ? "k" : "");
	return plan->conceded.timer_for_cycles = true;
}

bool plan_concede(struct plan *plan, struct planned_event *event, int errnum)
{
	switch (errnum) {
	case EACCES:
		return concede_kernel(plan, event) || concede_kernel_frames(event);
	case ENOENT:
		/* From AMD, for a precise event that IBS does not take. */
		return concede_precision(plan, event) || concede_timer(plan, event);
	case ENODEV:
	case ENXIO:
		return concede_timer(plan, event);
	case EINVAL:
	case EOPNOTSUPP:
		return (errnum == EINVAL && concede_to_old_kernel(plan, &event->attr)) ||
		       concede_precision(plan, event) || concede_guest(plan, event) ||
		       concede_members_stack(event);
	}
	return false;
}
