/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows a program without tracing it: timer samples, threads, names and mappings. */
#ifndef BRPERF_SOFT_TRACE_TASK_EVENTS_H
#define BRPERF_SOFT_TRACE_TASK_EVENTS_H

#include "util/data/abi.h"
#include "util/record/proc.h"
#include "util/soft/trace/sample-rings.h"
#include "util/soft/trace/stack-snapshot.h"

#define TASK_EVENTS_MOST_TIMERS 4
#define NO_TIMER (-1)

enum task_event_kind {
	TASK_SAMPLED,
	TASK_STARTED,
	TASK_ENDED,
	TASK_RENAMED,
	TASK_EXECUTED,
	TASK_MAPPED, /* or changed the protection of memory */
	TASK_EVENTS_LOST,
	TASK_SAMPLES_LOST, /* and nothing else */
};

struct task_event {
	enum task_event_kind kind;
	pid_t pid, tid;
	u64 time;
	u32 cpu;
	union {
		struct {
			u64 pc, period_ns;
			struct stack_snapshot *stack; /* may be NULL */
		} sample;
		u64 nr_lost;
		struct {
			pid_t pid, tid;
		} parent;
		char comm[PROC_COMM_SIZE];
		struct proc_map mapping; /* only code has a path */
	};
};

/*
 * New threads and processes inherit the events. The period of an inherited timer cannot be changed,
 * so there is one for each period, of which one runs at a time. Zeroed, with periods, is ready.
 */
struct task_events {
	u64 periods_ns[TASK_EVENTS_MOST_TIMERS];
	int nr_timers, running;
	VEC(int) trackers, timers[TASK_EVENTS_MOST_TIMERS];
	bool wants_stacks;
	u32 stack_bytes; /* 0: as many as suit */
	task_ring_vec rings;
	struct sample_rings
		sample_rings; /* without them samples have no stacks, and go to @rings */
	VEC(struct task_event) queue;
	size_t taken;
	u64 complete_until;
};

/* A disabled timer that samples user space. */
struct perf_event_attr user_timer_attr(u64 period_ns);

struct task_following {
	bool inherit;
	bool from_exec;
};

/* Gives -1 with errno set. */
int task_events_follow(struct task_events *events, pid_t tid, struct task_following how);
void task_events_run_timer(struct task_events *events, int timer);
void task_events_close(struct task_events *events);

/* Moves what the kernel has written into the queue. It uses no descriptor. */
void task_events_pull(struct task_events *events);
/* The same, but it may leave samples where they are, which is quicker. */
void task_events_pull_changes(struct task_events *events);
/* How soon the next pull must come. */
u64 task_events_patience(const struct task_events *events);
/* The oldest of those, valid until the next call; or NULL. */
const struct task_event *task_events_next(struct task_events *events);
#define task_events_for_each_queued(event, events)                                 \
	for (const struct task_event *event = (events)->queue.v + (events)->taken; \
	     event < (events)->queue.v + (events)->queue.nr; event++)

/* Of all threads so far, in the kernel too. It interrupts those that are running. */
u64 task_events_cpu_ns(const struct task_events *events);

#endif
