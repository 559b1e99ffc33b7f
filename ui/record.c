// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/record.h"

#include <sys/wait.h>
#include <unistd.h>

#include "ui/cli.h"
#include "util/data/abi.h"
#include "util/record/check.h"
#include "util/record/hardware.h"
#include "util/record/signals.h"
#include "util/soft/soft.h"

const char *const engine_choice_names[] = { "auto", "hw", "soft", NULL };

struct run {
	struct record_request *request;
	enum engine_choice engine;
	bool quiet;
	bool all_defaults; /* there was no -e, -b or -j */
	struct error why_software;
	struct notes notes;
};

/* -b alone samples cycles on hardware, as in perf. The software engine weighs by branches. */
static void choose_default_events(struct record_request *request, enum engine_choice engine)
{
	const char *plain = engine == ENGINE_SOFT ? "branch-instructions:ppp" : "cycles:P";

	if (!request->default_events)
		return;
	events_free(&request->events);
	events_parse(&request->events,
		     request->branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS ? EVENTS_DEFAULT :
										 plain,
		     NULL);
}

static bool has_all_defaults(const struct record_request *request)
{
	return !request->events.nr && !request->branch_sample_type;
}

static void apply_defaults(struct record_request *request)
{
	request->default_events = !request->events.nr;
	if (request->unwinding == UNWIND_LBR)
		branch_filter_parse(BRANCH_FILTER_CALL_STACK, &request->branch_sample_type, NULL);
	request->default_branches = has_all_defaults(request);
	if (request->default_branches)
		branch_filter_parse(BRANCH_FILTER_DEFAULT, &request->branch_sample_type, NULL);
	request->user_freq = request->freq;
	request->user_period = request->period;
	if (!request->freq && !request->period)
		request->freq = RECORD_DEFAULT_FREQ;
	request->no_inherit |= request->tids.nr && !request->pids.nr && !request->force_inherit;
	request->force_inherit |= (request->default_events || request->repeat) &&
				  !request->no_inherit;
}

static bool wants_stacks(const struct record_request *request)
{
	vec_for_each(event, &request->events)
		if (event->has_branch_type ? event->branch_type : request->branch_sample_type)
			return true;
	return false;
}

static void tell_engine(const struct run *run, const char *details, struct notes *notes)
{
	const char *why = run->why_software.text;

	if (*why)
		notes_add(notes, "software engine: %s%s%s", why, details ? "; " : "",
			  details ?: "");
	else
		notes_add(notes, "%s", details);
}

static void announce(void *context, const char *details)
{
	struct run *run = context;
	struct notes first = { 0 };

	if (run->quiet)
		return;
	tell_engine(run, details, &first);
	cli_print_notes(&first);
	cli_print_notes(&run->notes);
}

static void announce_in_a_note(void *context, const char *details)
{
	struct run *run = context;

	tell_engine(run, details, &run->notes);
}

static int software_can(struct record_request *request, struct error *err)
{
	choose_default_events(request, ENGINE_SOFT);
	if (request->unwinding == UNWIND_LBR)
		return error_set(err,
				 "the software engine has no LBR call stacks; it unwinds with -g");
	if (request->all_kernel)
		return error_set(err,
				 "the software engine cannot see into the kernel (--all-kernel)");
	if (request->extra_sample_type & ~(PERF_SAMPLE_PERIOD | PERF_SAMPLE_CPU))
		return error_set(err, "the software engine has no -d or -W");
	if (request->call_graph && !wants_stacks(request))
		return error_set(
			err,
			"the software engine has call stacks only for its timer: leave out -e or -g");
	return soft_check(request, err);
}

/* Where the user's options ruled the software engine out, says so if it would have worked. */
static int suggest_software(struct run *run, struct error *err)
{
	struct error cause = *err, why_not;

	if (software_can(run->request, &why_not) < 0)
		return -1;
	return error_set(err, "%s, or use the software engine, with --engine soft", cause.text);
}

