// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stat/counters.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/record/number-list.h"
#include "util/record/probe.h"
#include "util/record/ring.h"

/* Where an event is opened. One of the two is -1. */
struct counter_site {
	pid_t task;
	int cpu;
};

typedef VEC(struct counter_site) counter_site_vec;

void counters_init(struct counters *counters, const struct record_request *request)
{
	int errnum = probe(timer_attr());

	*counters = (struct counters){
		.plan.request = request,
		.are_forbidden = errnum == EPERM || errnum == EACCES || errnum == ENOSYS,
	};
	pmus_scan(&counters->plan.pmus);
}

void counters_close(struct counters *counters)
{
	vec_for_each(open, &counters->fds)
		close(open->fd);
	vec_free(&counters->fds);
}

void counters_free(struct counters *counters)
{
	counters_close(counters);
	plan_free(&counters->plan);
}

bool counters_have_pmu(void)
{
	return !probe((struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
						.size = sizeof(struct perf_event_attr),
						.config = PERF_COUNT_HW_INSTRUCTIONS,
						.disabled = 1,
						.exclude_kernel = 1,
						.exclude_hv = 1 });
}

static int find_sites(const struct record_request *request, pid_t command, counter_site_vec *sites,
		      struct error *err)
{
	u32_vec numbers = { 0 };
	int ret = 0;

	if (request_watches_cpus(request)) {
		cpus_online(&numbers);
		vec_for_each(cpu, &request->cpus) {
			if (!number_list_has(&numbers, *cpu))
				ret = error_set(err, "-C: there is no CPU %u online", *cpu);
		}
		vec_for_each(cpu, &numbers) {
			if (!request->cpus.nr || number_list_has(&request->cpus, *cpu))
				vec_push(sites, { -1, (int)*cpu });
		}
	} else if (request_attaches(request)) {
		ret = request_list_threads(request, &numbers, err);
		vec_for_each(tid, &numbers)
			vec_push(sites, { (pid_t)*tid, -1 });
	} else {
		vec_push(sites, { command, -1 });
	}
	vec_free(&numbers);
	return ret;
}

static bool is_served(const struct planned_event *event, int cpu)
{
	u32_vec served = { 0 };
	bool found;

	if (cpu < 0 || !event->pmu || !event->pmu->cpus)
		return true;
	number_list_parse(event->pmu->cpus, MAX_CPU, &served, NULL);
	found = !served.nr || number_list_has(&served, cpu);
	vec_free(&served);
	return found;
}

/* Only user space, where the user has not chosen and may see no more. */
static bool retreat_to_user_space(struct plan *plan, struct planned_event *event)
{
	const struct event_modifiers *modifiers = &event->spec.modifiers;
	const char *name = event->spec.name;

	if (event->attr.exclude_kernel || modifiers->kernel || plan->request->all_kernel)
		return false;
	event->spec.modifiers.user = true;
	event->spec.name = arena_printf(&plan->arena, "%s%su", name,
					*modifiers->letters || ends_with(name, "/") ? "" : ":");
	return true;
}

static int open_one(struct plan *plan, struct planned_event *event, struct counter_site site,
		    int group_fd)
{
	const struct record_request *request = plan->request;
	struct perf_event_attr *attr = &event->attr;
	int fd;

	attr->size = sizeof(*attr);
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->inherit = !request->no_inherit;
	attr->disabled = group_fd < 0;
	attr->pinned = group_fd < 0 && event->spec.modifiers.pinned;
	attr->enable_on_exec = group_fd < 0 && request_is_for_command(request) &&
			       !request->control->starts_disabled;
	plan_set_modifiers(request, event);
	/* These belong to sampling, and some PMUs refuse any exclusion. */
	attr->precise_ip = 0;
	attr->exclude_guest &= event->on_core && event->spec.modifiers.host;
	fd = perf_event_open(attr, site.task, site.cpu, group_fd);
	if (fd < 0 && (errno == EACCES || errno == EPERM) && retreat_to_user_space(plan, event))
		return open_one(plan, event, site, group_fd);
	return fd;
}

