// SPDX-License-Identifier: GPL-2.0-or-later
#include "builtin.h"
#include "ui/cli.h"
#include "ui/stdio/explain.h"
#include "util/base/text.h"

static void parse_options(struct explain_options *command, const char **symbols, int argc,
			  char **argv)
{
	struct view_options *view = &command->view;
	const struct option options[] = {
		VIEW_INPUT_OPTIONS(view),
		OPT_BOOL('q', "quiet", &view->quiet, "print no notes"),
		OPT_BOOL(0, "measure", &command->config.measure,
			 "run the hot blocks alone, for their cost with warm caches"),
		OPT_HEADING("Output"),
		OPT_BOOL(0, "json", &command->json, "print a line of JSON for each finding"),
		VIEW_COLOUR_OPTION(view),
		OPT_HEADING("Filters"),
		OPT_STRING('S', "symbols", symbols, "symbol,...",
			   "only findings in these functions"),
		OPT_STRING('c', "comms", &view->filter.comms, "comm,...", "only these commands"),
		OPT_STRING(0, "pid", &view->filter.pids, "pid,...", "only these processes"),
		OPT_STRING(0, "tid", &view->filter.tids, "tid,...", "only these threads"),
		OPT_STRING(0, "time", &view->filter.time, "span",
			   "only this time: start,stop in seconds, 10%/2 or 0%-10%"),
		OPT_HEADING("Symbols"),
		VIEW_SYMBOL_OPTIONS(view),
		OPT_END(),
	};

	cli_parse(&(struct command_line){ "brperf explain [<options>]", options, false }, &argc,
		  argv);
	if (argc)
		cli_usage_error(
			"unexpected argument '%s'; name a recording with -i, or a function with -S",
			argv[0]);
}

int cmd_explain(int argc, char **argv, struct error *err)
{
	struct explain_options command = { 0 };
	const char *symbols = NULL;
	struct arena arena = { 0 };
	int ret;

	parse_options(&command, &symbols, argc, argv);
	if (symbols)
		text_split(&arena, symbols, ",", &command.config.symbols);
	ret = stdio_explain(&command, err);
	vec_free(&command.config.symbols);
	arena_free(&arena);
	view_options_free(&command.view);
	return ret;
}
