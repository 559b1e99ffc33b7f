// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/record.h"
#include "ui/stdio/stat.h"
#include "ui/target-options.h"
#include "ui/view.h"
#include "util/base/file.h"
#include "util/export/destination.h"
#include "util/stat/recording.h"
#include "util/stat/stat.h"

static const char *const engine_names[] = { "auto", "hw", "soft", NULL };

struct stat_command {
	struct stat_request request;
	struct control control;
	struct stat_style style;
	const char *input, *output;
	unsigned int log_fd;
	bool force, append, quiet;
	struct out out;
};

static void parse_options(struct stat_command *stat, int *argc, char **argv)
{
	struct stat_request *request = &stat->request;
	struct record_request *target = &request->target;
	/* clang-format off */
	const struct option options[] = {
		OPT_HEADING("What to count"),
		OPT_CALLBACK('e', "event", &target->events, "events", "events and groups, as for record", target_parse_events),
		OPT_COUNT('d', "detailed", &request->detail, "add cache events; up to three times"),
		OPT_BOOL(0, "cycles", &request->wants_cycles, "add cycles and IPC; without a PMU the command runs TWICE"),
		OPT_BOOL('n', "null", &request->without_events, "only take the time"),
		OPT_BOOL(0, "all-user", &target->all_user, "count only user space"),
		OPT_BOOL(0, "all-kernel", &target->all_kernel, "count only the kernel"),
		OPT_CHOICE(0, "engine", &request->engine, engine_names, "the PMU, or translation; by default the PMU if there is one"),
		OPT_BOOL(0, "keep-aslr", &request->keeps_aslr, "leave a translated run's addresses random"),
		OPT_HEADING("Whom to count"),
		OPT_CALLBACK('p', "pid", &target->pids, "pids", "these running processes", target_parse_tasks),
		OPT_CALLBACK('t', "tid", &target->tids, "tids", "these running threads", target_parse_tasks),
		OPT_BOOL('a', "all-cpus", &target->system_wide, "the whole machine"),
		OPT_CALLBACK('C', "cpu", &target->cpus, "cpus", "these CPUs, such as 0,2-3", target_parse_cpus),
		OPT_BOOL(0, "no-inherit", &target->no_inherit, "leave out new threads and children"),
		OPT_STRING('i', "input", &stat->input, "file", "run nothing, and sum up this recording"),
		OPT_BOOL('f', "force", &stat->force, "read a recording that another user owns"),
		OPT_HEADING("When to count"),
		REGION_OPTIONS(target),
		OPT_UINT('r', "repeat", &request->repeat, "n", "give the mean of n runs and its error; 0 is until Ctrl-C"),
		OPT_STRING(0, "pre", &request->before, "command", "run this before each run"),
		OPT_STRING(0, "post", &request->after, "command", "run this after each run"),
		OPT_UINT('I', "interval-print", &request->interval_ms, "ms", "print the counts of each such interval"),
		OPT_UINT(0, "interval-count", &request->interval_count, "n", "end after so many intervals"),
		OPT_UINT(0, "timeout", &request->timeout_ms, "ms", "end after this long"),
		OPT_HEADING("Output"),
		OPT_CALLBACK('x', "field-separator", &stat->style.separator, "separator", "a line of fields for each event", view_parse_separator),
		OPT_BOOL('j', "json-output", &stat->style.json, "a line of JSON for each event"),
		OPT_BOOL('B', "big-num", &stat->style.big_numbers, "group digits as the locale does; the default"),
		OPT_BOOL(0, "table", &stat->style.table, "with -r, list each run's time"),
		OPT_STRING('o', "output", &stat->output, "file", "write there, and not to standard error"),
		OPT_BOOL(0, "append", &stat->append, "add to that file"),
		OPT_UINT(0, "log-fd", &stat->log_fd, "fd", "write to this descriptor"),
		OPT_BOOL('q', "quiet", &stat->quiet, "print no notes"),
		OPT_UNSUPPORTED('A', "no-aggr"), OPT_UNSUPPORTED('G', "cgroup"), OPT_UNSUPPORTED('M', "metrics"),
		OPT_UNSUPPORTED('S', "sync"), OPT_UNSUPPORTED('T', "transaction"), OPT_UNSUPPORTED('v', "verbose"),
		OPT_UNSUPPORTED(0, "filter"), OPT_UNSUPPORTED(0, "metric-only"), OPT_UNSUPPORTED(0, "per-core"),
		OPT_UNSUPPORTED(0, "per-socket"), OPT_UNSUPPORTED(0, "per-thread"), OPT_UNSUPPORTED(0, "summary"),
		OPT_UNSUPPORTED(0, "topdown"),
		OPT_END(),
	};
	/* clang-format on */
	const struct command_line spec = {
		.usage =
			"brperf stat [<options>] [--] <command> [<arguments>]\n"
			"brperf stat [<options>] -p <pids> | -t <tids> | -a | -C <cpus> [<command>]\n"
			"brperf stat [<options>] -i <recording>",
		.options = options,
		.stop_at_argument = true,
	};

	cli_parse(&spec, argc, argv);
}

