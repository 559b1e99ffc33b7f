// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/event-fds.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/record/hardware.h"
#include "util/record/number-list.h"
#include "util/record/proc.h"

#define DEFAULT_RING_KB 512
#define STACK_RING_KB 4096 /* for samples with a copy of the stack */
#define MAX_GROUP_WORDS 1024

struct refusal {
	struct planned_event *event;
	int errnum;
};

static void close_from(struct event_fds *event_fds, size_t first)
{
	while (event_fds->descriptors.nr > first)
		close(event_fds->descriptors.v[--event_fds->descriptors.nr].fd);
}

static void unmap_rings(struct event_fds *event_fds)
{
	vec_for_each(ring, &event_fds->rings)
		ring_unmap(&ring->ring);
	vec_free(&event_fds->rings);
}

void event_fds_close(struct event_fds *event_fds)
{
	unmap_rings(event_fds);
	close_from(event_fds, 0);
	vec_free(&event_fds->descriptors);
}

static int open_group(struct event_fds *event_fds, struct plan *plan, u32 leader, u32 task, int cpu,
		      struct refusal *refusal)
{
	size_t first = event_fds->descriptors.nr;
	int group_fd = -1;

	for (u32 i = leader; i < plan->nr && plan->v[i].spec.leader == leader; i++) {
		struct event_fd opened = { .event = i, .task = task, .cpu = cpu };
		struct perf_event_attr attr = plan->v[i].attr;

		if (plan->v[i].opens_without_stack)
			attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
		opened.fd = perf_event_open(&attr, (pid_t)task, cpu, group_fd);
		if (opened.fd < 0) {
			*refusal = (struct refusal){ &plan->v[i], errno };
			close_from(event_fds, first);
			return refusal->errnum == ESRCH ? 0 : -1;
		}
		ioctl(opened.fd, PERF_EVENT_IOC_ID, &opened.id);
		vec_push(&event_fds->descriptors, opened);
		group_fd = event_fds->descriptors.v[first].fd;
	}
	return 0;
}

/* With -C the tracker is on all CPUs nevertheless: a program may be started on any. */
static void choose_cpus(const struct plan *plan, u32 leader, const u32_vec *online, u32_vec *cpus)
{
	const struct planned_event *event = &plan->v[leader];
	const u32_vec *wanted = &plan->request->cpus;
	u32_vec served = { 0 };

	if (event->pmu && event->pmu->cpus)
		number_list_parse(event->pmu->cpus, MAX_CPU, &served, NULL);
	vec_for_each(cpu, online)
		if ((!served.nr || number_list_has(&served, *cpu)) &&
		    (!wanted->nr || event->is_tracker || number_list_has(wanted, *cpu)))
			vec_push(cpus, *cpu);
	vec_free(&served);
}

static int open_all(struct event_fds *event_fds, struct plan *plan, const u32_vec *tasks,
		    const u32_vec *online, struct refusal *refusal)
{
	u32_vec cpus = { 0 };
	int ret = 0;

	for (u32 leader = 0; leader < plan->nr && !ret; leader++) {
		if (plan->v[leader].spec.leader != leader)
			continue;
		cpus.nr = 0;
		choose_cpus(plan, leader, online, &cpus);
		vec_for_each(task, tasks)
			for (size_t i = 0; i < cpus.nr && !ret; i++)
				ret = open_group(event_fds, plan, leader, *task, cpus.v[i],
						 refusal);
	}
	vec_free(&cpus);
	return ret;
}

static int attach_to_ring(struct event_fds *event_fds, const struct event_fd *descriptor,
			  size_t pages, struct error *err)
{
	size_t at = vec_bisect(&event_fds->rings, ring, ring->cpu < descriptor->cpu);
	struct cpu_ring added = { .cpu = descriptor->cpu, .fd = descriptor->fd };

	if (at < event_fds->rings.nr && event_fds->rings.v[at].cpu == descriptor->cpu) {
		if (ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, event_fds->rings.v[at].fd) < 0)
			return error_errno(err, "cannot join the events of CPU %d",
					   descriptor->cpu);
		return 0;
	}
	if (ring_map(&added.ring, descriptor->fd, pages, err) < 0)
		return -1;
	*vec_insert(&event_fds->rings, at) = added;
	return 0;
}

static int map_rings(struct event_fds *event_fds, size_t pages, struct error *err)
{
	vec_for_each(descriptor, &event_fds->descriptors) {
		if (attach_to_ring(event_fds, descriptor, pages, err) < 0) {
			unmap_rings(event_fds);
			return -1;
		}
	}
	return 0;
}

