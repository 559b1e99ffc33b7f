// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/output/run.h"

#include <poll.h>

#include "util/base/clock.h"

#define FLUSH_EVERY_NS (50 * NSEC_PER_MSEC)
/* A burst is written when it has been read, some time after it ran. */
#define ROUND_NS (250 * NSEC_PER_MSEC)

void soft_run_begin(struct soft_run *run)
{
	run->random = (struct random){ monotonic_ns() };
	run->control = run->request->control ?: &run->always;
	run->predictor = predictor_new();
	core_clock_start(&run->clock);
}

void soft_run_end(struct soft_run *run)
{
	path_free(&run->path);
	predictor_free(run->predictor);
}

bool soft_run_await(const struct soft_run *run, u64 ns)
{
	struct timespec timeout = timespec_of(control_wait_ns(run->control, ns));
	struct pollfd fds[] = { { .fd = run->signals->fd, .events = POLLIN },
				{ .fd = control_fd(run->control), .events = POLLIN } };

	return ppoll(fds, ARRAY_SIZE(fds), &timeout, NULL) > 0 && fds[0].revents;
}

void soft_run_announce_code(struct soft_run *run, struct code_map *map, u64 time)
{
	if (!run->sink || !map->has_news)
		return;
	map->has_news = false;
	vec_for_each(region, &map->regions) {
		if (!region->is_announced && !region->is_ours)
			sink_map(run->sink, (struct sink_origin){ map->pid, map->pid, time },
				 &region->mapping);
		region->is_announced = true;
	}
}

void soft_run_announce_name(struct soft_run *run, struct sink_origin origin,
			    char comm[PROC_COMM_SIZE], bool is_exec)
{
	char now[PROC_COMM_SIZE];

	if (!run->sink || !proc_read_comm((pid_t)origin.tid, now) ||
	    (!is_exec && !strcmp(now, comm)))
		return;
	memcpy(comm, now, sizeof(now));
	sink_comm(run->sink, origin, comm, is_exec);
}

void soft_run_flush(struct soft_run *run)
{
	u64 now = monotonic_ns();

	if (!run->sink || now - run->flushed_at < FLUSH_EVERY_NS)
		return;
	if (now - run->round_ended_at >= ROUND_NS) {
		sink_end_round(run->sink);
		run->round_ended_at = now;
	}
	sink_flush(run->sink);
	run->flushed_at = now;
}

struct path_source soft_run_path_source(struct soft_run *run, struct process *process,
					struct workspace *workspace)
{
	struct path_source source = { run->evidence, &process->map, &workspace->cache };

	path_keep_code(&source, &workspace->blocks_seen);
	return source;
}
