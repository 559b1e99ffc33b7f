// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/soft.h"

#include <sys/wait.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/record/repeat.h"
#include "util/soft/estimate/block-cycles.h"
#include "util/soft/estimate/burst-weights.h"
#include "util/soft/estimate/evidence-dump.h"
#include "util/soft/exact/compare-runs.h"
#include "util/soft/exact/follow.h"
#include "util/soft/jit/agent-image.h"
#include "util/soft/sample/sampling.h"
#include "util/soft/summary.h"

enum run_kind { SAMPLED_RUN, TIMED_RUN, COUNTED_RUN };

struct recording {
	const struct record_request *request;
	struct record_result *result;
	struct notes *notes;
	struct soft_events events;
	struct signals signals;
	struct repeats repeats;
	struct evidence evidence;
	struct function_finder function;
	struct sink *sink;
	struct stacks *stacks;
	bool lacks_bursts; /* they could not be read back, and the error tells why */
};

int soft_check_machine(struct error *err)
{
	return agent_image_size ? 0 : error_set(err, "the software engine needs x86-64");
}

int soft_check(const struct record_request *request, struct error *err)
{
	struct soft_events events;

	if (soft_check_machine(err) < 0)
		return -1;
	if (request_watches_cpus(request))
		return error_set(
			err,
			"-a and -C are beyond the software engine, which follows processes: give a command, -p or -t");
	if (request->exact && (request_attaches(request) || request->no_inherit ||
			       (request->control && request->control->switches_ms.nr)))
		return error_set(
			err,
			"--exact runs a whole command twice, so it takes no -p, -t or -i, and of -D only -1");
	if (request->function && request->unwinding == UNWIND_NONE)
		return error_set(err,
				 "--function goes by call stacks, so they cannot be turned off");
	return soft_events_plan(&events, request, err);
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

static struct soft_run run_for(struct recording *recording, enum run_kind kind)
{
	return (struct soft_run){
		.request = recording->request,
		.notes = recording->notes,
		.signals = &recording->signals,
		.evidence = &recording->evidence,
		.sink = kind == TIMED_RUN ? NULL : recording->sink,
		.stacks = kind == TIMED_RUN ? NULL : recording->stacks,
		.function = recording->function.name ? &recording->function : NULL,
		.announces = kind != COUNTED_RUN,
	};
}

static int follow(struct soft_run *run, enum run_kind kind, int *exec_status, struct error *err)
{
	int ret;

	soft_run_begin(run);
	if (kind == COUNTED_RUN)
		ret = count_command(run, err) ?:
						workload_check_exec(run->command, exec_status, err);
	else
		ret = sample_program(
			run, kind == TIMED_RUN ? SAMPLE_TIME_ONLY : SAMPLE_TIME_AND_BRANCHES,
			exec_status, err);
	soft_run_end(run);
	return ret;
}

static int run_command(struct recording *recording, struct soft_run *run, enum run_kind kind,
		       const int stdio[3], struct run_outcome *outcome, struct error *err)
{
	const struct record_request *request = recording->request;
	struct workload command;
	bool was_dismissed;
	int ret;

	if (workload_prepare(&command, request->argv, stdio, run->signals, err) < 0)
		return -1;
	command.effort = &outcome->effort;
	effort_begin(command.effort, command.pid);
	run->command = &command;
	ret = follow(run, kind, &recording->result->exec_status, err);
	run->command = NULL;
	/* With -p it only sets the duration. Any other goes on, even if we cannot record it. */
	was_dismissed = command.released && !command.ended &&
			(request_attaches(request) || run->control->wants_stop);
	if (was_dismissed)
		kill(command.pid, SIGTERM);
	if (command.released)
		workload_await(&command, run->signals);
	outcome->wait_status = run->control->wants_stop && was_dismissed ? 0 : command.wait_status;
	workload_close(&command);
	effort_end(command.effort);
	if (!ret && run->command_is_32_bit)
		notes_add(
			run->notes,
			"%s is a 32-bit program, which is beyond the software engine; it ran unrecorded",
			request->argv[0]);
	return ret;
}

static int command_stdout(const struct record_request *request)
{
	return strcmp(request->output, "-") ? -1 : STDERR_FILENO;
}

static int run_replayed(struct recording *recording, struct soft_run *run, enum run_kind kind,
			struct replay *replay, struct run_outcome *outcome, struct error *err)
{
	int stdio[3];
	int ret = replay_begin(replay, stdio, err) ?:
			  run_command(recording, run, kind, stdio, outcome, err);

	return replay_end(replay, outcome->effort.bytes_written, ret < 0 ? NULL : err) ?: ret;
}

/* Each of the runs that take the time. @replay is for --exact, and else NULL. */
static int run_repeatedly(struct recording *recording, struct soft_run *run, struct replay *replay,
			  struct run_outcome *outcome, struct error *err)
{
	struct evidence *evidence = &recording->evidence;
	struct repeats *repeats = &recording->repeats;
	u64 kernel_ns = 0;
	int ret = 0;

	while (!ret && !run->command_is_32_bit && repeats_go_on(repeats, run->signals)) {
		int stdio[3] = { -1, command_stdout(recording->request), -1 };
		double earlier_ns = evidence->user_ns;
		struct times_aside earlier = { 0 };

		/* A timed run ends by scaling all the times that it finds. */
		if (replay)
			evidence_put_times_aside(evidence, &earlier);
		ret = repeat_begin(repeats, monotonic_ns(), stdio, err) ?:
			      replay ?
			      run_replayed(recording, run, TIMED_RUN, replay, outcome, err) :
			      run_command(recording, run, SAMPLED_RUN, stdio, outcome, err);
		evidence_add_times_back(evidence, &earlier);
		ret = repeat_end(repeats, (u64)(evidence->user_ns - earlier_ns), evidence->facts.kernel_ns, outcome->wait_status, ret ? NULL : err) ?:
			      ret;
		kernel_ns += evidence->facts.kernel_ns;
		run->announces = false;
	}
	evidence->facts.kernel_ns = run->kernel_ns = kernel_ns;
	evidence->facts.user_ns = run->user_ns = (u64)evidence->user_ns;
	return ret;
}

/* As often as it was timed. */
static int count_repeatedly(struct recording *recording, struct soft_run *run,
			    struct replay *replay, struct run_outcome *outcome, struct error *err)
{
	const struct evidence *evidence = &recording->evidence;

	vec_for_each(repeat, &recording->repeats.runs) {
		double instructions = evidence_total(evidence, SOFT_INSTRUCTIONS);
		double branches = evidence_total(evidence, SOFT_BRANCHES);

		if (run_replayed(recording, run, COUNTED_RUN, replay, outcome, err) < 0)
			return -1;
		repeat->instructions =
			(u64)(evidence_total(evidence, SOFT_INSTRUCTIONS) - instructions);
		repeat->branches = (u64)(evidence_total(evidence, SOFT_BRANCHES) - branches);
		if (recording->signals.stop)
			break;
	}
	return 0;
}

static void estimate_region(struct recording *recording)
{
	const struct record_request *request = recording->request;
	struct evidence *evidence = &recording->evidence;
	struct facts *facts = &evidence->facts;
	const char *when = request_may_switch(request) ? "while events were enabled" : NULL;

	facts->region = when;
	if (request->function) {
		evidence_keep_inside(evidence);
		facts->region = arena_printf(&facts->arena, "inside %s and its callees%s%s",
					     request->function, when ? ", " : "", when ?: "");
	}
	estimate_cycles(evidence);
	if (facts->region) {
		facts->wall_ns = facts->kernel_ns = 0;
		facts->user_ns = (u64)evidence->user_ns;
		vec_for_each(repeat, &recording->repeats.runs)
			*repeat = (struct fact_repeat){ repeat->start_time,
							.flags = repeat->flags };
	}
}

/* The recording is worth more than the dump. */
static void dump_evidence(const struct recording *recording, const struct bursts *bursts)
{
	const char *path = recording->request->evidence_dump;
	struct error err;

	if (path && evidence_dump(&recording->evidence, bursts, path, &err) < 0)
		notes_add(recording->notes, "%s", err.text);
}

static void weigh_stacks(struct recording *recording, const struct bursts *bursts)
{
	const struct facts *facts = &recording->evidence.facts;
	double *weights = xcalloc(bursts->nr + 1, sizeof(*weights));
	double before = 0, after = 0;

	weigh_bursts(&recording->evidence, bursts, weights);
	for (u32 i = 0; i < bursts->nr; i++) {
		const struct burst *burst = bursts->all.v[i];
		double branches = 0;

		for (u32 edge = 0; edge < burst->nr_edges; edge++)
			branches += burst->edges[edge].visits;
		before += burst->weight * branches;
		after += weights[i] * branches;
		weights[i] /= burst->weight;
	}
	stacks_reweigh(recording->stacks, weights, before ? after / before : 1,
		       (double)(facts->user_ns + facts->kernel_ns));
}

static int sample_and_estimate(struct recording *recording, struct bursts *bursts,
			       struct error *err)
{
	struct soft_run run = run_for(recording, SAMPLED_RUN);
	struct run_outcome outcome = { 0 };

	run.bursts = bursts;
	if (recording->request->argv ? run_repeatedly(recording, &run, NULL, &outcome, err) :
				       follow(&run, SAMPLED_RUN, NULL, err))
		return -1;
	recording->result->wait_status = outcome.wait_status;
	recording->lacks_bursts = bursts_load(bursts, err) < 0;
	if (recording->lacks_bursts)
		return 0;
	dump_evidence(recording, bursts);
	weigh_stacks(recording, bursts);
	estimate_region(recording);
	summarise_sampling(&run, recording->result);
	return 0;
}

static int record_once(struct recording *recording, struct error *err)
{
	struct bursts bursts;
	int ret;

	if (bursts_open(&bursts, err) < 0)
		return -1;
	ret = sample_and_estimate(recording, &bursts, err);
	bursts_close(&bursts);
	return ret;
}

static int record_twice(struct recording *recording, struct replay *replay, struct error *err)
{
	struct soft_run timed = run_for(recording, TIMED_RUN);
	struct soft_run counted = run_for(recording, COUNTED_RUN);
	struct two_runs runs = { 0 };

	if (run_repeatedly(recording, &timed, replay, &runs.timed, err) < 0)
		return -1;
	recording->result->wait_status = runs.timed.wait_status;
	if (timed.command_is_32_bit)
		return 0;
	if (recording->signals.stop)
		return error_set(
			err,
			"interrupted in the first of two runs, so nothing was counted; to end a command by a signal, record it without --exact");

	recording->evidence.facts.exact = true;
	if (count_repeatedly(recording, &counted, replay, &runs.counted, err) < 0)
		return -1;
	runs.interrupted = recording->signals.stop;
	dump_evidence(recording, &(struct bursts){ 0 });
	estimate_region(recording);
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
	int ret = recording->lacks_bursts ? -1 : stacks_finish(recording->stacks, err);
	struct out facts = { 0 };

	if (ret) {
		error_format_prefix(err,
				    "the recording has only a part of its stacks, and no cycles");
	} else {
		facts_encode(&recording->evidence.facts, &facts);
		sink_add_feature(recording->sink, FACTS_FEATURE_BIT, facts.buf, facts.len);
		out_free(&facts);
	}
	sink_add_repeats(recording->sink, &recording->repeats.runs);
	return sink_finish(recording->sink, recording->result, recording->notes, err) ?: ret;
}

int soft_record(const struct record_request *request, struct record_result *result,
		struct notes *notes, struct error *err)
{
	struct recording recording = { .request = request,
				       .result = result,
				       .notes = notes,
				       .function.name = request->function };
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
	if (recording.stacks &&
	    !repeats_open(&recording.repeats, request, !request->exact, notes, err))
		ret = request->exact ? record_exactly(&recording, err) :
				       record_once(&recording, err);

	if (!ret)
		ret = finish(&recording, err);
	else if (recording.sink)
		sink_discard(recording.sink);
	if (!ret && request->function)
		ret = function_check_seen(&recording.function, notes, err);
	function_finder_free(&recording.function);
	repeats_close(&recording.repeats);
	stacks_free(recording.stacks);
	evidence_free(&recording.evidence);
	result->fatal_signal = signals_close(&recording.signals);
	return ret;
}
