// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/soft.h"

#include <errno.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/soft/estimate/block-cycles.h"
#include "util/soft/exact/compare-runs.h"
#include "util/soft/jit/threads.h"
#include "util/soft/summary.h"

#define DEFAULT_OVERHEAD 1.5
#define DEFAULT_EXTRA_OVERHEAD 5.0
#define DEFAULT_BURST 8000
#define SHORTEST_LOG 4096 /* the slot also holds the iovec of a writev that is being finished */
#define EXACT_TIMER_OVERHEAD (0.2 / TIMER_SHARE) /* so the timer gets a fifth of the time */
#define EXACT_STOPS_OVERHEAD 0.35
#define EXACT_FIRST_WINDOW_AFTER 64

struct recording {
	const struct record_request *request;
	struct record_result *result;
	struct notes *notes;
	struct soft_events events;
	struct signals signals;
	struct evidence evidence;
	struct sink *sink;
	struct stacks *stacks;
	double timer_sample_ns;
	bool began;
};

int soft_check(const struct record_request *request, struct error *err)
{
	struct soft_events events;

	if (!tracer_available())
		return error_set(err, "the software engine needs x86-64");
	if (request_watches_cpus(request))
		return error_set(
			err,
			"-a and -C are beyond the software engine, which follows processes: give a command, -p or -t");
	if (request->exact &&
	    (request_attaches(request) || request->delay_ms || request->no_inherit))
		return error_set(
			err, "--exact runs a whole command twice, so it takes no -p, -t, -i or -D");
	return soft_events_plan(&events, request, err);
}

static struct workspace_plan workspaces_to_sample(u32 burst_length)
{
	u32 log = MAX(burst_length, SHORTEST_LOG);

	return (struct workspace_plan){ .large = shape_for(log, 8 * MIB, TIMING),
					.nr_large = 4,
					.small = shape_for(log, MIB / 2, TIMING),
					.nr_small = 120 };
}

static struct workspace_plan workspaces_to_count(void)
{
	return (struct workspace_plan){ .large = shape_for(1 << 19, 32 * MIB, COUNTING),
					.nr_large = 16,
					.small = shape_for(1 << 16, MIB / 2, COUNTING),
					.nr_small = 1008 };
}

static bool wants_memory_accesses(const struct recording *recording)
{
	for (size_t i = 0; i < recording->events.nr; i++) {
		if (recording->events.counters[i] == SOFT_LOADS ||
		    recording->events.counters[i] == SOFT_STORES)
			return true;
	}
	return recording->request->exact;
}

static struct engine engine_for(struct recording *recording, const struct strategy *strategy,
				struct workspace_plan workspace_plan)
{
	const struct record_request *request = recording->request;

	return (struct engine){
		.request = request,
		.strategy = strategy,
		.notes = recording->notes,
		.signals = &recording->signals,
		.evidence = &recording->evidence,
		.sink = recording->sink,
		.stacks = recording->stacks,
		.burst_length = request->burst ?: DEFAULT_BURST,
		.random = { monotonic_ns() },
		.workspace_plan = workspace_plan,
	};
}

/* @overhead and @extra are as for the governor. */
static struct engine sampler_for(struct recording *recording, double overhead, double extra)
{
	u32 longest_burst = recording->request->burst ?: MOST_STRETCH * DEFAULT_BURST;
	struct engine engine = engine_for(recording, &sampling_strategy,
					  workspaces_to_sample(longest_burst));

	governor_start(&engine.governor, overhead, extra, recording->timer_sample_ns);
	return engine;
}

static struct engine counter_for(struct recording *recording)
{
	struct engine engine = engine_for(recording, &exact_strategy, workspaces_to_count());

	engine.window_every = EXACT_FIRST_WINDOW_AFTER;
	governor_start(&engine.governor, 1, 0, 0);
	return engine;
}

/* Only a write error or a program that we cannot follow ends a run before it. */
static void await_command(struct engine *engine)
{
	if (!engine->command_traced && !engine->command_ended)
		kill(engine->command->pid, SIGTERM);
	workload_await(engine->command, engine->signals);
	engine->wait_status = engine->command->wait_status;
}

static int run(struct recording *recording, struct engine *engine, const int stdio[3],
	       struct error *err)
{
	const struct record_request *request = recording->request;
	struct workload command;
	int ret;

	if (request->argv) {
		if (workload_prepare(&command, request->argv, stdio, &recording->signals, err) < 0)
			return -1;
		engine->command = &command;
		if (engine->effort)
			effort_begin(engine->effort, command.pid);
	}
	engine->announces = !recording->began;
	ret = engine_run(engine, err);
	if (engine->command) {
		if (!ret) {
			await_command(engine);
			ret = workload_check_exec(&command, &recording->result->exec_status, err);
		}
		workload_close(&command);
		if (engine->effort)
			effort_end(engine->effort);
	}
	recording->began |= !ret;
	engine->command = NULL;
	vec_for_each(program, &engine->programs) {
		if (engine->wait_status)
			explain_failed_program(*program, recording->notes);
		free(*program);
	}
	vec_free(&engine->programs);
	if (!ret && request->argv && engine->command_is_32_bit)
		notes_add(
			recording->notes,
			"%s is a 32-bit program, which is beyond the software engine; it ran unrecorded",
			request->argv[0]);
	return ret;
}

