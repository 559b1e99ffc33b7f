// SPDX-License-Identifier: GPL-2.0-or-later
#include "builtin.h"
#include "ui/cli.h"
#include "ui/sort-keys.h"
#include "ui/stdio/report.h"
#include "ui/table-fields.h"
#include "ui/tui/tui.h"

#define UNSET (-1)

struct report_command {
	struct report_options report;
	struct stdio_report_options stdio;
	bool total_cycles, loops, mix, use_stdio, use_tui;
	int branch_stack, group, blocks, absolute; /* UNSET, or as given */
};

static int parse_switch(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	*(int *)option->value = !negated;
	return 0;
}

static void parse_options(struct report_command *command, int argc, char **argv)
{
	static const char *const percentages[] = { "relative", "absolute", NULL };
	struct report_options *report = &command->report;
	struct stdio_report_options *stdio = &command->stdio;
	const struct option options[] = {
		VIEW_INPUT_OPTIONS(&report->view),
		OPT_BOOL('q', "quiet", &report->view.quiet, "print the rows alone, and no notes"),
		OPT_HEADING("Tables"),
		OPT_BOOL(0, "total-cycles", &command->total_cycles,
			 "rank blocks, or the keys of --sort, by their cycles"),
		OPT_CHOICE(0, "blocks", &command->blocks, block_kind_names,
			   "a row for each ending branch, exact range or basic block"),
		OPT_BOOL(0, "loops", &command->loops, "rank loops by their cycles"),
		OPT_BOOL(0, "mix", &command->mix,
			 "count the executed instructions by kind, as text"),
		OPT_CALLBACK_FLAG('b', "branch-stack", &command->branch_stack,
				  "rank branches by how often they were taken", parse_switch),
		OPT_STRING(
			's', "sort", &report->sort, "key,...",
			"comm, pid, dso, sym, srcline, cpu, dso_from, dso_to, symbol_from, symbol_to, srcline_from, srcline_to, mispredict, cycles"),
		OPT_CALLBACK_FLAG(
			0, "inline", &report->calls.inlined,
			"show inlined calls: behind lines and blocks, and by default in call graphs",
			call_options_parse_choice),
		OPT_STRING('F', "fields", &report->fields, "[+]field,...",
			   "the columns: overhead, sample, period and the keys of --sort"),
		OPT_BOOL('H', "hierarchy", &report->hierarchy,
			 "let each key split the rows of the one before"),
		OPT_BOOL('T', "threads", &stdio->threads, "add each thread's total of each event"),
		OPT_CALLBACK_FLAG(0, "group", &command->group, "show events side by side",
				  parse_switch),
		OPT_BOOL('n', "show-nr-samples", &report->show_samples, "add a column of samples"),
		OPT_BOOL(0, "show-total-period", &report->show_period, "add a column of periods"),
		OPT_PERCENT(0, "percent-limit", &report->percent_limit, "hide the rows below this"),
		OPT_CHOICE(0, "percentage", &command->absolute, percentages,
			   "of what the filters leave, or of all"),
		OPT_BOOL('U', "hide-unresolved", &report->hide_unresolved,
			 "hide what has no symbol"),
		OPT_HEADING("Call stacks"),
		CALL_OPTIONS(&report->calls),
		OPT_HEADING("Output"),
		OPT_BOOL(0, "tui", &command->use_tui,
			 "browse the table, the default on a terminal"),
		OPT_BOOL(0, "stdio", &command->use_stdio, "print text"),
		VIEW_COLOUR_OPTION(&report->view),
		VIEW_SEPARATOR_OPTION(&stdio->separator),
		OPT_BOOL(0, "header", &stdio->header, "print the recording's header first"),
		OPT_BOOL(0, "header-only", &stdio->header_only, "print only the header"),
		OPT_BOOL('I', "show-info", &stdio->topology,
			 "add the machine's topology to the header"),
		OPT_BOOL(0, "stats", &stdio->stats, "count the records of each type"),
		OPT_BOOL('D', "dump-raw-trace", &stdio->dump, "print every record"),
		OPT_HEADING("Filters"),
		VIEW_FILTER_OPTIONS(&report->view),
		VIEW_CALLER_OPTION(&report->view),
		OPT_HEADING("Symbols"),
		VIEW_SYMBOL_OPTIONS(&report->view),
		OPT_END(),
	};

	cli_parse(&(struct command_line){ "brperf report [<options>]", options, false }, &argc,
		  argv);
	if (argc)
		cli_usage_error(
			"unexpected argument '%s'; name a recording with -i, or a symbol with -S",
			argv[0]);
}

