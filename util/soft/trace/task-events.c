// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/task-events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/clock.h"

#define RING_PAGES 32
#define FEWEST_RING_PAGES 2

/* The records, as far as we ask for them. All but a sample end in a struct record_id. */
struct record_id {
	u32 pid, tid;
	u64 time;
};

struct raw_sample {
	u64 ip;
	struct record_id id;
	u64 period;
};

struct raw_task {
	u32 pid, parent_pid, tid, parent_tid;
};

struct raw_loss {
	u64 id, count;
};

struct raw_comm {
	u32 pid, tid;
	char comm[];
};

struct raw_mapping {
	u32 pid, tid;
	u64 start, size, offset;
	u32 major, minor;
	u64 inode, generation;
	u32 prot, flags;
	char path[];
};

struct perf_event_attr user_timer_attr(u64 period_ns)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER3,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD,
		.clockid = CLOCK_MONOTONIC,
	};

	attr.disabled = 1;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	return attr;
}

static struct perf_event_attr tracker_attr(void)
{
	struct perf_event_attr attr = user_timer_attr(0);

	attr.task = 1;
	attr.comm = 1;
	attr.comm_exec = 1;
	attr.mmap = 1;
	attr.mmap2 = 1;
	attr.mmap_data = 1;
	return attr;
}

/* Other recorders of the same user may have taken most of what can be locked. */
static int map_ring(struct task_ring *ring, int fd)
{
	struct error err;

	for (size_t pages = RING_PAGES; pages >= FEWEST_RING_PAGES; pages /= 2) {
		if (!ring_map(&ring->ring, fd, pages, &err)) {
			ring->fd = fd;
			return 0;
		}
	}
	errno = err.errnum;
	return -1;
}

static int open_on_cpu(task_ring_vec *rings, struct perf_event_attr attr, pid_t tid, int cpu,
		       struct task_following how, bool runs)
{
	struct task_ring *ring = &rings->v[cpu];
	int fd, errnum;

	attr.inherit = how.inherit;
	attr.enable_on_exec = runs && how.from_exec;
	fd = perf_event_open(&attr, tid, cpu, -1);
	if (fd < 0)
		return -1;
	if (!(ring->ring.control ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) :
				   map_ring(ring, fd))) {
		if (runs && !how.from_exec)
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		return fd;
	}
	errnum = errno;
	close(fd);
	errno = errnum;
	return -1;
}

static int open_trackers(struct task_events *events, pid_t tid, struct task_following how)
{
	for (int cpu = 0; cpu < (int)events->rings.nr; cpu++) {
		int fd = open_on_cpu(&events->rings, tracker_attr(), tid, cpu, how, true);

		if (fd >= 0)
			vec_push(&events->trackers, fd);
		else if (errno != ENODEV)
			return -1;
	}
	return 0;
}

/* The trackers' rings have the first claim on the memory that may be locked. */
static void make_room_for_stacks(struct task_events *events)
{
	sample_rings_open(&events->sample_rings, events->rings.nr, events->stack_bytes);
	for (int timer = 0; timer < events->nr_timers; timer++)
		events->periods_ns[timer] =
			MAX(events->periods_ns[timer],
			    sample_rings_shortest_period(&events->sample_rings));
}

static int open_timer(struct task_events *events, int timer, pid_t tid, struct task_following how)
{
	struct perf_event_attr attr = user_timer_attr(events->periods_ns[timer]);
	task_ring_vec *rings = &events->rings;

	if (events->sample_rings.capacity) {
		stack_snapshot_request(&attr, events->sample_rings.stack_bytes);
		rings = &events->sample_rings.by_cpu;
	}
	for (int cpu = 0; cpu < (int)rings->nr; cpu++) {
		int fd = open_on_cpu(rings, attr, tid, cpu, how, timer == events->running);

		if (fd >= 0)
			vec_push(&events->timers[timer], fd);
		else if (errno != ENODEV)
			return -1;
	}
	return 0;
}

int task_events_follow(struct task_events *events, pid_t tid, struct task_following how)
{
	bool is_first = !events->timers[0].nr && !events->sample_rings.capacity;

	if (!events->rings.nr)
		vec_extend(&events->rings, sysconf(_SC_NPROCESSORS_CONF));
	if (open_trackers(events, tid, how) < 0)
		return -1;
	if (is_first && events->wants_stacks)
		make_room_for_stacks(events);
	for (int timer = 0; timer < events->nr_timers; timer++) {
		if (open_timer(events, timer, tid, how) < 0)
			return -1;
	}
	return 0;
}

static void control_timer(struct task_events *events, int timer, unsigned long request)
{
	if (timer == NO_TIMER)
		return;
	vec_for_each(fd, &events->timers[timer])
		ioctl(*fd, request, 0);
}

void task_events_run_timer(struct task_events *events, int timer)
{
	if (timer == events->running)
		return;
	control_timer(events, events->running, PERF_EVENT_IOC_DISABLE);
	control_timer(events, timer, PERF_EVENT_IOC_ENABLE);
	events->running = timer;
}

static void forget(const struct task_event *event)
{
	if (event->kind == TASK_MAPPED)
		free((char *)event->mapping.path);
	else if (event->kind == TASK_SAMPLED)
		free(event->sample.stack);
}