static int command_stdout(const struct record_request *request)
{
	return strcmp(request->output, "-") ? -1 : STDERR_FILENO;
}

static void state_timing(struct facts *facts, struct engine *engine)
{
	facts->cycles_per_ns = engine->clock.cycles_per_ns;
	/* The mean, as the governor may have changed it. */
	if (engine->governor.timer_period_ns && engine->evidence->timer_samples)
		facts->timer_period_ns =
			llround(engine->evidence->user_ns / engine->evidence->timer_samples);
	else
		facts->timer_period_ns = engine->governor.timer_period_ns;
	facts->overhead = governor_overhead(&engine->governor);
}

static int record_once(struct recording *recording, struct error *err)
{
	const struct record_request *request = recording->request;
	struct engine engine = sampler_for(recording, (request->overhead ?: DEFAULT_OVERHEAD) / 100,
					   request->overhead ? 0 : DEFAULT_EXTRA_OVERHEAD / 100);

	if (run(recording, &engine, (int[]){ -1, command_stdout(request), -1 }, err) < 0)
		return -1;
	recording->result->wait_status = engine.wait_status;
	state_timing(&recording->evidence.facts, &engine);
	stacks_balance(recording->stacks, engine.governor.program_ns);
	estimate_cycles(&recording->evidence);
	summarise_sampling(&engine, recording->result);
	return 0;
}

static int run_replayed(struct recording *recording, struct engine *engine, struct replay *replay,
			struct run_outcome *outcome, struct error *err)
{
	int stdio[3], ret;

	engine->effort = &outcome->effort;
	ret = replay_begin(replay, stdio, err) ?: run(recording, engine, stdio, err);
	outcome->wait_status = engine->wait_status;
	return replay_end(replay, outcome->effort.bytes_written, ret < 0 ? NULL : err) ?: ret;
}

static int record_twice(struct recording *recording, struct replay *replay, struct error *err)
{
	struct engine timed = sampler_for(
		recording, recording->timer_sample_ns ? EXACT_TIMER_OVERHEAD : EXACT_STOPS_OVERHEAD,
		0);
	struct two_runs runs = { 0 };
	struct engine counted;

	timed.sink = NULL;
	timed.stacks = NULL;
	if (run_replayed(recording, &timed, replay, &runs.timed, err) < 0)
		return -1;
	recording->result->wait_status = timed.wait_status;
	state_timing(&recording->evidence.facts, &timed);
	if (timed.command_is_32_bit)
		return 0;
	if (recording->signals.stop)
		return error_set(
			err,
			"interrupted in the first of two runs, so nothing was counted; to end a command by a signal, record it without --exact");

	evidence_scale_times(&recording->evidence,
			     calibration_useful_share(&timed.calibration,
						      timed.governor.timer_period_ns));

	counted = counter_for(recording);
	recording->evidence.facts.exact = true;
	if (run_replayed(recording, &counted, replay, &runs.counted, err) < 0)
		return -1;
	runs.interrupted = recording->signals.stop;
	estimate_cycles(&recording->evidence);
	summarise_exact(&counted, &runs, recording->result);
	compare_runs(&runs, replay, &recording->evidence.facts, recording->notes);
	return 0;
}

static int record_exactly(struct recording *recording, struct error *err)
{
	struct replay replay;
	int ret =
		replay_open(&replay, MAX(command_stdout(recording->request), STDOUT_FILENO), err) ?:
			record_twice(recording, &replay, err);

	replay_close(&replay);
	return ret;
}

static int finish(struct recording *recording, struct error *err)
{
	int ret = stacks_finish(recording->stacks, err);
	struct out facts = { 0 };

	if (ret) {
		error_format_prefix(err,
				    "the recording has only a part of its stacks, and no cycles");
	} else {
		facts_encode(&recording->evidence.facts, &facts);
		sink_add_feature(recording->sink, FACTS_FEATURE_BIT, facts.buf, facts.len);
		out_free(&facts);
	}
	return sink_finish(recording->sink, recording->result, recording->notes, err) ?: ret;
}

int soft_record(const struct record_request *request, struct record_result *result,
		struct notes *notes, struct error *err)
{
	struct recording recording = { .request = request,
				       .result = result,
				       .notes = notes,
				       .timer_sample_ns = timer_sample_cost_ns() };
	int ret = -1;

	if (soft_events_plan(&recording.events, request, err) < 0 ||
	    signals_open(&recording.signals, err) < 0)
		return -1;
	if (wants_memory_accesses(&recording))
		recording.evidence.forms = xcalloc(1, sizeof(*recording.evidence.forms));
	recording.sink = soft_events_open_sink(&recording.events, request, err);
	if (recording.sink)
		recording.stacks = stacks_new(&recording.events, recording.sink,
					      &recording.evidence, err);
	if (recording.stacks)
		ret = request->exact ? record_exactly(&recording, err) :
				       record_once(&recording, err);

	if (!ret)
		ret = finish(&recording, err);
	else if (recording.sink)
		sink_discard(recording.sink);
	stacks_free(recording.stacks);
	evidence_free(&recording.evidence);
	result->fatal_signal = signals_close(&recording.signals);
	return ret;
}
