// SPDX-License-Identifier: GPL-2.0-or-later
/* The attributes, as perf 6.12 sets them where it is right; see tests/shell/record-attrs.bats. */
#include "util/record/plan.h"

#include <sys/utsname.h>

#include "util/record/hardware.h"
#include "util/record/proc.h"
#include "util/unwind/registers.h"

#define DEFAULT_STACK_BYTES 8192
#define MAX_PRECISE 3
#define PRECISE_BRANCHES 0x04c4 /* BR_INST_RETIRED.ALL_BRANCHES_PEBS */
#define PRECISE_BRANCH_MISSES 0x04c5
#define MODELS_WITH_PRECISE_UMASK " sandybridge ivybridge haswell broadwell skylake "
#define BRS_EVENT "branch-brs"
#define BRS_PERIOD 1000003 /* a prime, so that it does not keep step with a loop */

const struct pmu *plan_core_pmu(const struct plan *plan, const struct planned_event *event)
{
	if (!event->on_core || event->pmu)
		return event->on_core ? event->pmu : NULL;
	for_each_core_pmu(pmu, &plan->pmus) return pmu;
	return NULL;
}

static bool is_leader(const struct plan *plan, const struct planned_event *event)
{
	return event == &plan->v[event->spec.leader];
}

static bool has_members(const struct plan *plan, u32 leader)
{
	return leader + 1 < plan->nr && plan->v[leader + 1].spec.leader == leader;
}

void plan_set_modifiers(const struct record_request *request, struct planned_event *event)
{
	const struct event_modifiers *modifiers = &event->spec.modifiers;
	struct perf_event_attr *attr = &event->attr;

	if (modifiers->user || modifiers->kernel || modifiers->hypervisor) {
		attr->exclude_user = !modifiers->user;
		attr->exclude_kernel = !modifiers->kernel;
		attr->exclude_hv = !modifiers->hypervisor;
	}
	if (request->all_user || request->all_kernel) {
		attr->exclude_user = request->all_kernel;
		attr->exclude_kernel = request->all_user;
	}
	if (modifiers->guest || modifiers->host) {
		attr->exclude_guest = !modifiers->guest;
		attr->exclude_host = !modifiers->host;
	} else {
		attr->exclude_guest = !*modifiers->letters || modifiers->user || modifiers->precise;
	}
	attr->exclude_idle = modifiers->non_idle;
	attr->precise_ip = modifiers->precise_max ? MAX_PRECISE : modifiers->precise;
}

static bool counts(const struct perf_event_attr *attr, u64 generic, u64 precise_code)
{
	return attr->type == PERF_TYPE_HARDWARE ?
		       attr->config == generic :
		       attr->type == PERF_TYPE_RAW && attr->config == (u8)precise_code;
}

/* Before Ice Lake the kernel accepts these as precise under umask 0, where they are not. */
static void use_precise_code(const struct plan *plan, struct planned_event *event)
{
	const struct pmu *pmu = plan_core_pmu(plan, event);
	struct perf_event_attr *attr = &event->attr;

	if (!attr->precise_ip || !pmu || !pmu->max_precise ||
	    !pmu_is_one_of(pmu, MODELS_WITH_PRECISE_UMASK))
		return;
	if (counts(attr, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PRECISE_BRANCHES))
		attr->config = PRECISE_BRANCHES;
	else if (counts(attr, PERF_COUNT_HW_BRANCH_MISSES, PRECISE_BRANCH_MISSES))
		attr->config = PRECISE_BRANCH_MISSES;
	else
		return;
	attr->type = PERF_TYPE_RAW;
}

