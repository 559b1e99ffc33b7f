// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/stdio/diff.h"

#define DEFAULT_CONFIDENCE 95
#define DEFAULT_PERCENT_LIMIT 0.1

static const char default_old[] = "perf.data.old";

static void parse_options(struct stdio_diff_options *diff, int argc, char **argv)
{
	static const char *const computations[] = { "cycles", NULL };
	struct filter_options *filter = &diff->view.filter;
	int computation;
	const struct option options[] = {
		OPT_BOOL('f', "force", &diff->view.force, "read a file that another user owns"),
		OPT_COUNT('v', "verbose", &diff->view.verbose, "show how blocks were matched"),
		OPT_BOOL('q', "quiet", &diff->view.quiet, "print the rows alone, and no notes"),
		OPT_BOOL(0, "overlap", &diff->overlap, "print how far the two profiles agree"),
		OPT_CHOICE('c', "compute", &computation, computations, "compare blocks, as always"),
		OPT_PERCENT(0, "confidence", &diff->table.confidence,
			    "that no verdict is due to chance (95)"),
		OPT_PERCENT(0, "percent-limit", &diff->table.percent_limit,
			    "hide the blocks below this share in both (0.1)"),
		VIEW_SEPARATOR_OPTION(&diff->separator),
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

	cli_parse(&(struct command_line){ "brperf diff [<options>] [[<old>] <new>]", options,
					  false },
		  &argc, argv);
	if (argc > NR_SIDES)
		cli_usage_error("unexpected argument '%s'; diff compares two recordings",
				argv[NR_SIDES]);
	diff->table.names[OLD] = argc == NR_SIDES ? argv[0] : default_old;
	diff->table.names[NEW] = argc ? argv[argc - 1] : "perf.data";
	diff->table.verbose = diff->view.verbose;
}

int cmd_diff(int argc, char **argv, struct error *err)
{
	struct stdio_diff_options diff = {
		.table = { .confidence = DEFAULT_CONFIDENCE,
			   .percent_limit = DEFAULT_PERCENT_LIMIT },
	};
	int ret;

	parse_options(&diff, argc, argv);
	if (diff.table.confidence < 50 || diff.table.confidence >= 100)
		cli_usage_error("--confidence is a percentage from 50 to below 100, such as 99");
	if (diff.table.names[OLD] == default_old && access(default_old, F_OK) < 0)
		ret = error_set(err, "there is no %s here; record twice, or name two recordings",
				default_old);
	else
		ret = stdio_diff(&diff, err);
	view_options_free(&diff.view);
	return ret;
}
