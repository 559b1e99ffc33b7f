// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/task-events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/clock.h"

#define RING_PAGES 32
#define FEWEST_RING_PAGES 2

struct cpu_ring {
	struct ring ring;
	int fd;
};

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
static int map_ring(struct cpu_ring *ring, int fd)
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

static int open_on_cpu(struct task_events *events, struct perf_event_attr attr, pid_t tid, int cpu,
		       struct task_following how, bool runs)
{
	struct cpu_ring *ring = &events->rings.v[cpu];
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

int task_events_follow(struct task_events *events, pid_t tid, struct task_following how)
{
	if (!events->rings.nr)
		vec_extend(&events->rings, sysconf(_SC_NPROCESSORS_CONF));
	for (int cpu = 0; cpu < (int)events->rings.nr; cpu++) {
		int fd = open_on_cpu(events, tracker_attr(), tid, cpu, how, true);

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return -1;
		vec_push(&events->trackers, fd);
		for (int timer = 0; timer < events->nr_timers; timer++) {
			fd = open_on_cpu(events, user_timer_attr(events->periods_ns[timer]), tid,
					 cpu, how, timer == events->running);
			if (fd < 0)
				return -1;
			vec_push(&events->timers[timer], fd);
		}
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
}

void task_events_close(struct task_events *events)
{
	vec_for_each(ring, &events->rings)
		ring_unmap(&ring->ring);
	vec_free(&events->rings);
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
static bool decode(const struct perf_event_header *record, struct task_event *event)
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
		*event = event_by(TASK_EVENTS_LOST, id);
		return true;
	default:
		return false;
	}
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct task_event *)a)->time, ((const struct task_event *)b)->time);
}

void task_events_pull(struct task_events *events)
{
	size_t before = events->queue.nr;

	/* A newer event may be the effect of one that goes to a ring which we have passed. */
	events->complete_until = monotonic_ns();
	vec_for_each(ring, &events->rings) {
		const struct perf_event_header *record;
		struct task_event event;

		while (ring->ring.control && (record = ring_next(&ring->ring))) {
			if (!decode(record, &event))
				continue;
			event.cpu = ring - events->rings.v;
			vec_push(&events->queue, event);
		}
	}
	if (events->queue.nr != before)
		qsort(events->queue.v + events->taken, events->queue.nr - events->taken,
		      sizeof(struct task_event), compare_times);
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
