// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/sample-rings.h"

#include <errno.h>
#include <unistd.h>

#include "util/soft/trace/task-events.h"

#define PAGE ((size_t)4096)
#define LARGEST_RING (1024 * PAGE)
#define SMALLEST_RING (32 * PAGE)
#define LARGEST_TOTAL (8 * LARGEST_RING) /* the kernel clears them before the program starts */
#define LARGE_ENOUGH_RING (256 * PAGE)
/* Of the stacks of g++, 8 KiB hold 81% whole, 16 KiB 97% and 32 KiB 99.5%. */
#define FEWEST_STACK_BYTES 8192
#define MOST_STACK_BYTES 32768
#define FEWEST_SAMPLES 32
#define SAMPLE_OVERHEAD 512
#define SHORTEST_FILLING_NS (8 * NSEC_PER_MSEC)
#define READS_PER_FILLING 4

/* An event of our own that never runs holds the ring, as the timers must know its size. */
static bool open_holder(struct task_ring *ring, int cpu)
{
	struct perf_event_attr attr = user_timer_attr(0);

	attr.config = PERF_COUNT_SW_DUMMY;
	ring->fd = perf_event_open(&attr, 0, cpu, -1);
	return ring->fd >= 0 || errno == ENODEV;
}

static bool map_all(task_ring_vec *rings, size_t size)
{
	struct error err;

	vec_for_each(ring, rings) {
		if (ring->fd < 0 || !ring_map(&ring->ring, ring->fd, size / PAGE, &err))
			continue;
		vec_for_each(mapped, rings)
			ring_unmap(&mapped->ring);
		return false;
	}
	return true;
}

void sample_rings_open(struct sample_rings *rings, size_t nr_cpus, u32 stack_bytes)
{
	size_t size = LARGEST_RING;
	bool opened = true;

	vec_extend(&rings->by_cpu, nr_cpus);
	vec_for_each(ring, &rings->by_cpu)
		opened &= open_holder(ring, (int)(ring - rings->by_cpu.v));
	while (size > LARGE_ENOUGH_RING && size * nr_cpus > LARGEST_TOTAL)
		size /= 2;
	while (opened && size >= SMALLEST_RING && !map_all(&rings->by_cpu, size))
		size /= 2;
	if (!opened || size < SMALLEST_RING) {
		sample_rings_close(rings);
		return;
	}
	rings->stack_bytes =
		stack_bytes ?: CLAMP(size / FEWEST_SAMPLES, FEWEST_STACK_BYTES, MOST_STACK_BYTES);
	rings->capacity = size / (rings->stack_bytes + SAMPLE_OVERHEAD);
}

void sample_rings_close(struct sample_rings *rings)
{
	vec_for_each(ring, &rings->by_cpu) {
		ring_unmap(&ring->ring);
		if (ring->fd >= 0)
			close(ring->fd);
	}
	vec_free(&rings->by_cpu);
	*rings = (struct sample_rings){ 0 };
}

u64 sample_rings_shortest_period(const struct sample_rings *rings)
{
	return rings->capacity ? SHORTEST_FILLING_NS / rings->capacity : 0;
}

u64 sample_rings_patience(const struct sample_rings *rings, u64 period_ns)
{
	return rings->capacity ? rings->capacity * period_ns / READS_PER_FILLING : UINT64_MAX;
}
