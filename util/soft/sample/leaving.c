// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/leaving.h"

#include <time.h>

#include "util/base/clock.h"
#include "util/soft/jit/mappings.h"
#include "util/soft/sample/following.h"
#include "util/soft/sample/visits.h"
#include "util/soft/trace/task-status.h"

#define TRIES 8
#define FIRST_PAUSE_NS NSEC_PER_MSEC

/* A handler that has interrupted a stub returns there. */
static bool may_be_in_handler(const struct process *process)
{
	u32_vec tids = { 0 };
	bool any = proc_list_threads(process->map.pid, &tids, NULL) < 0;

	vec_for_each(tid, &tids)
		any = any || task_may_be_in_handler((pid_t)*tid);
	vec_free(&tids);
	return any;
}

static enum skip unmap_all(struct visit *visit, struct registers *registers)
{
	struct sampler *sampler = container_of(visit, struct sampling_visit, visit)->sampler;
	struct sampled_process *process = sampled_process_of(sampled_thread_of(visit->host));
	bool are_out;
	enum skip skip;

	process->process.map.reader = visit->host->tid;
	if (tracee_is_in_restartable_sequence(visit->host, registers->pc))
		return SKIP_RESTARTABLE;
	are_out = tasks_are_in_own_code(&sampler->tasks, visit->host, registers->pc);
	process->process.may_reclaim = are_out && request_attaches(sampler->run->request);
	skip = mappings_remove(visit->host);
	if (!skip && are_out && !may_be_in_handler(&process->process))
		skip = anchoring_unmap(&process->anchoring, visit->host);
	process->is_left = skip != SKIP_THREAD_LEFT && (are_out || !process->anchoring.shadows.nr);
	return skip;
}

/* False if another try might do more. */
static bool try_to_unmap(struct sampler *sampler)
{
	bool is_done = true;

	vec_for_each(entry, &sampler->tasks.threads) {
		struct sampled_process *process = sampled_process_of(entry->thread);

		if (process->is_left ||
		    (!process->process.nr_mappings && !process->anchoring.shadows.nr))
			continue;
		visits_do_last_work(sampler, entry->thread, unmap_all);
		is_done &= process->is_left || task_state(entry->key) != 'R';
	}
	return is_done;
}

void leave_program(struct sampler *sampler)
{
	vec_for_each(entry, &sampler->tasks.threads) {
		struct sampled_process *process = sampled_process_of(entry->thread);

		if (sampler->goal == SAMPLE_TIME_AND_BRANCHES &&
		    tasks_find_member(&sampler->tasks, entry->thread->pid) == entry->thread)
			anchoring_withdraw(sampler_anchored(sampler, process));
		if (process->anchoring.shadows.nr)
			entry->thread->was_seen_in_own_code = false;
	}
	/* The timer goes on, only to show that each thread has left the stubs. */
	sampler->left_at = monotonic_ns();
	for (int try = 0; try < TRIES && !try_to_unmap(sampler); try++) {
		struct timespec pause = timespec_of(FIRST_PAUSE_NS << try);

		nanosleep(&pause, NULL);
		following_catch_up(sampler);
	}
}