/* The default size shrinks to fit what is left of the user's locked memory. */
static int map_largest_rings(struct event_fds *event_fds, const struct record_request *request,
			     struct error *err)
{
	size_t wanted_pages = request->mmap_pages;
	size_t default_kb = request->unwinding == UNWIND_DWARF ? STACK_RING_KB : DEFAULT_RING_KB;
	size_t page_kb = getpagesize() / 1024;
	size_t pages = wanted_pages ?: MAX(default_kb / page_kb, 1);

	while (map_rings(event_fds, pages, err) < 0) {
		if (err->errnum != EPERM)
			return -1;
		if (wanted_pages || pages <= 4) {
			error_format(err, "buffers of %zu KiB a CPU exceed the mlock limit",
				     pages * page_kb);
			error_add_remedy(
				err,
				"lower -m, or raise ulimit -l or kernel.perf_event_mlock_kb (now %ld)",
				proc_kernel_setting("perf_event_mlock_kb", 0));
			return wanted_pages ? -1 : HARDWARE_REFUSED;
		}
		pages /= 2;
	}
	return 0;
}

static int open_conceding(struct event_fds *event_fds, struct plan *plan, const u32_vec *tasks,
			  const u32_vec *online, struct error *err)
{
	struct refusal refusal;

	vec_for_each(cpu, &plan->request->cpus)
		if (!number_list_has(online, *cpu))
			return error_set(err, "-C: there is no CPU %u online", *cpu);
	vec_for_each(event, plan) {
		if (!plan_concede_ahead(plan, event)) {
			plan_explain(plan, event, EINVAL, err);
			return HARDWARE_REFUSED;
		}
	}
	while (open_all(event_fds, plan, tasks, online, &refusal) < 0) {
		close_from(event_fds, 0);
		if (!plan_concede(plan, refusal.event, refusal.errnum)) {
			plan_explain(plan, refusal.event, refusal.errnum, err);
			return HARDWARE_REFUSED;
		}
	}
	return event_fds->descriptors.nr ? 0 : error_set(err, "the target has already exited");
}

int event_fds_open(struct event_fds *event_fds, struct plan *plan, const u32_vec *tasks,
		   struct error *err)
{
	u32_vec online = { 0 };
	int ret;

	cpus_online(&online);
	ret = open_conceding(event_fds, plan, tasks, &online, err);
	vec_free(&online);
	if (ret)
		return ret;
	vec_for_each(descriptor, &event_fds->descriptors)
		vec_push(&plan->v[descriptor->event].ids, descriptor->id);
	return map_largest_rings(event_fds, plan->request, err);
}

void event_fds_enable(const struct event_fds *event_fds, const struct plan *plan)
{
	vec_for_each(descriptor, &event_fds->descriptors) {
		const struct perf_event_attr *attr = &plan->v[descriptor->event].attr;

		if (attr->disabled && !attr->enable_on_exec)
			ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

void event_fds_switch(const struct event_fds *event_fds, const struct plan *plan,
		      const struct control *control)
{
	vec_for_each(descriptor, &event_fds->descriptors) {
		const struct planned_event *event = &plan->v[descriptor->event];

		if (event->spec.leader == descriptor->event && !event->is_tracker &&
		    control_concerns(control, event->spec.name))
			ioctl(descriptor->fd,
			      control->is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
	}
}

void event_fds_disable(const struct event_fds *event_fds, const struct plan *plan)
{
	vec_for_each(descriptor, &event_fds->descriptors)
		if (plan->v[descriptor->event].spec.leader == descriptor->event)
			ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

struct descriptor_totals event_fds_totals(const struct event_fd *descriptor,
					  const struct plan *plan)
{
	u64 format = plan->v[descriptor->event].attr.read_format, words[MAX_GROUP_WORDS];
	ssize_t size = read(descriptor->fd, words, sizeof(words));
	ssize_t each = format & PERF_FORMAT_LOST ? 3 : 2;

	/* Value, id and losses of each event; a group has their number in front. */
	for (ssize_t at = !!(format & PERF_FORMAT_GROUP); (at + each) * 8 <= size; at += each)
		if (words[at + 1] == descriptor->id)
			return (struct descriptor_totals){ words[at],
							   each == 3 ? words[at + 2] : 0 };
	return (struct descriptor_totals){ 0 };
}
