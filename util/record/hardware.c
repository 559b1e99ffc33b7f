// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/hardware.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/data/writer.h"
#include "util/record/event-fds.h"
#include "util/record/number-list.h"
#include "util/record/repeat.h"
#include "util/record/sink.h"
#include "util/record/tracepoint.h"
#include "util/record/workload.h"

/* The most that a killed recorder loses, and the longest that a mapped file goes unopened. */
#define DRAIN_INTERVAL_MS 100
#define FIRST_EVENT_FD 2 /* of those polled, after the signals' and the control's */

struct recording {
	const struct record_request *request;
	struct plan plan;
	struct event_fds event_fds;
	struct signals signals;
	struct control *control;
	struct workload workload;
	struct repeats repeats;
	bool overflowed, nearly_full; /* a ring, at some time */
	u32_vec tasks;
	struct sink *sink;
	struct record_result *result;
	struct notes *notes;
};

static void announce(const struct recording *recording)
{
	struct out details = { 0 };

	vec_for_each(event, &recording->plan) {
		const struct perf_event_attr *attr = &event->attr;

		if (recording->request->verbose)
			notes_add(recording->notes,
				  "%s: type %u, config %#" PRIx64 ", %s %" PRIu64
				  ", precise_ip %u, "
				  "sample_type %#" PRIx64 ", branch_sample_type %#" PRIx64
				  ", inherit %u, opened %zu times",
				  event->spec.name, attr->type, attr->config,
				  attr->freq ? "frequency" : "period", attr->sample_period,
				  (unsigned int)attr->precise_ip, attr->sample_type,
				  attr->branch_sample_type, (unsigned int)attr->inherit,
				  event->ids.nr);
	}
	out_printf(&details, "%s: ", plan_source_of_samples(&recording->plan));
	plan_describe(&recording->plan, &details);
	request_announce(recording->request, out_string(&details));
	out_free(&details);
}

static int open_events(struct recording *recording, struct error *err)
{
	const struct record_request *request = recording->request;
	const int to_stderr[3] = { -1, STDERR_FILENO, -1 };

	if (request_list_threads(request, &recording->tasks, err) < 0)
		return -1;
	/* Each run inherits our events, which stay off for us, as we never exec. */
	if (request->repeat) {
		vec_push(&recording->tasks, gettid());
		return event_fds_open(&recording->event_fds, &recording->plan, &recording->tasks,
				      err);
	}
	if (request->argv && workload_prepare(&recording->workload, request->argv,
					      strcmp(request->output, "-") != 0 ? NULL : to_stderr,
					      &recording->signals, err) < 0)
		return -1;
	if (!request_attaches(request))
		vec_push(&recording->tasks,
			 request_watches_cpus(request) ? EVERY_TASK : (u32)recording->workload.pid);
	return event_fds_open(&recording->event_fds, &recording->plan, &recording->tasks, err);
}

static int open_sink(struct recording *recording, struct error *err)
{
	VEC(struct sink_event) events = { 0 };
	string_vec tracepoints = { 0 };
	struct out formats = { 0 };

	vec_for_each(event, &recording->plan) {
		vec_push(&events, { event->spec.name, &event->attr, event->ids.v, event->ids.nr,
				    event->spec.leader, event->spec.group_name });
		if (event->attr.type == PERF_TYPE_TRACEPOINT &&
		    event->spec.kind == EVENT_TRACEPOINT)
			vec_push(&tracepoints, event->spec.base);
	}
	if (!tracepoints.nr || !tracepoints_encode(&tracepoints, &formats, err)) {
		struct sink_config config = {
			.request = recording->request,
			.events = events.v,
			.nr_events = events.nr,
			.tracing_data = formats.buf,
			.tracing_data_size = formats.len,
		};

		recording->sink = sink_open(&config, err);
	}
	out_free(&formats);
	vec_free(&tracepoints);
	vec_free(&events);
	return recording->sink ? 0 : -1;
}

