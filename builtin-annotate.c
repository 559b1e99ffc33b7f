// SPDX-License-Identifier: GPL-2.0-or-later
#include "builtin.h"
#include "ui/cli.h"
#include "ui/stdio/annotate.h"
#include "ui/tui/tui.h"

enum percent_type { LOCAL_PERIOD, GLOBAL_PERIOD, LOCAL_HITS, GLOBAL_HITS };

static const char *const percent_types[] = { "local-period", "global-period", "local-hits",
					     "global-hits", NULL };
static const char *const syntaxes[] = { "att", "intel", NULL };

struct choices {
	bool stdio, stdio2, tui;
	bool samples, period, skip_missing;
	enum percent_type percent_type;
};

static void parse_options(struct annotate_options *o, struct choices *choices, int argc,
			  char **argv)
{
	const struct option options[] = {
		VIEW_INPUT_OPTIONS(&o->view),
		OPT_BOOL('q', "quiet", &o->view.quiet, "print no warnings"),
		OPT_HEADING("What to annotate"),
		OPT_STRING('s', "symbol", &o->symbol, "symbol",
			   "this function, or the one at 0xADDRESS"),
		OPT_PERCENT(0, "percent-limit", &o->percent_limit, "leave out functions with less"),
		OPT_BOOL(0, "skip-missing", &choices->skip_missing,
			 "go on past code that is missing (always so)"),
		VIEW_FILTER_OPTIONS(&o->view),
		VIEW_CALLER_OPTION(&o->view),
		OPT_HEADING("How to show it"),
		OPT_BOOL(0, "tui", &choices->tui, "browse it (the default on a terminal)"),
		OPT_BOOL(0, "stdio", &choices->stdio, "print it, with addresses"),
		OPT_BOOL(0, "stdio2", &choices->stdio2, "print it as the TUI shows it"),
		VIEW_COLOUR_OPTION(&o->view),
		OPT_CHOICE('M', "disassembler-style", &o->annotator.syntax, syntaxes,
			   "the syntax of x86 code"),
		OPT_BOOL(0, "no-source", &o->listing.hide_source, "leave the source out"),
		OPT_BOOL(0, "asm-raw", &o->listing.bytes, "show the bytes of each instruction"),
		OPT_CHOICE(0, "percent-type", &choices->percent_type, percent_types,
			   "what percentages are of"),
		OPT_BOOL('n', "show-nr-samples", &choices->samples,
			 "show samples in place of percentages"),
		OPT_BOOL(0, "show-total-period", &choices->period,
			 "show periods in place of percentages"),
		OPT_BOOL(0, "group", &o->annotator.all_events, "show all events side by side"),
		OPT_BOOL('l', "print-line", &o->source_summary,
			 "rank the source lines first (stdio)"),
		OPT_BOOL(0, "source-view", &o->source_view,
			 "show the source alone, with each line's cost"),
		OPT_BOOL('P', "full-paths", &o->listing.full_paths, "do not shorten paths"),
		OPT_HEADING("Where to find code"),
		VIEW_SYMBOL_OPTIONS(&o->view),
		OPT_STRING(0, "prefix", &o->annotator.prefix, "directory",
			   "look for moved sources under here"),
		OPT_END(),
	};
	const struct command_line spec = {
		.usage = "brperf annotate [<options>] [<symbol>]",
		.options = options,
	};

	cli_parse(&spec, &argc, argv);
	if (argc > 1 || (argc && o->symbol))
		cli_usage_error("annotate takes one symbol; --symbols takes a list");
	if (choices->samples && choices->period)
		cli_usage_error(
			"--show-nr-samples and --show-total-period share a column: choose one");
	if (argc)
		o->symbol = argv[0];
	if (choices->samples || choices->period)
		o->listing.hits = choices->samples ? SHOW_SAMPLES : SHOW_PERIOD;
	o->listing.global = choices->percent_type == GLOBAL_PERIOD ||
			    choices->percent_type == GLOBAL_HITS;
	o->listing.by_samples = choices->percent_type >= LOCAL_HITS;
}

static int annotate_on_stdio(const struct annotate_options *options, enum annotate_layout layout,
			     struct error *err)
{
	struct annotate annotate = { 0 };
	int status = annotate_load(&annotate, options, NULL, err);
	struct pager pager;

	if (status == 0) {
		pager_open(&pager, options->view.colour);
		status = print_annotations(&pager, &annotate, options, layout, err);
		if (pager_close(&pager, err) < 0)
			status = -1;
	}
	return annotate_close(&annotate, status, err);
}

int cmd_annotate(int argc, char **argv, struct error *err)
{
	struct annotate_options options = { 0 };
	struct choices choices = { 0 };
	int status;

	parse_options(&options, &choices, argc, argv);
	if (!choices.stdio && !choices.stdio2 && (choices.tui || tui_is_possible()))
		status = tui_annotate(&options, err);
	else
		status = annotate_on_stdio(&options, choices.stdio2 ? LAYOUT_STDIO2 : LAYOUT_STDIO,
					   err);
	view_options_free(&options.view);
	return status;
}