static void choose_mix(struct report_command *command)
{
	if (command->report.kind != REPORT_AUTO || call_options_ask(&command->report.calls))
		cli_usage_error(
			"--mix is a table of its own; drop the options that choose another");
	if (command->use_tui)
		cli_usage_error("--mix prints text; drop --tui");
	command->report.kind = REPORT_MIX;
	command->use_stdio = true;
}

static void choose_table(struct report_command *command)
{
	struct report_options *report = &command->report;
	bool blocks = command->total_cycles || command->blocks != UNSET;
	const char *rows = blocks ? "blocks" : "loops";

	if (command->branch_stack != UNSET)
		report->kind = command->branch_stack ? REPORT_BRANCHES : REPORT_OVERHEAD;
	if (blocks && command->loops)
		cli_usage_error("--loops is a table of its own; drop --total-cycles and --blocks");
	if (command->total_cycles && command->blocks == UNSET && report->sort &&
	    report->kind != REPORT_OVERHEAD) {
		struct sort_order order;

		sort_order_parse(&order, report->sort, false, NULL);
		report->kind = order.branch_key ? REPORT_BRANCHES : REPORT_TIME;
		report->sampled_cycles = true;
	} else if (blocks || command->loops) {
		if (report->kind == REPORT_OVERHEAD)
			cli_usage_error("%s come from branch stacks; drop --no-branch-stack", rows);
		if (report->sort || report->show_period)
			cli_usage_error(
				"%s is for the time, overhead and branch tables, not for %s",
				report->fields ? "--fields" :
				report->sort   ? "--sort" :
						 "--show-total-period",
				rows);
		report->kind = blocks ? REPORT_BLOCKS : REPORT_LOOPS;
		report->blocks = command->blocks == UNSET ? BLOCKS_BRANCH : command->blocks;
	}
	if (command->mix)
		choose_mix(command);
	if (command->group != UNSET)
		report->grouping = command->group ? GROUP_ALL : GROUP_NONE;
	report->relative = !command->absolute;
	report->inlined = report->calls.inlined == CALLS_YES;
	if (report->kind == REPORT_BRANCHES && report->calls.branch_history)
		report->kind = REPORT_AUTO;
	if (report->kind != REPORT_AUTO && report->kind != REPORT_OVERHEAD &&
	    call_options_ask(&report->calls))
		cli_usage_error(
			"--children, -g, -G and --branch-history make a table of their own; drop -b, --total-cycles, --blocks and --loops");
}

static void check_options(const struct report_command *command)
{
	struct sort_order order;
	struct error err;

	if (sort_order_parse(&order, command->report.sort, false, &err) < 0)
		cli_usage_error("%s", err.text);
	if (command->report.hierarchy && command->report.fields)
		cli_usage_error(
			"--hierarchy has one column for all keys, and so takes no --fields");
	if (command->report.hierarchy && call_options_ask(&command->report.calls))
		cli_usage_error(
			"--hierarchy shows no call graphs; drop it, or --children, -g and -G");
	if (command->report.hierarchy &&
	    (command->report.kind == REPORT_BLOCKS || command->report.kind == REPORT_LOOPS))
		cli_usage_error("--hierarchy needs keys to split by; add --sort dso,symbol");
}

static bool wants_tui(const struct report_command *command)
{
	const struct stdio_report_options *stdio = &command->stdio;
	bool wants_text = command->use_stdio || stdio->separator || stdio->threads ||
			  stdio->header || stdio->header_only || stdio->stats || stdio->dump;

	if (wants_text && command->use_tui)
		cli_usage_error(
			"--tui cannot go with --stdio, -t, -T, --header, --stats or -D, which print text");
	return command->use_tui || (!wants_text && tui_is_possible());
}

int cmd_report(int argc, char **argv, struct error *err)
{
	struct report_command command = {
		.branch_stack = UNSET, .group = UNSET, .blocks = UNSET, .absolute = UNSET
	};
	char *sort = NULL;
	int ret;

	parse_options(&command, argc, argv);
	if (command.report.fields)
		command.report.sort = sort = sort_with_fields(command.report.sort,
							      command.report.fields);
	choose_table(&command);
	check_options(&command);
	if (wants_tui(&command))
		ret = tui_report(&command.report, err);
	else
		ret = stdio_report(&command.report, &command.stdio, err);
	view_options_free(&command.report.view);
	free(sort);
	return ret;
}