static void set_rate(const struct record_request *request, struct planned_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	u64 period = request->period, freq = request->freq;

	if (event->spec.period || event->spec.freq) {
		period = event->spec.period;
		freq = event->spec.freq;
	} else if (attr->type == PERF_TYPE_TRACEPOINT && !request->user_freq && !period) {
		period = 1;
	}
	attr->freq = !period;
	attr->sample_period = period ?: freq;
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void set_call_chains(const struct record_request *request, struct perf_event_attr *attr)
{
	struct utsname host;

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (request->unwinding != UNWIND_DWARF || uname(&host))
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = unwind_register_mask(host.machine);
	attr->sample_stack_user = request->stack_bytes ?: DEFAULT_STACK_BYTES;
	attr->exclude_callchain_user = 1;
}

static void set_sample_type(const struct record_request *request, struct planned_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (request_watches_cpus(request) || request->extra_sample_type & PERF_SAMPLE_CPU)
		attr->sample_type |= PERF_SAMPLE_CPU;
	if (event->is_tracker)
		return;
	attr->sample_type |= request->extra_sample_type;
	if (request->call_graph)
		set_call_chains(request, attr);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	attr->branch_sample_type = event->spec.has_branch_type ? event->spec.branch_type :
								 request->branch_sample_type;
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	else /* The kernel ignores these bits, but readers would count it among the counters. */
		attr->branch_sample_type = request->branch_sample_type &
					   ~PERF_SAMPLE_BRANCH_COUNTERS;
}

/* In a :S group the leader alone samples, and reads the others. */
static void set_sample_read(const struct plan *plan, struct planned_event *event)
{
	const struct planned_event *leader = &plan->v[event->spec.leader];
	struct perf_event_attr *attr = &event->attr;

	if (event->spec.modifiers.sample_read) {
		attr->sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_ID;
		/* To readers, inheritance means that each thread has counts of its own. */
		attr->inherit &= !request_watches_cpus(plan->request);
	}
	if (!leader->spec.modifiers.sample_read || !has_members(plan, event->spec.leader))
		return;
	attr->read_format |= PERF_FORMAT_GROUP;
	if (event == leader)
		return;
	attr->freq = 0;
	attr->sample_period = 0;
	attr->sample_type |= leader->attr.sample_type;
}

static void set_start(const struct plan *plan, struct planned_event *event)
{
	const struct record_request *request = plan->request;

	if (!is_leader(plan, event))
		return;
	event->attr.pinned = event->spec.modifiers.pinned;
	event->attr.enable_on_exec = request_is_for_command(request) &&
				     (event->is_tracker ? request_may_switch(request) :
							  !request_starts_disabled(request));
	event->attr.disabled = !event->is_tracker || event->attr.enable_on_exec;
}

static void set_attributes(const struct plan *plan, struct planned_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->size = sizeof(*attr);
	attr->sample_id_all = 1;
	attr->use_clockid = plan->request->has_clock;
	attr->clockid = plan->request->clock;
	attr->inherit = !plan->request->no_inherit;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->inherit_stat = plan->request->thread_counts;
	plan_set_modifiers(plan->request, event);
	use_precise_code(plan, event);
	set_rate(plan->request, event);
	set_sample_type(plan->request, event);
	set_sample_read(plan, event);
	set_start(plan, event);
}

/* One event reports maps and tasks. It must be on at all times, and on every CPU. */
static size_t choose_tracker(struct plan *plan)
{
	const struct record_request *request = plan->request;
	bool partial = plan->v[0].pmu && plan->v[0].pmu->cpus && !plan->v[0].on_core;
	struct planned_event *dummy;

	if (!request_may_switch(request) && !request_watches_cpus(request) &&
	    plan->pmus.nr_cores < 2 && !partial)
		return 0;
	dummy = vec_add(plan);
	dummy->is_tracker = true;
	dummy->spec = (struct event_spec){
		.name = "dummy:u",
		.modifiers = { .user = true, .letters = "u" },
		.period = 1,
		.leader = plan->nr - 1,
	};
	dummy->attr.type = PERF_TYPE_SOFTWARE;
	dummy->attr.config = PERF_COUNT_SW_DUMMY;
	return plan->nr - 1;
}

static void set_tracking(const struct record_request *request, struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->ksymbol = attr->bpf_event = 1;
	attr->mmap_data = request_maps_data(request);
}

/* A reader must find a record's event before it knows the layout, if layouts differ. */
static void set_identifiers(struct plan *plan)
{
	bool differ = false;

	if (plan->nr == 1)
		return;
	vec_for_each(event, plan)
		differ |= event->attr.sample_type != plan->v[0].attr.sample_type;
	vec_for_each(event, plan) {
		event->attr.sample_type &= ~PERF_SAMPLE_ID;
		event->attr.sample_type |= differ ? PERF_SAMPLE_IDENTIFIER : PERF_SAMPLE_ID;
	}
}

static void limit_frequencies(struct plan *plan, struct notes *notes)
{
	u64 limit = proc_kernel_setting("perf_event_max_sample_rate", INT32_MAX);

	vec_for_each(event, plan) {
		if (!event->attr.freq || event->attr.sample_freq <= limit)
			continue;
		notes_add(notes,
			  "sampling at %" PRIu64 " Hz, not %" PRIu64 ": that is the limit in "
			  "kernel.perf_event_max_sample_rate",
			  limit, event->attr.sample_freq);
		event->attr.sample_freq = limit;
	}
}

/* Where the user named no event, Zen 3 gets the only one that its branch sampling works with. */
static bool wants_brs(const struct plan *plan)
{
	const struct pmu *cpu = pmus_find(&plan->pmus, "cpu");

	return cpu && cpu->has_brs && plan->request->default_events && !plan->request->user_freq;
}

static int resolve_brs(struct plan *plan, struct error *err)
{
	struct event_spec spec = {
		.kind = EVENT_NAMED,
		.name = BRS_EVENT,
		.base = BRS_EVENT,
		.modifiers.letters = "",
		.period = plan->request->period ?: BRS_PERIOD,
	};

	plan->conceded.brs_event = true;
	return plan_resolve(plan, &(struct event_list){ .v = &spec, .nr = 1 }, err);
}

int plan_make(struct plan *plan, const struct record_request *request, bool adapt,
	      struct notes *notes, struct error *err)
{
	size_t tracker;
	int ret;

	*plan = (struct plan){ .request = request, .adapt = adapt };
	pmus_scan(&plan->pmus);
	ret = wants_brs(plan) ? resolve_brs(plan, err) : plan_resolve(plan, &request->events, err);
	if (ret)
		return ret;
	tracker = choose_tracker(plan);
	vec_for_each(event, plan)
		set_attributes(plan, event);
	set_tracking(request, &plan->v[tracker].attr);
	set_identifiers(plan);
	limit_frequencies(plan, notes);
	return 0;
}

void plan_free(struct plan *plan)
{
	vec_for_each(event, plan)
		vec_free(&event->ids);
	pmus_free(&plan->pmus);
	arena_free(&plan->arena);
	vec_free(plan);
}
