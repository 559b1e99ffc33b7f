// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stat/stat.h"

#include <unistd.h>

#include "util/soft/exact/replay.h"
#include "util/stat/job.h"

/* Of the native run that finds a region's time: half of it, in percent, is for the timer. */
#define TIMED_RUN_OVERHEAD 10

/* The kernel tells user time from system time by its ticks, of which a shorter run has too few. */
#define SHORTEST_TIMED_NS (40.0 * NSEC_PER_MSEC)

static int status_of(const struct stat_job *job)
{
	return job->was_dismissed ? 0 : job->command.wait_status;
}

static void mark_as_translated(struct counts *counts)
{
	counts->times_are_translated = true;
	vec_for_each(count, &counts->list)
		count->source = SOURCE_TRANSLATED;
}

static void set_beside_run(struct counts *counts, size_t index, double value,
			   enum count_source source)
{
	struct count *count = &counts->list.v[index];

	count_set(count, value, source);
	count->enabled_ns = count->running_ns = counts->elapsed_ns.value;
}

static void add_totals(const struct stat_job *job, struct counts *counts)
{
	const struct soft_totals *totals = &job->totals;

	for (size_t i = 0; i < counts->list.nr && totals->has_counted; i++) {
		const struct selected_event *event = &job->selection.events.v[i];
		enum soft_counter counter = event->soft.counter;

		if (event->by == BY_TRANSLATION)
			set_beside_run(counts, i, totals->counts[counter],
				       !totals->is_whole      ? SOURCE_INCOMPLETE :
				       counter == SOFT_MISSES ? SOURCE_MODELLED :
								SOURCE_EXACT);
	}
}

static int count_natively(struct stat_job *job, const int stdio[3], struct counts *counts,
			  struct error *err)
{
	const struct record_request *target = &job->request->target;
	bool needs_time = selection_has(&job->selection, BY_TIMER);
	bool has_region = target->function || request_may_switch(target);

	if (job_run(job, needs_time && has_region ? RUN_TIMED : RUN_NATIVE, stdio, counts, err) < 0)
		return -1;
	job->result->wait_status = status_of(job);
	if (needs_time && counts->user_ns.value + counts->system_ns.value < SHORTEST_TIMED_NS) {
		notes_add(
			job->notes,
			"the command is too short for an estimate of its cycles; give it 40 ms of work or more");
		return 0;
	}
	if (needs_time && !has_region)
		job->time = (struct soft_time){ counts->user_ns.value,
						counts->user_ns.value * soft_cycles_per_ns() };
	for (size_t i = 0; i < counts->list.nr; i++) {
		if (job->selection.events.v[i].by == BY_TIMER)
			set_beside_run(counts, i,
				       count_is_clock(&counts->list.v[i]) ? job->time.user_ns :
									    job->time.cycles,
				       SOURCE_ESTIMATED);
	}
	return 0;
}

static int count_translated(struct stat_job *job, struct counts *counts, struct error *err)
{
	if (job_run(job, RUN_TRANSLATED, NULL, counts, err) < 0)
		return -1;
	job->result->wait_status = status_of(job);
	mark_as_translated(counts);
	add_totals(job, counts);
	return 0;
}

static int count_replayed(struct stat_job *job, struct replay *replay, struct counts *counts,
			  struct error *err)
{
	int stdio[3], ret = replay_begin(replay, stdio, err);

	ret = ret ?: count_natively(job, stdio, counts, err);
	ret = replay_end(replay, 0, ret ? NULL : err) ?: ret;
	if (ret || job->signals.stop)
		return ret;
	ret = replay_begin(replay, stdio, err) ?: job_run(job, RUN_TRANSLATED, stdio, NULL, err);
	ret = replay_end(replay, 0, ret ? NULL : err) ?: ret;
	if (ret)
		return ret;
	job->totals.is_whole &= !job->signals.stop;
	if (status_of(job) != job->result->wait_status || replay_outputs_differ(replay, false))
		notes_add(
			job->notes,
			"warning: the native and the translated run differ in status or output, so the cycles may not belong to the counts");
	add_totals(job, counts);
	return 0;
}

static int count_one_run(struct stat_job *job, struct counts *counts, struct error *err)
{
	struct replay replay;
	int ret;

	if (!selection_has(&job->selection, BY_TRANSLATION))
		return count_natively(job, NULL, counts, err);
	if (!selection_has(&job->selection, BY_TIMER))
		return count_translated(job, counts, err);
	ret = replay_open(&replay, STDOUT_FILENO, err) ?: count_replayed(job, &replay, counts, err);
	replay_close(&replay);
	return ret;
}

static int count_all_runs(struct stat_job *job, struct counts *all, struct error *err)
{
	const struct stat_request *request = job->request;
	int ret = 0, failure = 0;

	while (!ret && !job->signals.stop && !request->target.control->wants_stop &&
	       (!request->repeat || all->nr_runs < request->repeat)) {
		struct counts counts = { 0 };

		ret = job_run_script(job, "--pre", request->before, err) ?:
			      count_one_run(job, &counts, err);
		/* They would be those of the whole run. */
		if (request->target.function) {
			counts.elapsed_ns = counts.user_ns = counts.system_ns =
				(struct running_mean){ 0 };
			counts.times_are_translated = false;
		}
		/* One that was cut short would spoil the mean. */
		if (!ret && (!all->nr_runs || !job->signals.stop))
			counts_add_run(all, &counts);
		counts_free(&counts);
		failure = job->result->wait_status ?: failure;
		ret = ret ?: job_run_script(job, "--post", request->after, err);
	}
	job->result->wait_status = failure;
	return ret;
}

int stat_count(struct stat_request *request, struct counts *counts, struct record_result *result,
	       struct notes *notes, struct error *err)
{
	struct stat_job job = { .request = request, .result = result, .notes = notes };
	int ret = selection_make(&job.selection, request, notes, err) ?:
			  signals_open(&job.signals, err);

	request->target.overhead = TIMED_RUN_OVERHEAD;
	if (!ret) {
		ret = count_all_runs(&job, counts, err);
		result->fatal_signal = signals_close(&job.signals);
	}
	selection_free(&job.selection);
	return ret;
}
