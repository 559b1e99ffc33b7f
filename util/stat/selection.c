// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stat/selection.h"

#include "util/record/hardware.h"
#include "util/soft/soft.h"

#define SOFTWARE_EVENTS "context-switches,cpu-migrations,page-faults"
#define CORE_EVENTS "instructions,branches,branch-misses"

static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static const char *const time_names[] = {
	[BY_ELAPSED] = "duration_time",
	[BY_USER_TIME] = "user_time",
	[BY_SYSTEM_TIME] = "system_time",
};

static int can_translate(const struct stat_request *request, struct error *err)
{
	const struct record_request *target = &request->target;

	if (request_attaches(target) || request_watches_cpus(target))
		return error_set(
			err,
			"only a command that stat starts can be translated; record -p and then stat -i give estimates");
	if (request->interval_ms || request->timeout_ms || target->no_inherit || target->all_kernel)
		return error_set(
			err,
			"translated code is counted whole and in user space, so not with -I, --timeout, --no-inherit or --all-kernel");
	return soft_check_machine(err);
}

static void add_defaults(struct stat_request *request, bool translates)
{
	struct event_list *events = &request->target.events;
	bool has_function = request->target.function;

	if (request->without_events)
		return;
	if (!events->nr) {
		if (!has_function)
			events_parse(events,
				     request_watches_cpus(&request->target) ?
					     "cpu-clock," SOFTWARE_EVENTS :
					     "task-clock," SOFTWARE_EVENTS,
				     NULL);
		else if (request->wants_cycles)
			events_parse(events, "task-clock", NULL);
		if (!translates || request->wants_cycles)
			events_parse(events, "cycles", NULL);
		events_parse(events, translates ? CORE_EVENTS ",mem-loads,mem-stores" : CORE_EVENTS,
			     NULL);
	} else if (request->wants_cycles) {
		events_parse(events, "cycles", NULL);
	}
	for (int i = 0; i < MIN(request->detail, (int)ARRAY_SIZE(details)); i++)
		events_parse(events, details[i], NULL);
}

static enum counted_by time_named(const struct event_spec *spec)
{
	for (enum counted_by by = BY_ELAPSED; by <= BY_SYSTEM_TIME; by++) {
		if (!strcmp(spec->base, time_names[by]))
			return by;
	}
	return BY_NOBODY;
}

/* @specs are one event or one group. With @translates, the CPU's own events are not opened. */
static int give_to_kernel(struct selection *selection, struct event_spec *specs, size_t nr,
			  bool translates, struct error *err)
{
	struct plan *plan = &selection->counters.plan;
	size_t first = plan->nr;
	int ret = plan_resolve(plan, &(struct event_list){ .v = specs, .nr = nr }, err);

	if (ret == HARDWARE_REFUSED ||
	    (!ret && translates && first < plan->nr && plan->v[first].on_core)) {
		plan->nr = first;
		for (size_t i = 0; i < nr; i++)
			vec_push(&selection->events, { .spec = &specs[i], .by = BY_NOBODY });
		return 0;
	}
	for (u32 i = first; i < plan->nr; i++)
		vec_push(&selection->events, { .spec = specs, .by = BY_KERNEL, .planned = i });
	return ret;
}

static bool give_to_soft_engine(struct selection *selection, const struct event_spec *spec)
{
	const struct event_modifiers *modifiers = &spec->modifiers;
	struct selected_event event = { .spec = spec, .by = BY_TIMER };
	const struct count like = { .type = spec->type, .config = spec->config };

	/* A recording takes that for a way to sample, and counts all branches under it. */
	if (!strcmp(spec->base, TAKEN_BRANCHES))
		return false;
	if ((modifiers->kernel || modifiers->hypervisor) && !modifiers->user)
		return false;
	if (selection->counters.plan.request->function && count_is_clock(&like))
		event.soft = (struct soft_event){ spec->type, spec->config, SOFT_CYCLES };
	else if (!soft_event_of(spec, &event.soft))
		return false;
	if (event.soft.counter != SOFT_CYCLES)
		event.by = BY_TRANSLATION;
	vec_push(&selection->events, event);
	return true;
}

/* A group stays whole where the kernel counts all of it. */
static size_t group_size(const struct event_list *events, size_t first)
{
	size_t end = first + 1;

	while (end < events->nr && events->v[end].leader == events->v[first].leader &&
	       !time_named(&events->v[end]))
		end++;
	return end - first;
}

static int share_out(struct selection *selection, struct event_list *events, bool translates,
		     struct error *err)
{
	for (size_t at = 0, nr; at < events->nr; at += nr) {
		struct event_spec *spec = &events->v[at];

		nr = translates || time_named(spec) ? 1 : group_size(events, at);
		if (time_named(spec))
			vec_push(&selection->events, { .spec = spec, .by = time_named(spec) });
		else if ((!translates || !give_to_soft_engine(selection, spec)) &&
			 give_to_kernel(selection, spec, nr, translates, err) < 0)
			return -1;
	}
	return 0;
}

static bool has_translatable_event(const struct event_list *events)
{
	struct soft_event soft;

	vec_for_each(spec, events) {
		if (soft_event_of(spec, &soft))
			return true;
	}
	return false;
}

int selection_make(struct selection *selection, struct stat_request *request, struct notes *notes,
		   struct error *err)
{
	struct record_request *target = &request->target;
	bool must_translate = request->engine == STAT_ENGINE_SOFT || target->function;
	bool would_translate = must_translate ||
			       (request->engine == STAT_ENGINE_AUTO && !counters_have_pmu());
	bool translates = would_translate && !can_translate(request, err);

	*selection = (struct selection){ 0 };
	counters_init(&selection->counters, target);
	if (must_translate && !translates)
		return -1;
	add_defaults(request, translates);
	if (would_translate && !translates && has_translatable_event(&target->events))
		notes_add(notes, "there is no PMU to count with, and %s", err->text);
	if (share_out(selection, &target->events, translates, err) < 0)
		return -1;
	vec_for_each(event, &selection->events) {
		if (target->function && (event->by == BY_KERNEL || event->by >= BY_ELAPSED))
			return error_set(
				err,
				"'%s' cannot be limited to a function; leave it out, or mark the region with --control",
				event->spec->name);
	}
	return 0;
}

bool selection_has(const struct selection *selection, enum counted_by by)
{
	vec_for_each(event, &selection->events) {
		if (event->by == by)
			return true;
	}
	return false;
}

void selection_free(struct selection *selection)
{
	counters_free(&selection->counters);
	vec_free(&selection->events);
}