static bool samples_kernel(const struct plan *plan)
{
	vec_for_each(event, plan)
		if (!event->attr.exclude_kernel ||
		    planned_branches(event) & PERF_SAMPLE_BRANCH_KERNEL)
			return true;
	return false;
}

/* The kernel reports only what changes. The tracker is on by now, so nothing is missed. */
static void write_existing_processes(struct recording *recording)
{
	const struct record_request *request = recording->request;
	u32_vec pids = { 0 };
	struct error err;

	if (request_watches_cpus(request))
		proc_list_processes(&pids, NULL);
	vec_for_each(pid, &request->pids)
		vec_push(&pids, *pid);
	vec_for_each(tid, &request->tids) {
		long pid = proc_status_number(*tid, "Tgid");
		size_t at = vec_bisect(&pids, known, *known < pid);

		if (pid > 0 && !number_list_has(&pids, pid))
			*vec_insert(&pids, at) = pid;
	}
	vec_for_each(pid, &pids)
		if (sink_process(recording->sink, *pid, 0, &err) < 0 && request_attaches(request))
			notes_add(recording->notes, "process %u will have no symbols: %s", *pid,
				  err.text);
	vec_free(&pids);
}

static void drain(struct recording *recording)
{
	vec_for_each(cpu, &recording->event_fds.rings) {
		u64 start = cpu->ring.tail;

		for (const struct perf_event_header *record; (record = ring_next(&cpu->ring));) {
			sink_record(recording->sink, record);
			recording->overflowed |= record->type == PERF_RECORD_LOST;
		}
		recording->nearly_full |= cpu->ring.tail - start > cpu->ring.size / 4 * 3;
	}
	sink_end_round(recording->sink);
	sink_flush(recording->sink);
}

static void take_signals(struct recording *recording)
{
	struct signals *signals = &recording->signals;

	if (recording->request->argv)
		workload_poll(&recording->workload, signals);
	else if (!signals_read(signals, 0) && signals->suspend)
		signals_suspend(signals, signals->suspend, 0);
}

static bool should_go_on(const struct recording *recording)
{
	/* A command that outlives a signal is recorded further, unless it merely keeps time. */
	if (recording->signals.stop && request_attaches(recording->request))
		return false;
	if (sink_failed(recording->sink) || recording->control->wants_stop)
		return false;
	return recording->request->argv ? !recording->workload.ended : !recording->signals.stop;
}

