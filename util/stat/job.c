// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/stat/job.h"

#include <poll.h>
#include <sys/personality.h>

#include "util/base/clock.h"
#include "util/record/proc.h"

#define LOOK_EVERY_NS (25 * NSEC_PER_MSEC) /* for a target that has gone, or a stopped command */
#define CURRENT_PERSONALITY 0xffffffff

static void switch_counters(void *context)
{
	struct stat_job *job = context;
	const struct control *control = job->request->target.control;

	counters_switch(&job->selection.counters);
	/* As in perf, the time elapsed leaves out a first delay. */
	if (control->next_switch == 1 && !job->nr_intervals && job->collected_ns == job->started_ns)
		job->collected_ns = monotonic_ns();
}

static void collect_event(struct stat_job *job, const struct selected_event *event,
			  struct counts *counts)
{
	const struct running_mean *times[] = { [BY_ELAPSED] = &counts->elapsed_ns,
					       [BY_USER_TIME] = &counts->user_ns,
					       [BY_SYSTEM_TIME] = &counts->system_ns };
	const struct event_spec *spec = event->spec;
	struct counters *counters = &job->selection.counters;
	struct count *count;

	if (event->by == BY_KERNEL) {
		count = counters_read(counters, event->planned, counts);
		if (counters->are_forbidden && counts->user_ns.nr &&
		    !control_may_switch(job->request->target.control))
			usage_stand_in(&job->usage, count);
	} else if (event->by == BY_TRANSLATION || event->by == BY_TIMER) {
		counts_add(counts,
			   spec->renamed || spec->modifiers.user ?
				   spec->name :
				   arena_printf(&counts->arena, "%s:u", spec->base),
			   event->soft.type, event->soft.config)
			->state = COUNT_NOT_COUNTED;
	} else if (event->by == BY_NOBODY) {
		counts_add(counts, spec->name, COUNT_NO_TYPE, 0);
	} else {
		count = counts_add(counts, spec->name, COUNT_NO_TYPE, 0);
		count->unit = "ns";
		count->state = COUNT_NOT_COUNTED;
		if (times[event->by]->nr)
			count_set(count, times[event->by]->value, SOURCE_MEASURED);
		count->enabled_ns = count->running_ns = count->mean.value;
	}
}

/* What the kernel has counted since the last time, with a place for each of the other events. */
static void collect(struct stat_job *job, struct counts *counts)
{
	const struct record_request *target = &job->request->target;
	u64 now = monotonic_ns();

	mean_add(&counts->elapsed_ns, (double)(now - job->collected_ns));
	job->collected_ns = now;
	if (job->command.ended && request_is_for_command(target) && !job->request->interval_ms) {
		usage_end(&job->usage);
		mean_add(&counts->user_ns, (double)job->usage.user_ns);
		mean_add(&counts->system_ns, (double)job->usage.system_ns);
	}
	vec_for_each(event, &job->selection.events)
		collect_event(job, event, counts);
}

static void end_interval(struct stat_job *job)
{
	struct counts counts = { 0 };

	collect(job, &counts);
	job->request->take_interval(job->request->context, job->nr_intervals++,
				    job->collected_ns - job->started_ns, &counts);
	counts_free(&counts);
}

static bool target_lives(const struct record_request *target)
{
	vec_for_each(pid, &target->pids) {
		if (proc_is_alive((pid_t)*pid))
			return true;
	}
	vec_for_each(tid, &target->tids) {
		if (proc_is_alive((pid_t)*tid))
			return true;
	}
	return !request_attaches(target);
}

static bool goes_on(struct stat_job *job)
{
	const struct stat_request *request = job->request;
	const struct record_request *target = &request->target;
	struct signals *signals = &job->signals;

	if (target->argv && !workload_poll(&job->command, signals))
		return false;
	if (!target->argv && !signals_read(signals, 0) && signals->suspend)
		signals_suspend(signals, signals->suspend, 0);
	if (request->timeout_ms &&
	    monotonic_ns() - job->started_ns >= request->timeout_ms * NSEC_PER_MSEC)
		return false;
	if (request->interval_count && job->nr_intervals >= request->interval_count)
		return false;
	/* A command that outlives a signal is counted further, unless it merely keeps time. */
	return !target->control->wants_stop && target_lives(target) &&
	       (!signals->stop || request_is_for_command(target));
}

/* Until @ms after the start, if that is not 0. */
static u64 ns_until(const struct stat_job *job, u64 ms)
{
	u64 due = job->started_ns + ms * NSEC_PER_MSEC, now = monotonic_ns();

	return ms ? due - MIN(now, due) : UINT64_MAX;
}

