// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/logs.h"

#include "util/base/clock.h"
#include "util/soft/decode/mispredicts.h"

#define WINDOW_EVERY 1000000
#define SHORTEST_WINDOW 512
#define COUNTING_FROM_WINDOW_EVERY (WINDOW_EVERY / 2) /* after some 16 million taken branches */
#define LOG_AFTER_CHANGING_CODE 8000000
#define ABSENCE_NS (30 * LOG_PATIENCE_NS)
#define NEXT_STOP_WITHIN_NS 100000
/* A look at how far the log is takes a cache line from the thread. */
#define READ_EVERY_NS 15000
#define LONGEST_READ 8192
#define FULL_LOGS_TO_GROW 32

static void read_window(struct counting *counting, const struct path_source *source,
			struct branch_log window)
{
	path_read(source, window, &counting->run->path);
	model_mispredicts(counting->run->predictor, counting->run->evidence, &counting->run->path);
}

static void add_window(struct counting *counting, const struct counted_thread *thread,
		       double branches)
{
	if (!counting->run->stacks)
		return;
	soft_run_announce_code(counting->run, &thread->tracee.process->map, monotonic_ns());
	stacks_add(counting->run->stacks, &(struct stretch){ .pid = thread->pid,
							     .tid = thread->tracee.tid,
							     .time = monotonic_ns(),
							     .path = &counting->run->path,
							     .branches = branches });
}

static void sample_windows(struct counting *counting, struct counted_thread *thread,
			   const struct path_source *source, struct branch_log log)
{
	if (thread->owes_window && log.nr > 1) {
		read_window(counting, source, branch_log_part(log, 0, LOG_WINDOW + 1));
		add_window(counting, thread, block_counters_weight(&counting->run->path));
		thread->owes_window = false;
	}
	counting->unsampled += log.nr;
	while (counting->unsampled >= counting->window_every && log.nr > 1) {
		u32 size = MIN(CLAMP(counting->window_every, SHORTEST_WINDOW, LOG_WINDOW) + 1,
			       log.nr);
		u32 first = random_below(&counting->run->random, log.nr - size + 1);

		read_window(counting, source, branch_log_part(log, first, size));
		add_window(counting, thread, (double)counting->window_every);
		counting->unsampled -= counting->window_every;
		/* Dense at first, so that a short run has stacks too. */
		counting->window_every =
			MIN(counting->window_every + counting->window_every / 32 + 1, WINDOW_EVERY);
	}
}

static struct branch_log unread_log(const struct counted_thread *thread)
{
	return branch_log_part(burst_log(&thread->tracee.workspace->cache, &thread->plan),
			       thread->log_read, UINT32_MAX);
}

static void read_log(struct counting *counting, struct counted_thread *thread,
		     struct branch_log log)
{
	struct path_source source = soft_run_path_source(counting->run, thread->tracee.process,
							 thread->tracee.workspace);
	struct workspace_counts *counts = counted_thread_counts(thread);

	thread->log_read += log.nr;
	if (!thread->is_enabled) {
		if (log.nr)
			thread->range_start = branch_log_target(source.cache, &log, log.nr - 1);
		return;
	}
	if (counting->run->function && log.nr)
		counting->run->function->was_entered = true;
	if (thread->plan.flavour == COUNTING) {
		block_counters_locate(&counts->blocks, &source);
		pairs_count_singly(&counts->pairs, &source, log);
		return;
	}
	thread->range_start = pairs_count(&counts->pairs, &source, log, thread->range_start);
	thread->must_log -= MIN(thread->must_log, log.nr);
	sample_windows(counting, thread, &source, log);
}

static void leave_counting(struct counted_thread *thread)
{
	struct workspace_counts *counts = counted_thread_counts(thread);
	const struct slot *slot = tracee_slot(&thread->tracee);
	struct range_so_far range = slot->range;

	/* It was killed where it ran. */
	if (burst_outcome(slot) == LEAVE_NOT_YET)
		return;
	thread->range_start = range.start;
	thread->owes_window = block_counters_leave(&counts->blocks,
						   &thread->tracee.workspace->cache, range);
	if (burst_outcome(slot) == LEAVE_CHANGING_CODE)
		thread->must_log = LOG_AFTER_CHANGING_CODE;
}

void logs_harvest(struct counting *counting, struct counted_thread *thread)
{
	if (!thread->is_bursting)
		return;
	thread->is_bursting = false;
	counting->nr_bursting--;
	counted_thread_counts(thread)->full_logs += !tracee_slot(&thread->tracee)->left &&
						    thread->plan.budgets[PHASE_LOG] >
							    LOG_WINDOW + 1;
	read_log(counting, thread, unread_log(thread));
	if (thread->plan.flavour == COUNTING)
		leave_counting(thread);
	thread->function_sp = -tracee_slot(&thread->tracee)->plan.minus_function_sp;
	if (tracee_slot(&thread->tracee)->asks &&
	    burst_outcome(tracee_slot(&thread->tracee)) == LEAVE_BUDGET)
		counting->absent_until = monotonic_ns() + ABSENCE_NS;
}

bool logs_throughout(const struct counting *counting, const struct counted_thread *thread)
{
	return thread->must_log || !thread->is_enabled || counting->run->function ||
	       counting->window_every < COUNTING_FROM_WINDOW_EVERY;
}

bool logs_want_more_room(const struct counted_thread *thread)
{
	return counted_thread_counts(thread)->full_logs >= FULL_LOGS_TO_GROW &&
	       thread->tracee.workspace->cache.shape.log_capacity <
		       thread->tracee.process->kind->longest_log;
}

static void attend_thread(struct counting *counting, struct counted_thread *thread, u64 now)
{
	struct slot *slot = tracee_slot(&thread->tracee);
	struct branch_log log;

	if (burst_asks(slot)) {
		read_log(counting, thread, unread_log(thread));
		thread->log_read = 0;
		counted_thread_counts(thread)->full_logs++;
		burst_renew_log(slot, &thread->plan);
	} else if (now >= thread->log_read_at + READ_EVERY_NS) {
		/* The newest entry may yet be taken back. */
		log = unread_log(thread);
		if (log.nr > 2 * LOG_WINDOW) {
			struct branch_log part = branch_log_part(log, 0,
								 MIN(log.nr - 1, LONGEST_READ));

			read_log(counting, thread, part);
			branch_log_wipe(part);
		}
		thread->log_read_at = log.nr > LONGEST_READ ? 0 : now;
	}
}

bool logs_attend(struct counting *counting)
{
	u64 now = monotonic_ns();
	unsigned int running = counting->nr_bursting;
	bool attends;

	attends = MAX(running, 1) < counting->nr_cpus && now >= counting->absent_until;
	/* For totals that repeat, the windows must not depend on when we happen to look. */
	if (!counting->run->sink)
		return attends && now < counting->stopped_at + NEXT_STOP_WITHIN_NS;
	vec_for_each(entry, &counting->threads) {
		struct counted_thread *thread = entry->thread;
		/* Otherwise its full log is the time for a new plan. */
		bool may_ask = attends && logs_throughout(counting, thread);

		if (!thread->is_bursting)
			continue;
		may_ask &= !logs_want_more_room(thread);
		if (tracee_slot(&thread->tracee)->may_ask != may_ask)
			tracee_slot(&thread->tracee)->may_ask = may_ask;
		if (attends || burst_asks(tracee_slot(&thread->tracee)))
			attend_thread(counting, thread, now);
	}
	return attends && (running || now < counting->stopped_at + NEXT_STOP_WITHIN_NS);
}