static void record_until_done(struct recording *recording)
{
	const struct record_request *request = recording->request;
	struct control *control = recording->control;
	VEC(struct pollfd) fds = { 0 };

	vec_push(&fds, { .fd = recording->signals.fd, .events = POLLIN });
	vec_push(&fds, { .events = POLLIN });
	vec_for_each(descriptor, &recording->event_fds.descriptors)
		if (recording->plan.v[descriptor->event].spec.leader == descriptor->event)
			vec_push(&fds, { .fd = descriptor->fd, .events = POLLIN });

	while (should_go_on(recording) && (fds.nr > FIRST_EVENT_FD || !request_attaches(request))) {
		u64 ns = control_wait_ns(control, DRAIN_INTERVAL_MS * NSEC_PER_MSEC);

		fds.v[1].fd = control_fd(control);
		poll(fds.v, fds.nr, (int)((ns + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC));
		while (control_next(control)) {
			event_fds_switch(&recording->event_fds, &recording->plan, control);
			control_done(control);
		}
		drain(recording);
		if (fds.v[0].revents)
			take_signals(recording);
		for (size_t i = fds.nr - 1; i >= FIRST_EVENT_FD; i--)
			if (fds.v[i].revents & (POLLHUP | POLLERR))
				fds.v[i] = fds.v[--fds.nr];
	}
	vec_free(&fds);
}

/*
 * An overflow is reported with the next record that fits, so the last is known only by asking. The
 * answer also has samples that the kernel dropped for reasons of its own.
 */
static void write_unreported_losses(struct recording *recording)
{
	u64 lost = 0, reported = sink_counts(recording->sink)->lost;

	vec_for_each(descriptor, &recording->event_fds.descriptors)
		lost += event_fds_totals(descriptor, &recording->plan).lost;
	if (lost <= reported)
		return;
	recording->overflowed |= recording->nearly_full;
	sink_lost(recording->sink,
		  recording->overflowed ? PERF_RECORD_LOST : PERF_RECORD_LOST_SAMPLES,
		  lost - reported);
}

/* Each CPU and thread counts towards a period of its own, so the highest count is what tells. */
static u64 highest_count(const struct recording *recording)
{
	u64 highest = 0;

	vec_for_each(descriptor, &recording->event_fds.descriptors)
		if (!descriptor->event)
			highest = MAX(highest,
				      event_fds_totals(descriptor, &recording->plan).count);
	return highest;
}

static void note_shortcomings(const struct recording *recording)
{
	const struct sink_counts *counts = sink_counts(recording->sink);
	const struct planned_event *first = &recording->plan.v[0];
	u64 samples = writer_totals(sink_writer(recording->sink)).samples;
	struct notes *notes = recording->notes;

	if (recording->overflowed)
		notes_add(notes, "the buffers overflowed; raise -m, or sample less often");
	else if (counts->lost)
		notes_add(notes, "the kernel dropped some samples, although the buffers had room");
	if (counts->throttles)
		snprintf(recording->result->text, sizeof(recording->result->text),
			 "the kernel throttled sampling %" PRIu64 " time%s", counts->throttles,
			 counts->throttles == 1 ? "" : "s");
	if (counts->forks && !first->attr.inherit && !recording->request->no_inherit &&
	    !request_watches_cpus(recording->request))
		notes_add(notes, "new threads and children were not recorded, which with :S needs "
				 "Linux 6.12; --inherit follows them, without :S");
	if (planned_branches(first) && samples && !counts->stacks)
		notes_add(notes,
			  "every branch stack was empty, as happens under some hypervisors%s",
			  recording->request->software_would_do ? "; try --engine soft" : "");
	if (counts->stacks && !counts->timed_stacks && plan_promises_cycles(&recording->plan))
		notes_add(notes, "the branch records had no cycles%s",
			  recording->request->software_would_do ? "; --engine soft estimates them" :
								  "");
	if (!samples && !counts->lost)
		plan_explain_no_samples(&recording->plan, highest_count(recording), notes);
}

static int start(struct recording *recording, struct error *err)
{
	const struct record_request *request = recording->request;
	bool is_first = recording->repeats.runs.nr <= 1;
	u32 command = recording->workload.pid;

	if (is_first && samples_kernel(&recording->plan))
		sink_kernel(recording->sink, recording->notes);
	/* Before any sampling: reading all of /proc is slow enough to overflow the buffers. */
	if (request_watches_cpus(request))
		write_existing_processes(recording);
	if (!request_starts_disabled(request))
		event_fds_enable(&recording->event_fds, &recording->plan);
	if (request_attaches(request))
		write_existing_processes(recording);
	else if (!request_watches_cpus(request))
		sink_comm(recording->sink, (struct sink_origin){ command, command, 0 }, "perf-exec",
			  false);
	if (is_first)
		announce(recording);
	control_start(recording->control);
	if (!request->argv)
		return 0;
	workload_release(&recording->workload);
	return workload_check_exec(&recording->workload, &recording->result->exec_status, err);
}

/* A command that merely timed an attachment is of no more use. */
static void await_command(struct recording *recording)
{
	struct workload *command = &recording->workload;
	bool dismissed = !command->ended && !recording->signals.stop &&
			 (request_attaches(recording->request) || recording->control->wants_stop);

	if (dismissed)
		kill(command->pid, SIGTERM);
	workload_await(command, &recording->signals);
	recording->result->wait_status = dismissed ? 0 : command->wait_status;
}

static int follow(struct recording *recording, struct error *err)
{
	if (start(recording, err) < 0) {
		waitpid(recording->workload.pid, NULL, 0);
		return -1;
	}
	sink_begin(recording->sink);
	sink_flush(recording->sink);
	record_until_done(recording);
	return 0;
}

static int follow_one_repeat(struct recording *recording, struct error *err)
{
	const struct record_request *request = recording->request;
	int stdio[3] = { -1, strcmp(request->output, "-") != 0 ? -1 : STDERR_FILENO, -1 };
	struct workload *command = &recording->workload;
	struct effort effort = { 0 };
	int ret;

	workload_close(command);
	ret = repeat_begin(&recording->repeats, sink_newest_time(recording->sink) + 1, stdio, err) ?:
		      workload_prepare(command, request->argv, stdio, &recording->signals, err);
	if (!ret) {
		effort_begin(&effort, command->pid);
		ret = follow(recording, err);
		effort_end(&effort);
		drain(recording);
	}
	return repeat_end(&recording->repeats, effort.user_ns, effort.system_ns, command->wait_status, ret ? NULL : err) ?:
		       ret;
}

static int follow_repeats(struct recording *recording, struct error *err)
{
	struct repeats *repeats = &recording->repeats;
	int ret = repeats_open(repeats, recording->request, true, recording->notes, err);

	while (!ret && !sink_failed(recording->sink) && repeats_go_on(repeats, &recording->signals))
		ret = follow_one_repeat(recording, err);
	sink_add_repeats(recording->sink, &repeats->runs);
	repeats_close(repeats);
	return ret;
}

static int run(struct recording *recording, struct error *err)
{
	int ret = open_events(recording, err) ?: open_sink(recording, err);

	if (ret)
		return ret;
	if ((recording->request->repeat ? follow_repeats : follow)(recording, err) < 0) {
		sink_discard(recording->sink);
		return -1;
	}
	event_fds_disable(&recording->event_fds, &recording->plan);
	drain(recording);
	write_unreported_losses(recording);
	note_shortcomings(recording);
	event_fds_close(&recording->event_fds);
	ret = sink_finish(recording->sink, recording->result, recording->notes, err);
	if (recording->request->argv)
		await_command(recording);
	return ret;
}

int hardware_record(const struct record_request *request, bool adapt, struct record_result *result,
		    struct notes *notes, struct error *err)
{
	struct control always = { 0 };
	struct recording recording = { .request = request,
				       .control = request->control ?: &always,
				       .result = result,
				       .notes = notes };
	int ret = plan_make(&recording.plan, request, adapt, notes, err) ?:
			  signals_open(&recording.signals, err);

	if (!ret) {
		ret = run(&recording, err);
		event_fds_close(&recording.event_fds);
		workload_close(&recording.workload);
		result->fatal_signal = signals_close(&recording.signals);
	}
	plan_free(&recording.plan);
	vec_free(&recording.tasks);
	return ret;
}

int hardware_try(const struct record_request *request, struct out *details, struct error *err)
{
	u32 task = request_watches_cpus(request) ? EVERY_TASK : 0;
	struct event_fds event_fds = { 0 };
	struct plan plan;
	int ret = plan_make(&plan, request, true, NULL, err) ?:
			  event_fds_open(&event_fds, &plan, &(u32_vec){ .v = &task, .nr = 1 }, err);

	if (!ret)
		plan_describe(&plan, details);
	event_fds_close(&event_fds);
	plan_free(&plan);
	return ret;
}

bool hardware_lacks_cycles(void)
{
	struct pmus pmus;
	bool lacks = false;

	pmus_scan(&pmus);
	for_each_core_pmu(pmu, &pmus) lacks |= pmu_lacks_cycles(pmu);
	pmus_free(&pmus);
	return lacks;
}
