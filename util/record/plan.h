/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to ask the kernel for: a request's events, made concrete for this machine. */
#ifndef BRPERF_RECORD_PLAN_H
#define BRPERF_RECORD_PLAN_H

#include "util/base/out.h"
#include "util/data/abi.h"
#include "util/record/pmu.h"
#include "util/record/request.h"

struct planned_event {
	struct event_spec spec; /* with the name for the file; @spec.leader indexes the plan */
	const struct pmu *pmu; /* NULL if the kernel chooses */
	bool on_core; /* it needs a core PMU, whether or not there is one */
	bool is_tracker; /* the dummy that only reports maps and tasks */
	bool opens_without_stack; /* though the file says that it has its leader's */
	struct perf_event_attr attr;
	u64_vec ids; /* once it is open */
};

/* What was given up because the kernel refused it. */
struct concessions {
	bool no_kernel; /* only user space may be sampled */
	bool no_inherited_reads; /* before Linux 6.12 */
	bool no_lost_counts; /* before 6.0 */
	bool no_ksymbols; /* before 5.1 */
	bool no_counters, less_precise, timer_for_cycles, brs_event;
};

/* Members follow their leader. */
struct plan {
	struct planned_event *v;
	size_t nr, cap;
	const struct record_request *request;
	bool adapt;
	struct concessions conceded;
	struct pmus pmus;
	struct arena arena;
};

#define for_each_member(member, plan, leader_index) \
	vec_for_each(member, plan)                  \
		if (member->spec.leader == (leader_index))

/* Gives 0, -1 or HARDWARE_REFUSED. Free the plan in any case. */
int plan_make(struct plan *plan, const struct record_request *request, bool adapt,
	      struct notes *notes, struct error *err);
void plan_free(struct plan *plan);
/* The bits of its attribute for the levels that it sees, and for its precision. */
void plan_set_modifiers(const struct record_request *request, struct planned_event *event);

/* resolve.c: appends the kernel's events for @specs, with only type and config. As plan_make(). */
int plan_resolve(struct plan *plan, const struct event_list *specs, struct error *err);

/* concede.c: changes the plan so that @event, refused with @errnum, may pass, if it can. */
bool plan_concede(struct plan *plan, struct planned_event *event, int errnum);
/* Does the same for what the kernel would accept and not deliver. False if it may not. */
bool plan_concede_ahead(struct plan *plan, struct planned_event *event);
/* refusal.c: the cause of that refusal, and after a semicolon the remedy. */
void plan_explain(const struct plan *plan, const struct planned_event *event, int errnum,
		  struct error *err);
void plan_explain_no_pmu(struct error *err);

/* describe.c */
const char *plan_source_of_samples(const struct plan *plan);
void plan_describe(const struct plan *plan, struct out *out);
bool plan_promises_cycles(const struct plan *plan);
/* @count is how often the first event occurred. */
void plan_explain_no_samples(const struct plan *plan, u64 count, struct notes *notes);

/* The PMU that will serve it, or NULL. */
const struct pmu *plan_core_pmu(const struct plan *plan, const struct planned_event *event);

static inline u64 planned_branches(const struct planned_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK ? event->attr.branch_sample_type :
								    0;
}

#endif