static bool means_unsupported(int errnum)
{
	return errnum == ENOENT || errnum == ENODEV || errnum == ENXIO || errnum == EINVAL ||
	       errnum == EOPNOTSUPP;
}

/* The first member of a group that opens leads the rest. */
static int open_site(struct counters *counters, struct counter_site site, struct error *err)
{
	struct plan *plan = &counters->plan;
	int group_fd = -1;

	for (u32 i = 0; i < plan->nr; i++) {
		struct planned_event *event = &plan->v[i];
		int fd;

		if (event->spec.leader == i)
			group_fd = -1;
		if (!is_served(event, site.cpu))
			continue;
		fd = open_one(plan, event, site, group_fd);
		if (fd < 0 && errno == ESRCH)
			return 0;
		if (fd < 0 && !means_unsupported(errno)) {
			plan_explain(plan, event, errno, err);
			return -1;
		}
		if (fd >= 0)
			vec_push(&counters->fds, { .fd = fd, .event = i });
		if (group_fd < 0)
			group_fd = fd;
	}
	return 0;
}

int counters_open(struct counters *counters, pid_t command, struct error *err)
{
	counter_site_vec sites = { 0 };
	int ret;

	if (counters->are_forbidden && request_is_for_command(counters->plan.request))
		return 0;
	ret = find_sites(counters->plan.request, command, &sites, err);
	for (size_t i = 0; i < sites.nr && !ret; i++)
		ret = open_site(counters, sites.v[i], err);
	vec_free(&sites);
	return ret;
}

void counters_start(const struct counters *counters)
{
	const struct record_request *request = counters->plan.request;

	if (request_is_for_command(request) || request->control->starts_disabled)
		return;
	vec_for_each(open, &counters->fds)
		ioctl(open->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void counters_switch(const struct counters *counters)
{
	const struct control *control = counters->plan.request->control;

	vec_for_each(open, &counters->fds) {
		if (control_concerns(control, counters->plan.v[open->event].spec.name))
			ioctl(open->fd,
			      control->is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
	}
}

/* What sysfs says of a named event, such as its "unit"; or NULL. */
static const char *property_of(struct plan *plan, const struct planned_event *event,
			       const char *property)
{
	const struct event_spec *spec = &event->spec;
	char file[256];

	if (!event->pmu)
		return NULL;
	snprintf(file, sizeof(file), "%s.%s",
		 spec->kind == EVENT_PMU && spec->nr_terms ? spec->terms->name : spec->base,
		 property);
	return pmu_read(&plan->pmus, event->pmu, "events", file);
}

struct count *counters_read(struct counters *counters, u32 event, struct counts *counts)
{
	const struct planned_event *planned = &counters->plan.v[event];
	struct count *count = counts_add(counts, planned->spec.name, planned->attr.type,
					 planned->attr.config);
	const char *unit = property_of(&counters->plan, planned, "unit");
	const char *scale = property_of(&counters->plan, planned, "scale");
	double sum = 0;

	vec_for_each(open, &counters->fds) {
		struct counter_reading now;
		double enabled, running;

		if (open->event != event)
			continue;
		count->state = COUNT_NOT_COUNTED;
		if (read(open->fd, &now, sizeof(now)) != sizeof(now))
			continue;
		enabled = (double)(now.enabled_ns - open->last.enabled_ns);
		running = (double)(now.running_ns - open->last.running_ns);
		if (running > 0)
			sum += (double)(now.value - open->last.value) * (enabled / running);
		count->enabled_ns += enabled;
		count->running_ns += running;
		open->last = now;
	}
	if (unit)
		count->unit = arena_strdup(&counts->arena, unit);
	count->is_fraction |= !!scale;
	if (count->running_ns > 0)
		count_set(count, sum * (scale ? strtod(scale, NULL) : 1), SOURCE_MEASURED);
	return count;
}
