// SPDX-License-Identifier: GPL-2.0-or-later
/* Why the kernel refused an event, and the way out. */
#include <errno.h>

#include "util/record/host.h"
#include "util/record/probe.h"
#include "util/record/proc.h"

#define BRS_CONFIG 0xc4
#define EVENT_AND_UMASK 0xffff

void plan_explain_no_pmu(struct error *err)
{
	if (host_is_virtual()) {
		error_format(err, "this virtual machine has no PMU");
		error_add_remedy(err, "use one that passes it through");
	} else {
		error_format(err, "the kernel offers no PMU for this CPU");
		error_add_remedy(err, "use a newer kernel");
	}
}

static int explain_permission(const struct plan *plan, const struct planned_event *event,
			      int errnum, struct error *err)
{
	long paranoid = proc_kernel_setting("perf_event_paranoid", 2);
	const char *what = "sample that process", *remedy = "it must be your own and not setuid";
	int forbidden = probe(timer_attr());

	if (forbidden == EPERM || forbidden == ENOSYS) {
		error_format(
			err,
			"perf_event_open is blocked here, as by a container's seccomp profile");
		return error_add_remedy(err, "allow it (docker run --cap-add PERFMON)");
	}
	/* Debian's level 3 heeds no CAP_PERFMON. */
	if (forbidden) {
		error_format(err,
			     "this user may not use perf_event_open (perf_event_paranoid is %ld)",
			     paranoid);
		return error_add_remedy(
			err,
			"run as root or with CAP_SYS_ADMIN, or have root run sysctl kernel.perf_event_paranoid=%d",
			request_watches_cpus(plan->request) ? 0 : 2);
	}
	if (request_watches_cpus(plan->request)) {
		what = "sample whole CPUs";
		remedy = "sysctl kernel.perf_event_paranoid=0";
	} else if (!event->attr.exclude_kernel || planned_branches(event) & PRIVILEGED_BRANCHES) {
		what = "sample the kernel";
		remedy = "sysctl kernel.perf_event_paranoid=1";
	} else if (event->attr.type == PERF_TYPE_TRACEPOINT && errnum == EPERM) {
		what = "read raw tracepoints";
		remedy = "sysctl kernel.perf_event_paranoid=-1";
	} else {
		error_format(err, "this user may not %s", what);
		return error_add_remedy(err, "%s, or else run as root", remedy);
	}
	error_format(err, "this user may not %s (perf_event_paranoid is %ld)", what, paranoid);
	return error_add_remedy(err, "run as root or with CAP_PERFMON, or have root run %s",
				remedy);
}

static int explain_counters(const struct plan *plan, const struct planned_event *event,
			    const struct pmu *pmu, struct error *err)
{
	u64 all = 0, leaders = planned_branches(&plan->v[event->spec.leader]);
	unsigned int nr = 0;

	for_each_member(member, plan, event->spec.leader)
	{
		all |= planned_branches(member);
		nr += !!(planned_branches(member) & PERF_SAMPLE_BRANCH_COUNTERS);
	}
	if (!nr)
		return 0;
	if (!pmu->counter_nr) {
		error_format(
			err,
			"PMU %s has no branch counters, which need Linux 6.8 and an Intel core from Sierra Forest or Lunar Lake on",
			pmu->name);
		return error_add_remedy(err, "leave 'counter' out of -j");
	}
	if (planned_branches(event) & PERF_SAMPLE_BRANCH_COUNTERS &&
	    event->attr.config & PERF_HW_EVENT_MASK & ~EVENT_AND_UMASK) {
		error_format(
			err,
			"'%s' cannot be a branch counter, which takes only an event and a umask (no cmask, inv, edge or cache result)",
			event->spec.name);
		return error_add_remedy(err, "give it the term branch_type=%s",
					event == &plan->v[event->spec.leader] ? "any" : "no");
	}
	if (all & PERF_SAMPLE_BRANCH_CALL_STACK) {
		error_format(err, "branch counters do not work in call-stack mode");
		return error_add_remedy(err, "leave 'counter' or 'stack' out of -j");
	}
	if (nr > pmu->counter_nr) {
		error_format(err, "the group has %u branch counters and PMU %s takes %u", nr,
			     pmu->name, pmu->counter_nr);
		return error_add_remedy(err, "split it, or give some events /branch_type=no/");
	}
	if (!(leaders & ~(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_COUNTERS))) {
		error_format(err,
			     "with branch counters the group's leader must record branches itself");
		return error_add_remedy(err, "use -j any,counter");
	}
	return 0;
}

