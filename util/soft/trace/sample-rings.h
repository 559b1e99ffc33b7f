/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rings for timer samples that carry stacks, as large as the user may lock. */
#ifndef BRPERF_SOFT_TRACE_SAMPLE_RINGS_H
#define BRPERF_SOFT_TRACE_SAMPLE_RINGS_H

#include "util/base/vec.h"
#include "util/record/ring.h"

struct task_ring {
	struct ring ring; /* not mapped for a CPU that is offline */
	int fd;
};

typedef VEC(struct task_ring) task_ring_vec;

/*
 * Such samples fill a ring in milliseconds. They have their own, so that an overflow cannot lose
 * news of threads and mappings. Zeroed is none.
 */
struct sample_rings {
	task_ring_vec by_cpu;
	u32 stack_bytes; /* of each sample */
	u32 capacity; /* in samples */
};

/* @stack_bytes may be 0, for as many as suit the rings. It may find room for none. */
void sample_rings_open(struct sample_rings *rings, size_t nr_cpus, u32 stack_bytes);
void sample_rings_close(struct sample_rings *rings);
/* The timer's shortest period at which the recorder can keep up. */
u64 sample_rings_shortest_period(const struct sample_rings *rings);
/* How long they may go unread. */
u64 sample_rings_patience(const struct sample_rings *rings, u64 period_ns);

#endif