static bool timer_works(const struct record_request *request)
{
	struct record_request plain = *request;
	struct out details = { 0 };
	struct error refusal;
	bool works;

	plain.events = (struct event_list){ 0 };
	plain.branch_sample_type = 0;
	plain.default_events = false;
	events_parse(&plain.events, "cpu-clock", NULL);
	works = !hardware_try(&plain, &details, &refusal);
	events_free(&plain.events);
	out_free(&details);
	return works;
}

/* @err holds the software engine's objection. */
static int neither_can(const struct run *run, struct error *err)
{
	const char *remedy = error_remedy(&run->why_software);
	struct error cause = run->why_software, objection = *err;

	error_drop_remedy(&cause);
	return error_set(err, "%s%s%s%s, and %s%s", cause.text, *remedy ? " (" : "", remedy,
			 *remedy ? ")" : "", objection.text,
			 run->all_defaults && timer_works(run->request) ?
				 "; -e cpu-clock would record plain samples" :
				 "");
}

static int run_software(struct run *run, struct record_result *result, struct error *err)
{
	error_drop_remedy(&run->why_software);
	cli_survive_shrinking_files();
	return soft_record(run->request, result, &run->notes, err);
}

/* As in perf, -g without -b samples time alone. It does not change which engine is chosen. */
static void drop_default_branches(struct run *run)
{
	struct record_request *request = run->request;
	struct out details = { 0 };
	struct error refusal;

	if (!request->call_graph || !request->default_branches)
		return;
	if (run->engine == ENGINE_HW || !hardware_try(request, &details, &refusal) ||
	    software_can(request, &refusal) < 0)
		request->branch_sample_type = 0;
	choose_default_events(request, ENGINE_HW);
	out_free(&details);
}

/* Blocks need cycles. Who names the events has chosen the hardware, with or without them. */
static bool prefers_software(struct record_request *request)
{
	u64 filter = request->branch_sample_type;
	struct out details = { 0 };
	struct error refusal;
	bool hardware_works;

	if (!request->software_would_do || !request->default_events ||
	    !(filter & PERF_SAMPLE_BRANCH_ANY) || filter & PERF_SAMPLE_BRANCH_NO_CYCLES ||
	    !hardware_lacks_cycles())
		return false;
	choose_default_events(request, ENGINE_HW);
	hardware_works = !hardware_try(request, &details, &refusal);
	choose_default_events(request, ENGINE_SOFT);
	out_free(&details);
	return hardware_works;
}

static int run_engine(struct run *run, struct record_result *result, struct error *err)
{
	struct record_request *request = run->request;
	bool automatic = run->engine == ENGINE_AUTO;
	int ret;

	if (run->engine == ENGINE_SOFT || request->exact || request->function) {
		error_format(&run->why_software, "%s asks for it",
			     request->exact    ? "--exact" :
			     request->function ? "--function" :
						 "--engine soft");
		return software_can(request, err) < 0 ? -1 : run_software(run, result, err);
	}
	request->software_would_do = !software_can(request, err);
	if (automatic && prefers_software(request)) {
		error_format(
			&run->why_software,
			"this CPU's branch records have no cycles (--engine hw uses them even so)");
		return run_software(run, result, err);
	}
	choose_default_events(request, ENGINE_HW);
	drop_default_branches(run);
	ret = hardware_record(request, automatic || run->all_defaults, result, &run->notes, err);
	if (ret != HARDWARE_REFUSED)
		return ret;
	notes_free(&run->notes);
	if (!automatic || (!wants_stacks(request) && soft_check(request, NULL) < 0))
		return suggest_software(run, err);
	run->why_software = *err;
	return software_can(request, err) < 0 ? neither_can(run, err) :
						run_software(run, result, err);
}