static int explain_branches(const struct plan *plan, const struct planned_event *event,
			    struct error *err)
{
	const struct pmu *pmu = plan_core_pmu(plan, event);
	const struct perf_event_attr *attr = &event->attr;
	u64 branches = planned_branches(event);
	char *words;

	if (!pmu) {
		error_format(err, "'%s' has no branch stacks, as only the CPU's own events do",
			     event->spec.name);
		return error_add_remedy(err, "sample cycles or branches, or leave out -b and -j");
	}
	if (!pmu->branches && probe(attr_alone(event, PERF_SAMPLE_BRANCH_ANY, 0))) {
		error_format(err, "%s no branch records",
			     host_is_virtual() ? "this virtual machine's PMU has" : "this CPU has");
		return error_add_remedy(err, "use a machine with LBR, BRS or BRBE");
	}
	if (pmu->has_brs &&
	    (attr->config != BRS_CONFIG || attr->freq || attr->sample_period <= pmu->branches ||
	     (branches & ~PERF_SAMPLE_BRANCH_PLM_ALL) != PERF_SAMPLE_BRANCH_ANY)) {
		error_format(
			err,
			"this CPU's branch sampling (BRS) takes only its own event, a fixed period above %u and no filter",
			pmu->branches);
		return error_add_remedy(err, "use -e branch-brs -c 1000003 -b");
	}
	if (explain_counters(plan, event, pmu, err) < 0)
		return -1;
	if (!probe(attr_alone(event, branches, 0)) || probe(attr_alone(event, 0, 0)))
		return 0;
	words = branch_filter_text(branches);
	error_format(err, "PMU %s cannot filter branches by '%s'", pmu->name, words);
	error_add_remedy(err, "try -j any");
	free(words);
	return -1;
}

static int explain_precision(const struct planned_event *event, struct error *err)
{
	error_format(err, "this CPU cannot sample '%s' that precisely", event->spec.name);
	return error_add_remedy(err, "use fewer p, or :P for the most that it can");
}

static int explain_invalid(const struct plan *plan, const struct planned_event *event, int errnum,
			   struct error *err)
{
	const struct planned_event *leader = &plan->v[event->spec.leader];

	if (planned_branches(event) && explain_branches(plan, event, err) < 0)
		return -1;
	if (precision_is_at_fault(event))
		return explain_precision(event, err);
	if (event != leader && !probe(attr_alone(event, 0, 0))) {
		error_format(err, "too many counters: '%s' does not fit into the group of '%s'",
			     event->spec.name, leader->spec.name);
		return error_add_remedy(err, "split the group");
	}
	return error_set(err, "the kernel cannot sample '%s' (%s); dmesg may say more",
			 event->spec.name, strerror(errnum));
}

static int explain(const struct plan *plan, const struct planned_event *event, int errnum,
		   struct error *err)
{
	const char *name = event->spec.name;

	/* No permission would help. */
	if (event->on_core && !plan->pmus.nr_cores && !timer_can_replace(event) &&
	    errnum != EMFILE) {
		plan_explain_no_pmu(err);
		return -1;
	}
	switch (errnum) {
	case EACCES:
	case EPERM:
	case ENOSYS:
		return explain_permission(plan, event, errnum, err);
	case ENOENT:
	case ENODEV:
	case ENXIO:
		if (precision_is_at_fault(event))
			return explain_precision(event, err);
		error_format(err, "this machine cannot count '%s'", name);
		return error_add_remedy(err, "choose another event");
	case ENODATA:
		error_format(err, "with -d, this CPU samples loads only behind a helper event");
		return error_add_remedy(err, "use -e '{mem-loads-aux,mem-loads}:P'");
	case EMFILE:
	case ENFILE:
		error_format(err, "too many open files, at one for each event, thread and CPU");
		return error_add_remedy(err, "raise ulimit -Hn, or name fewer threads with -t");
	case EBUSY:
		error_format(err, "another program has the hardware for '%s' to itself", name);
		return error_add_remedy(err, "stop that profiler or tracer");
	case EINVAL:
	case EOPNOTSUPP:
	case ENOSPC:
		return explain_invalid(plan, event, errnum, err);
	}
	return error_set(err, "the kernel refuses '%s': %s", name, strerror(errnum));
}

void plan_explain(const struct plan *plan, const struct planned_event *event, int errnum,
		  struct error *err)
{
	explain(plan, event, errnum, err);
	err->errnum = errnum;
}