void task_events_close(struct task_events *events)
{
	vec_for_each(ring, &events->rings)
		ring_unmap(&ring->ring);
	vec_free(&events->rings);
	sample_rings_close(&events->sample_rings);
	vec_for_each(fd, &events->trackers)
		close(*fd);
	vec_free(&events->trackers);
	for (int timer = 0; timer < events->nr_timers; timer++) {
		vec_for_each(fd, &events->timers[timer])
			close(*fd);
		vec_free(&events->timers[timer]);
	}
	vec_for_each(event, &events->queue)
		forget(event);
	vec_free(&events->queue);
}

static struct proc_map decode_mapping(const struct raw_mapping *raw)
{
	const char *path = strcmp(raw->path, "//anon") ? raw->path : "";

	return (struct proc_map){
		.start = raw->start,
		.end = raw->start + raw->size,
		.offset = raw->offset,
		.inode = raw->inode,
		.major = raw->major,
		.minor = raw->minor,
		.prot = raw->prot,
		.shared = raw->flags & MAP_SHARED,
		.path = raw->prot & PROT_EXEC ? xstrdup(path) : NULL,
	};
}

static struct task_event event_by(enum task_event_kind kind, const struct record_id *id)
{
	return (struct task_event){ kind, (pid_t)id->pid, (pid_t)id->tid, id->time, 0, { { 0 } } };
}

/* False if it is of no use to us. */
static bool decode(const struct perf_event_header *record, bool is_sample_ring,
		   struct task_event *event)
{
	const struct record_id *id = (const struct record_id *)((u8 *)record + record->size) - 1;
	const struct raw_sample *sample = (const void *)(record + 1);
	const struct raw_task *task = (const void *)(record + 1);
	const struct raw_comm *comm = (const void *)(record + 1);

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		*event = event_by(TASK_SAMPLED, &sample->id);
		event->sample.pc = sample->ip;
		event->sample.period_ns = sample->period;
		event->sample.stack = stack_snapshot_of_sample(
			sample + 1, record->size - sizeof(*record) - sizeof(*sample));
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*event = event_by(record->type == PERF_RECORD_FORK ? TASK_STARTED : TASK_ENDED,
				  &(struct record_id){ task->pid, task->tid, id->time });
		event->parent.pid = (pid_t)task->parent_pid;
		event->parent.tid = (pid_t)task->parent_tid;
		return true;
	case PERF_RECORD_COMM:
		*event = event_by(record->misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXECUTED :
									      TASK_RENAMED,
				  &(struct record_id){ comm->pid, comm->tid, id->time });
		memcpy(event->comm, comm->comm, strnlen(comm->comm, PROC_COMM_SIZE - 1));
		return true;
	case PERF_RECORD_MMAP2:
		*event = event_by(TASK_MAPPED, id);
		event->mapping = decode_mapping((const void *)(record + 1));
		return true;
	case PERF_RECORD_LOST:
		*event = event_by(is_sample_ring ? TASK_SAMPLES_LOST : TASK_EVENTS_LOST, id);
		event->nr_lost = ((const struct raw_loss *)(record + 1))->count;
		return true;
	default:
		return false;
	}
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct task_event *)a)->time, ((const struct task_event *)b)->time);
}

static void pull_rings(struct task_events *events, task_ring_vec *rings)
{
	size_t before = events->queue.nr;

	vec_for_each(ring, rings) {
		const struct perf_event_header *record;
		struct task_event event;

		while (ring->ring.control && (record = ring_next(&ring->ring))) {
			if (!decode(record, rings != &events->rings, &event))
				continue;
			event.cpu = ring - rings->v;
			vec_push(&events->queue, event);
		}
	}
	if (events->queue.nr != before)
		qsort(events->queue.v + events->taken, events->queue.nr - events->taken,
		      sizeof(struct task_event), compare_times);
}

void task_events_pull_changes(struct task_events *events)
{
	pull_rings(events, &events->rings);
}

void task_events_pull(struct task_events *events)
{
	/* A newer event may be the effect of one that goes to a ring which we have passed. */
	events->complete_until = monotonic_ns();
	pull_rings(events, &events->sample_rings.by_cpu);
	pull_rings(events, &events->rings);
}

u64 task_events_patience(const struct task_events *events)
{
	return events->running == NO_TIMER ?
		       UINT64_MAX :
		       sample_rings_patience(&events->sample_rings,
					     events->periods_ns[events->running]);
}

const struct task_event *task_events_next(struct task_events *events)
{
	if (events->taken < events->queue.nr &&
	    events->queue.v[events->taken].time <= events->complete_until)
		return &events->queue.v[events->taken++];
	for (size_t i = 0; i < events->queue.nr; i++) {
		if (i < events->taken)
			forget(&events->queue.v[i]);
		else
			events->queue.v[i - events->taken] = events->queue.v[i];
	}
	events->queue.nr -= events->taken;
	events->taken = 0;
	return NULL;
}

u64 task_events_cpu_ns(const struct task_events *events)
{
	u64 sum = 0, ns;

	vec_for_each(fd, &events->trackers)
		sum += read(*fd, &ns, sizeof(ns)) == sizeof(ns) ? ns : 0;
	return sum;
}