static void check_options(const struct stat_command *stat)
{
	const struct stat_request *request = &stat->request;
	const struct record_request *target = &request->target;
	bool has_target = target->argv || !request_is_for_command(target);

	if (stat->input && has_target)
		cli_usage_error(
			"-i sums up a recording, and takes no command or target; perf stat's -i is --no-inherit here");
	if (stat->input && (target->events.nr || target->function || request->repeat != 1 ||
			    request->interval_ms || control_may_switch(target->control)))
		cli_usage_error("-i sums up a whole recording: it takes only the output options");
	if (!stat->input && !has_target)
		cli_usage_error("nothing to count: give a command, -p PID, -a or -i FILE");
	target_check(target);
	if (stat->style.json && stat->style.separator)
		cli_usage_error("-x and -j exclude each other");
	if (stat->output && stat->log_fd != STDERR_FILENO)
		cli_usage_error("-o and --log-fd exclude each other");
	if (request->repeat != 1 && (!target->argv || request->interval_ms))
		cli_usage_error("-r needs a command, and does not go with -I");
	if (stat->style.table && request->repeat == 1)
		cli_usage_error("--table lists the runs of -r");
	if (request->interval_count && !request->interval_ms)
		cli_usage_error("--interval-count needs -I");
	if (target->function && request->engine == STAT_ENGINE_HW)
		cli_usage_error("--function counts in translated code, so not with --engine hw");
}

/* What the file holds stays until there is something to put in its place. */
static int open_output(struct stat_command *stat, struct error *err)
{
	const char *path = stat->output;
	int fd = stat->input && stat->log_fd == STDERR_FILENO ? STDOUT_FILENO : (int)stat->log_fd;

	if (path && !strcmp(path, "-")) {
		fd = STDOUT_FILENO;
	} else if (path) {
		const char *content = destination_holds(path);

		if (content)
			cli_usage_error("%s is %s; give -o another name", path, content);
		fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND, 0666);
		if (fd < 0)
			return error_errno(err, "cannot write %s", path);
	} else if (fd != STDERR_FILENO && fcntl(fd, F_GETFL) < 0) {
		return error_errno(err, "cannot write to descriptor %d", fd);
	}
	stat->out = out_to_fd(fd);
	return 0;
}

static void begin_output(struct stat_command *stat)
{
	time_t now = time(NULL);
	struct stat file;

	if (!stat->output || !strcmp(stat->output, "-"))
		return;
	if (!stat->append && !fstat(stat->out.fd, &file) && S_ISREG(file.st_mode) &&
	    ftruncate(stat->out.fd, 0) < 0)
		cli_message("cannot empty %s, so the counts follow what it held", stat->output);
	if (!stat->style.json)
		out_printf(&stat->out, "# started on %s\n", ctime(&now));
}

