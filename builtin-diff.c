// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/html/diff-page.h"
#include "ui/stdio/diff.h"
#include "ui/tui/tui.h"

#define DEFAULT_CONFIDENCE 95
#define DEFAULT_PERCENT_LIMIT 0.1

static const char default_old[] = "perf.data.old";

struct diff_command {
	struct diff_options diff;
	enum diff_format format;
	const char *separator;
	double confidence;
	bool json, blocks, overlap, use_stdio, use_tui;
};

static int parse_compute(const struct option *option, const char *arg, bool negated,
			 struct error *err)
{
	if (strcmp(arg, "cycles") != 0)
		return error_set(
			err, "only 'cycles' is supported, not '%s'; for perf's delta use --shares",
			arg);
	*(bool *)option->value = true;
	return 0;
}

static void take_inputs(string_vec *inputs, int argc, char **argv)
{
	enum side side = OLD;

	for (int i = 0; i < argc; i++) {
		if (side == OLD && !strcmp(argv[i], "vs"))
			side = NEW;
		else
			vec_push(&inputs[side], argv[i]);
	}
	if (side == NEW) {
		if (!inputs[OLD].nr || !inputs[NEW].nr)
			cli_usage_error("'vs' needs recordings before and after it");
		return;
	}
	if (argc > NR_SIDES)
		cli_usage_error(
			"unexpected argument '%s'; with more than two recordings, put 'vs' between the old and the new",
			argv[NR_SIDES]);
	inputs[OLD].nr = 0;
	vec_push(&inputs[OLD], argc == NR_SIDES ? argv[0] : default_old);
	vec_push(&inputs[NEW], argc ? argv[argc - 1] : "perf.data");
}

static void parse_options(struct diff_command *command, int argc, char **argv)
{
	static const char *const formats[] = { "text", "markdown", "json", "html", NULL };
	struct diff_options *diff = &command->diff;
	struct filter_options *filter = &diff->view.filter;
	/* clang-format off */
	const struct option options[] = {
		OPT_HEADING("What to compare"),
		OPT_CHOICE(0, "metric", &diff->config.metric, metric_names, "what to rank and gate by; counts need record --exact"),
		OPT_BOOL(0, "shares", &diff->config.shares, "the runs did different amounts of work: compare shares"),
		OPT_PERCENT(0, "fail-above", &diff->fail_above, "exit with 3 on a larger regression that is beyond the noise"),
		OPT_PERCENT(0, "confidence", &command->confidence, "of the intervals and verdicts (95)"),
		OPT_BOOL('f', "force", &diff->view.force, "read a file that another user owns"),
		OPT_HEADING("Output"),
		OPT_CHOICE(0, "format", &command->format, formats, "how to print the answer"),
		OPT_BOOL(0, "json", &command->json, "the same as --format json"),
		OPT_BOOL(0, "stdio", &command->use_stdio, "print text, also on a terminal"),
		OPT_BOOL(0, "tui", &command->use_tui, "browse the changes; the default on a terminal"),
		OPT_BOOL(0, "blocks", &command->blocks, "print one wide table of all blocks"),
		OPT_CALLBACK('c', "compute", &command->blocks, "cycles", "perf's name for --blocks", parse_compute),
		VIEW_SEPARATOR_OPTION(&command->separator),
		OPT_BOOL(0, "overlap", &command->overlap, "print how far the two profiles agree"),
		OPT_PERCENT(0, "percent-limit", &diff->percent_limit, "hide smaller changes; with --blocks, smaller shares (0.1)"),
		OPT_COUNT('v', "verbose", &diff->view.verbose, "also what has not changed, and whole names"),
		OPT_BOOL('q', "quiet", &diff->view.quiet, "leave out titles and notes"),
		VIEW_COLOUR_OPTION(&diff->view),
		OPT_HEADING("Filters"),
		/* perf diff's short options are not those of perf report. */
		OPT_STRING('C', "comms", &filter->comms, "comm,...", "only these commands"),
		OPT_STRING(0, "pid", &filter->pids, "pid,...", "only these processes"),
		OPT_STRING(0, "tid", &filter->tids, "tid,...", "only these threads"),
		OPT_STRING('d', "dsos", &filter->dsos, "dso,...", "only these binaries"),
		OPT_STRING('S', "symbols", &filter->symbols, "symbol,...", "only these symbols"),
		OPT_STRING(0, "cpu", &filter->cpus, "cpus", "only these CPUs, such as 0,2-3"),
		OPT_STRING(0, "time", &filter->time, "span", "only this time, such as 10%-90%"),
		OPT_HEADING("Symbols"),
		VIEW_SYMBOL_OPTIONS(&diff->view),
		OPT_END(),
	};
	/* clang-format on */
	const struct command_line spec = {
		.usage = "brperf diff [<options>] [[<old>] <new>]\n"
			 "brperf diff [<options>] <old>... vs <new>...",
		.options = options,
	};

	cli_parse(&spec, &argc, argv);
	take_inputs(diff->inputs, argc, argv);
}

static void choose_format(struct diff_command *command)
{
	bool blocks = command->blocks || command->separator;

	if (command->json && command->format == DIFF_JSON)
		command->json = false;
	if ((command->format != DIFF_TEXT) + command->json + blocks + command->overlap > 1)
		cli_usage_error(
			"give only one of --format, --json, --blocks (or -t) and --overlap");
	if (command->json)
		command->format = DIFF_JSON;
	else if (blocks || command->overlap)
		command->format = blocks ? DIFF_BLOCKS : DIFF_OVERLAP;
}

static void check_options(struct diff_command *command)
{
	struct diff_options *diff = &command->diff;

	if (command->confidence < 50 || command->confidence >= 100)
		cli_usage_error("--confidence is a percentage from 50 to below 100, such as 99");
	if (command->format == DIFF_HTML && isatty(STDOUT_FILENO))
		cli_usage_error("html is not for a terminal; redirect it, as in '>diff.html'");
	diff->config.confidence = command->confidence / 100;
	if (diff->fail_above >= 0 && (diff->config.shares || command->overlap))
		cli_usage_error(
			"--fail-above judges the total, which --shares and --overlap leave aside");
}

static bool wants_tui(const struct diff_command *command)
{
	bool wants_text = command->use_stdio || command->format != DIFF_TEXT ||
			  command->diff.fail_above >= 0;

	if (wants_text && command->use_tui)
		cli_usage_error(
			"--tui cannot go with --fail-above, or with an option that prints text");
	return command->use_tui || (!wants_text && tui_is_possible());
}

int cmd_diff(int argc, char **argv, struct error *err)
{
	struct diff_command command = {
		.diff = { .percent_limit = DEFAULT_PERCENT_LIMIT, .fail_above = -1 },
		.confidence = DEFAULT_CONFIDENCE,
	};
	struct diff_options *diff = &command.diff;
	int ret;

	parse_options(&command, argc, argv);
	choose_format(&command);
	check_options(&command);
	if (diff->inputs[OLD].v[0] == default_old && access(default_old, F_OK) < 0)
		ret = error_set(err, "there is no %s here; record twice, or name two recordings",
				default_old);
	else if (wants_tui(&command))
		ret = tui_diff(diff, err);
	else if (command.format == DIFF_HTML)
		ret = html_diff(diff, err);
	else
		ret = stdio_diff(diff, command.format, command.separator, err);
	for (int side = 0; side < NR_SIDES; side++)
		vec_free(&diff->inputs[side]);
	view_options_free(&diff->view);
	return ret;
}
