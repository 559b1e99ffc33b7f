/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf_event_open() and its ring buffers. */
#ifndef BRPERF_RECORD_RING_H
#define BRPERF_RECORD_RING_H

#include <sys/types.h>

#include "util/base/error.h"

struct perf_event_attr;
struct perf_event_header;
struct perf_event_mmap_page;

/* The system call, close-on-exec. Gives the descriptor, or -1 with errno set. */
int perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);

/* An event's ring buffer. Zeroed is unmapped. */
struct ring {
	struct perf_event_mmap_page *control;
	const u8 *data;
	size_t size; /* of @data */
	u64 head, tail;
	bool in_pass;
	u8 *joined; /* a copy of the record that wraps */
};

/* @pages of data, a power of two. Leaves the errno in err->errnum; EPERM is the mlock limit. */
int ring_map(struct ring *ring, int fd, size_t pages, struct error *err);
void ring_unmap(struct ring *ring);

/*
 * The next record, in one piece and valid until the next call. NULL ends a pass: it has reached
 * where the kernel was when the pass began, and the space has been given back.
 */
const struct perf_event_header *ring_next(struct ring *ring);

#endif