static void take_interval(void *context, u64 number, u64 ns, const struct counts *counts)
{
	struct stat_command *stat = context;

	if (!number)
		begin_output(stat);
	print_stat_interval(&stat->out, &stat->style, number, ns, counts);
	out_flush(&stat->out);
}

static void describe_numbers(struct out *out, const char *what, const u32_vec *numbers)
{
	out_printf(out, "%s", what);
	vec_for_each(number, numbers)
		out_printf(out, "%s%u", number == numbers->v ? "" : ",", *number);
}

static void describe_subject(struct out *out, const struct stat_command *stat, const char *region)
{
	const struct record_request *target = &stat->request.target;

	if (stat->input) {
		out_printf(out, "the recording '%s", stat->input);
	} else if (target->pids.nr) {
		describe_numbers(out, "process id '", &target->pids);
	} else if (target->tids.nr) {
		describe_numbers(out, "thread id '", &target->tids);
	} else if (target->cpus.nr) {
		describe_numbers(out, "'CPU(s) ", &target->cpus);
	} else if (target->system_wide) {
		out_str(out, "'system wide");
	} else {
		for (char **word = target->argv; *word; word++)
			out_printf(out, "%c%s", word == target->argv ? '\'' : ' ', *word);
	}
	out_char(out, '\'');
	if (target->function)
		out_printf(out, ", only inside %s and its callees", target->function);
	else if (region)
		out_printf(out, ", only %s", region);
}

static void print_counts(struct stat_command *stat, const struct counts *counts, const char *region)
{
	struct out subject = { 0 };

	describe_subject(&subject, stat, region);
	begin_output(stat);
	print_stat(&stat->out, &stat->style, out_string(&subject), counts);
	out_free(&subject);
}

static int sum_up_recording(struct stat_command *stat, struct error *err)
{
	struct session *session = session_open(
		&(struct session_config){ .path = stat->input, .force = stat->force }, err);
	struct counts counts = { 0 };
	int ret;

	if (!session)
		return -1;
	ret = stat_recording(session, &counts, err);
	print_counts(stat, &counts, session->header->facts ? session->header->facts->region : NULL);
	if (!stat->quiet)
		cli_print_notes(&session->notes);
	counts_free(&counts);
	session_close(session);
	return cli_finish_output(&stat->out, ret < 0 ? NULL : err) ?: ret;
}

static int count_and_print(struct stat_command *stat, struct error *err)
{
	struct record_result result = { 0 };
	struct counts counts = { 0 };
	struct notes notes = { 0 };
	int ret = region_open(&stat->control, stat->quiet, err) ?:
			  stat_count(&stat->request, &counts, &result, &notes, err);

	if (!stat->quiet && !result.exec_status)
		cli_print_notes(&notes);
	if (counts.nr_runs && !stat->request.interval_ms)
		print_counts(stat, &counts, NULL);
	counts_free(&counts);
	notes_free(&notes);
	ret = cli_finish_output(&stat->out, ret < 0 ? NULL : err) ?: ret;
	return record_exit_status(&result, ret, err);
}

int cmd_stat(int argc, char **argv, struct error *err)
{
	struct stat_command stat = {
		.request = { .repeat = 1, .take_interval = take_interval, .context = &stat },
		.style.big_numbers = true,
		.log_fd = STDERR_FILENO,
	};
	struct record_request *target = &stat.request.target;
	int status;

	target->control = &stat.control;
	parse_options(&stat, &argc, argv);
	target->argv = argc ? argv : NULL;
	target->no_inherit |= target->tids.nr && !target->pids.nr;
	check_options(&stat);
	status = open_output(&stat, err);
	if (!status)
		status = stat.input ? sum_up_recording(&stat, err) : count_and_print(&stat, err);
	target_free(target);
	return status;
}