static void watch(struct stat_job *job)
{
	const struct stat_request *request = job->request;
	struct control *control = request->target.control;

	while (goes_on(job)) {
		u64 interval_ms = (job->nr_intervals + 1) * request->interval_ms;
		u64 ns = MIN(ns_until(job, interval_ms), ns_until(job, request->timeout_ms));
		struct pollfd fds[] = { { .fd = job->signals.fd, .events = POLLIN },
					{ .fd = control_fd(control), .events = POLLIN } };

		ns = control_wait_ns(control, MIN(ns, LOOK_EVERY_NS));
		ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ .tv_nsec = (long)ns }, NULL);
		while (control_next(control))
			control_done(control);
		if (!ns_until(job, interval_ms))
			end_interval(job);
	}
}

static int prepare_command(struct stat_job *job, char **argv, const int stdio[3], bool fixes_layout,
			   struct error *err)
{
	int before = personality(CURRENT_PERSONALITY), ret;

	if (fixes_layout && personality(before | ADDR_NO_RANDOMIZE) < 0)
		notes_add(
			job->notes,
			"address randomisation cannot be turned off here, so counts may differ slightly between runs; docker allows it with --security-opt seccomp=unconfined");
	ret = workload_prepare(&job->command, argv, stdio, &job->signals, err);
	if (fixes_layout)
		personality(before);
	return ret;
}

static void end_command(struct stat_job *job)
{
	job->was_dismissed = !job->command.ended && !job->signals.stop;
	if (job->was_dismissed)
		kill(job->command.pid, SIGTERM);
	workload_await(&job->command, &job->signals);
}

static int run_natively(struct stat_job *job, struct error *err)
{
	control_start(job->request->target.control);
	if (job->request->target.argv) {
		workload_release(&job->command);
		if (workload_check_exec(&job->command, &job->result->exec_status, err) < 0)
			return -1;
	}
	watch(job);
	return 0;
}

static int run_timed(struct stat_job *job, struct error *err)
{
	int ret = soft_time(&job->request->target, &job->command, &job->signals, &job->time,
			    &job->result->exec_status, job->notes, err);

	if (job->command.released && !job->request->target.control->wants_stop)
		workload_await(&job->command, &job->signals);
	return ret;
}

static int run_translated(struct stat_job *job, struct error *err)
{
	int ret = soft_count(&job->request->target, &job->command, &job->signals, &job->totals,
			     job->notes, err);

	if (!job->command.released)
		return -1;
	if (!job->request->target.control->wants_stop)
		workload_await(&job->command, &job->signals);
	return workload_check_exec(&job->command, &job->result->exec_status, err) ?: ret;
}

int job_run(struct stat_job *job, enum run_manner manner, const int stdio[3], struct counts *counts,
	    struct error *err)
{
	static int (*const runners[])(struct stat_job *, struct error *) = {
		[RUN_NATIVE] = run_natively,
		[RUN_TIMED] = run_timed,
		[RUN_TRANSLATED] = run_translated,
	};
	const struct stat_request *request = job->request;
	struct counters *counters = &job->selection.counters;
	char **argv = request->target.argv;
	int ret;

	if (argv && prepare_command(job, argv, stdio,
				    manner == RUN_TRANSLATED && !request->keeps_aslr, err) < 0)
		return -1;
	ret = counts ? counters_open(counters, job->command.pid, err) : 0;
	if (!ret) {
		request->target.control->switched = switch_counters;
		request->target.control->context = job;
		usage_begin(&job->usage);
		job->started_ns = job->collected_ns = monotonic_ns();
		counters_start(counters);
		ret = runners[manner](job, err);
		request->target.control->switched = NULL;
	}
	if (!ret && request->interval_ms && job->nr_intervals != (request->interval_count ?: ~0U))
		end_interval(job);
	else if (!ret && counts)
		collect(job, counts);
	counters_close(counters);
	if (argv && job->command.released)
		end_command(job);
	workload_close(&job->command);
	return ret;
}

int job_run_script(struct stat_job *job, const char *option, const char *script, struct error *err)
{
	char *argv[] = { "/bin/sh", "-c", (char *)script, NULL };

	if (!script)
		return 0;
	if (prepare_command(job, argv, NULL, false, err) < 0)
		return -1;
	workload_release(&job->command);
	workload_await(&job->command, &job->signals);
	workload_close(&job->command);
	if (job->command.wait_status && !job->signals.stop)
		return error_set(err, "the command of %s failed: %s", option, script);
	return 0;
}
