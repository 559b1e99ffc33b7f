/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the stand-in for perf_event_open() share. */
#ifndef BRPERF_TESTS_STANDIN_H
#define BRPERF_TESTS_STANDIN_H

/*
 * A stand-in for perf_event_open(), preloaded into brperf or perf. standin.bash says how to drive
 * it. It shares no code or declaration with brperf, so the two cannot agree on a mistake.
 */
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#pragma GCC visibility push(hidden)

#define BRANCH_COUNTERS (1U << 19)
#define FORMAT_LOST (1U << 4)
#define MAX_FDS 4096

struct event {
	bool open;
	struct perf_event_attr attr;
	int pid, cpu;
	uint64_t id;
	struct event *leader;
	uint64_t count, lost;

	struct perf_event_mmap_page *ring;
	size_t ring_size;
	FILE *feed;
	bool writes_samples, writes_counters;
	long repeats; /* how often @line has yet to be written */
	char line[8192];
};

/* By descriptor. */
extern struct event events[MAX_FDS];

#define for_each_member(member, of)                                              \
	for (struct event *member = events; member < events + MAX_FDS; member++) \
		if (member->open && member->leader == (of))

long setting(const char *name, long fallback);
/* 0, or the errno with which Linux would refuse the event. */
int kernel_verdict(const struct event *event);
bool kernel_writes_counters(const struct event *event);
bool kernel_writes_samples(const struct event *event);
bool kernel_always_schedules(const struct event *event);

void feed_start(struct event *event);
/* Writes as much of the feed as the ring has room for. False if there was nothing left. */
bool feed_fill(struct event *event);
/* What read() gives, and PERF_SAMPLE_READ; returns the number of words. */
size_t format_counts(const struct event *event, uint64_t enabled, uint64_t running,
		     uint64_t *words);

#pragma GCC visibility pop

#endif
