// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/sort-keys.h"
#include "ui/stdio/top.h"
#include "ui/target-options.h"
#include "ui/tui/tui.h"
#include "util/base/text.h"
#include "util/data/abi.h"

#define DEFAULT_SLICE_MS 1000
#define SHORTEST_SLICE_S 0.1
#define LONGEST_SLICE_S 3600
#define DEFAULT_SLICES 3
#define MOST_SLICES 100
#define DEFAULT_ROWS 20

struct top_command {
	struct live_config live;
	struct report_options report;
	unsigned int nr_rows, freq;
	bool use_stdio, use_tui, total_cycles, branches, zero;
};

static int parse_delay(const struct option *option, const char *arg, bool negated,
		       struct error *err)
{
	double seconds;

	if (!parse_double(arg, &seconds) ||
	    !(seconds >= SHORTEST_SLICE_S && seconds <= LONGEST_SLICE_S))
		return error_set(err, "'%s' is not a number of seconds from %g to %d", arg,
				 SHORTEST_SLICE_S, LONGEST_SLICE_S);
	*(unsigned int *)option->value = (unsigned int)(seconds * 1000);
	return 0;
}

static void parse_options(struct top_command *top, int *argc, char **argv)
{
	struct record_request *request = &top->live.request;
	struct report_options *report = &top->report;
	struct filter_options *filter = &report->view.filter;
	/* clang-format off */
	const struct option options[] = {
		OPT_HEADING("Whom to watch"),
		OPT_CALLBACK('p', "pid", &request->pids, "pids", "these running processes", target_parse_tasks),
		OPT_CALLBACK('t', "tid", &request->tids, "tids", "these running threads", target_parse_tasks),
		OPT_BOOL('a', "all-cpus", &request->system_wide, "the whole machine, the default"),
		OPT_CALLBACK('C', "cpu", &request->cpus, "cpus", "these CPUs, such as 0,2-3", target_parse_cpus),
		OPT_BOOL('i', "no-inherit", &request->no_inherit, "leave out child processes"),
		OPT_HEADING("Recording"),
		OPT_CALLBACK('e', "event", &request->events, "events", "what to sample, as in record", target_parse_events),
		OPT_BOOL('b', "branch-any", &top->branches, "with -e, record branch stacks too"),
		OPT_UINT('F', "freq", &top->freq, "hz", "samples a second"),
		OPT_CHOICE(0, "engine", &top->live.engine, engine_choice_names, "as in record"),
		OPT_PERCENT(0, "overhead", &request->overhead, "software: the slowdown to stay within"),
		OPT_HEADING("What to show"),
		OPT_CALLBACK('d', "delay", &top->live.slice_ms, "seconds", "between updates (1)", parse_delay),
		OPT_UINT(0, "keep", &top->live.nr_slices, "n", "show the last n updates together (3)"),
		OPT_BOOL('z', "zero", &top->zero, "the same as --keep 1"),
		OPT_BOOL(0, "total-cycles", &top->total_cycles, "start with blocks, and not functions"),
		OPT_STRING('s', "sort", &report->sort, "key,...", "as in report; dso,symbol by default"),
		OPT_BOOL('n', "show-nr-samples", &report->show_samples, "add a column of samples"),
		OPT_PERCENT(0, "percent-limit", &report->percent_limit, "hide the rows below this"),
		OPT_STRING(0, "comms", &filter->comms, "comm,...", "only these commands"),
		OPT_STRING(0, "dsos", &filter->dsos, "dso,...", "only these binaries"),
		OPT_STRING(0, "symbols", &filter->symbols, "symbol,...", "only these symbols"),
		OPT_BOOL(0, "tui", &top->use_tui, "browse the table, the default on a terminal"),
		OPT_BOOL(0, "stdio", &top->use_stdio, "print the table at each update"),
		OPT_UINT('E', "entries", &top->nr_rows, "n", "--stdio: this many rows (20)"),
		OPT_HEADING("Symbols"),
		VIEW_SYMBOL_OPTIONS(&report->view),
		OPT_END(),
	};
	/* clang-format on */
	const struct command_line spec = {
		.usage = "brperf top [<options>] [--] <command> [<arguments>]\n"
			 "brperf top [<options>] [-p <pids> | -t <tids> | -a | -C <cpus>]",
		.options = options,
		.stop_at_argument = true,
	};

	cli_parse(&spec, argc, argv);
}

static void check_options(const struct top_command *top)
{
	struct sort_order order;
	struct error err;

	target_check(&top->live.request);
	if (!top->live.nr_slices || top->live.nr_slices > MOST_SLICES)
		cli_usage_error("--keep takes 1 to %d", MOST_SLICES);
	if (top->use_stdio && top->use_tui)
		cli_usage_error("--tui and --stdio exclude each other");
	if (top->total_cycles && top->live.request.events.nr && !top->branches)
		cli_usage_error("blocks come from branch stacks; add -b");
	if (sort_order_parse(&order, top->report.sort, false, &err) < 0)
		cli_usage_error("%s", err.text);
}

static bool has_no_target(const struct record_request *request)
{
	return !request->argv && !request_attaches(request) && !request_watches_cpus(request);
}

static int complete_request(struct top_command *top, struct error *err)
{
	struct record_request *request = &top->live.request;

	request->system_wide |= has_no_target(request);
	request->freq = top->freq;
	request->no_buildid_cache = true;
	if (top->branches && request->events.nr)
		request->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	/* Functions are still ranked by time where there is only a cycle counter, or a timer. */
	if (request->events.nr || top->total_cycles || top->branches || top->live.engine ||
	    record_would_time_blocks(request))
		return 0;
	return events_parse(&request->events, "cycles", err);
}

int cmd_top(int argc, char **argv, struct error *err)
{
	static char *command_line[] = { "brperf", "top", NULL };
	struct control always = { 0 };
	struct top_command top = {
		.live = { .request = { .control = &always, .command_line = command_line },
			  .slice_ms = DEFAULT_SLICE_MS,
			  .nr_slices = DEFAULT_SLICES },
		.report = { .view.is_live = true, .sort = "dso,symbol" },
		.nr_rows = DEFAULT_ROWS,
	};
	bool watches_by_default;
	struct live live;
	int ret;

	parse_options(&top, &argc, argv);
	top.live.request.argv = argc ? argv : NULL;
	check_options(&top);
	top.live.nr_slices = top.zero ? 1 : top.live.nr_slices;
	top.live.owns_terminal = top.use_tui || (!top.use_stdio && tui_is_possible());
	top.report.kind = top.total_cycles ? REPORT_BLOCKS : REPORT_AUTO;
	watches_by_default = has_no_target(&top.live.request);
	ret = complete_request(&top, err) ?: live_start(&live, &top.live, err);
	if (!ret) {
		ret = top.live.owns_terminal ? tui_top(&live, &top.report, err) :
					       stdio_top(&live, &top.report, top.nr_rows, err);
		ret = live_stop(&live, err) ?: ret;
	}
	if (ret < 0 && watches_by_default && err->errnum == EACCES)
		error_add_remedy(err, "or watch only a command, or -p PID");
	target_free(&top.live.request);
	view_options_free(&top.report.view);
	return ret;
}