static void print_summary(const struct record_request *request, const struct record_result *result)
{
	struct out line = { 0 };

	out_printf(&line, "wrote %" PRIu64 " sample%s (%.3f MB) to %s", result->samples,
		   result->samples == 1 ? "" : "s", result->bytes / (double)BIT(20),
		   strcmp(request->output, "-") != 0 ? request->output : "standard output");
	if (result->lost)
		out_printf(&line, "; %" PRIu64 " records were lost", result->lost);
	if (*result->text)
		out_printf(&line, "; %s", result->text);
	cli_message("%s", out_string(&line));
	out_free(&line);
}

/* A shell ends a loop after Ctrl-C only if the signal has killed its child. */
static int end_by(int signo)
{
	signals_die_by(signo);
	return 128 + signo;
}

int record_exit_status(const struct record_result *result, int ret, const struct error *err)
{
	if (ret < 0 && (result->exec_status || result->fatal_signal)) {
		cli_message("%s", err->text);
		return result->exec_status ?: end_by(result->fatal_signal);
	}
	if (ret < 0)
		return -1;
	if (WIFSIGNALED(result->wait_status))
		return end_by(WTERMSIG(result->wait_status));
	return result->fatal_signal ? end_by(result->fatal_signal) :
				      WEXITSTATUS(result->wait_status);
}

static int run_and_tell(struct run *run, struct error *err)
{
	struct record_result result = { 0 };
	int ret = run_engine(run, &result, err);

	if (!run->quiet && !result.exec_status)
		cli_print_notes(&run->notes);
	if (ret >= 0 && !run->quiet)
		print_summary(run->request, &result);
	return record_exit_status(&result, ret, err);
}

int record_run(struct record_request *request, enum engine_choice engine, bool quiet,
	       struct error *err)
{
	struct run run = { request, engine, quiet, .all_defaults = has_all_defaults(request) };
	int status;

	request->announce = announce;
	request->announce_context = &run;
	apply_defaults(request);
	status = run_and_tell(&run, err);
	request->announce_context = NULL;
	notes_free(&run.notes);
	return status;
}

int record_silently(const struct record_request *given, enum engine_choice engine,
		    struct notes *notes, struct error *err)
{
	struct record_request request = *given;
	struct run run = { &request, engine, true, .all_defaults = has_all_defaults(given) };
	struct record_result result = { 0 };
	int ret;

	request.announce = announce_in_a_note;
	request.announce_context = &run;
	apply_defaults(&request);
	ret = run_engine(&run, &result, err);
	if (request.default_events)
		events_free(&request.events);
	*notes = run.notes;
	return ret < 0 ? -1 : 0;
}

bool record_would_time_blocks(const struct record_request *given)
{
	struct record_request request = *given;
	struct out details = { 0 };
	struct error refusal;
	bool works;

	apply_defaults(&request);
	works = !software_can(&request, &refusal);
	choose_default_events(&request, ENGINE_HW);
	works = works || (!hardware_lacks_cycles() && !hardware_try(&request, &details, &refusal));
	if (request.default_events)
		events_free(&request.events);
	out_free(&details);
	return works;
}

int record_check(struct record_request *request, struct error *err)
{
	static char *some_command[] = { "true", NULL };
	struct out out = out_to_fd(STDOUT_FILENO);
	struct error why_not;
	bool hardware, software;

	request->argv = some_command;
	apply_defaults(request);
	choose_default_events(request, ENGINE_HW);
	hardware = check_machine(request, &out);
	software = !software_can(request, &why_not);
	request->software_would_do = software;
	check_line(&out, "software engine", "%s%s",
		   software ? "yes" : "no: ", software ? "" : why_not.text);
	check_line(&out, "record would use", "%s",
		   prefers_software(request) ? "software, as the branch records have no cycles" :
		   hardware		     ? "hardware" :
		   software		     ? "software" :
					       "nothing");
	return cli_finish_output(&out, err) ?: !hardware && !software;
}
