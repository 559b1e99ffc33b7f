// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/script/script.h"
#include "ui/stdio/header.h"
#include "ui/view.h"

struct script_command {
	struct view_options view;
	struct script_options script;
	bool header, header_only, topology;
};

static int parse_fields(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	return fields_parse(option->value, arg, err);
}

static int parse_itrace(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	return negated ? error_set(err, "decoding instruction traces is not supported") : 0;
}

static void parse_options(struct script_command *command, int argc, char **argv)
{
	struct script_options *script = &command->script;
	const struct option options[] = {
		VIEW_INPUT_OPTIONS(&command->view),
		OPT_HEADING("What to print"),
		OPT_CALLBACK(
			'F', "fields", &script->fields, "field,...",
			"choose fields, or add (+) and remove (-) them: comm, pid, tid, time, cpu, "
			"event, period, ip, addr, sym, symoff, dso, dsoff, srcline, srccode, insn, "
			"insnlen, disasm, brstack, brstacksym, brstackoff, brstackinsn, "
			"brstackinsnlen, brstackdisasm, brcntr, trace",
			parse_fields),
		OPT_BOOL(0, "xed", &script->disassemble, "disassemble instead of showing bytes"),
		OPT_UINT(0, "max-blocks", &script->max_blocks, "n",
			 "brstackinsn: only the newest n blocks"),
		OPT_BOOL('G', "hide-call-graph", &script->hide_call_chains,
			 "leave out call chains"),
		OPT_UINT(0, "max-stack", &script->max_stack, "n",
			 "cut call chains at this depth (127)"),
		OPT_BOOL(0, "inline", &script->show_inlined, "add inlined calls to call chains"),
		OPT_BOOL(0, "full-source-path", &script->full_source_path,
			 "srcline: show the whole path"),
		OPT_BOOL(0, "ns", &script->nanoseconds, "show times to the nanosecond"),
		OPT_BOOL(0, "reltime", &script->reltime, "show the time since the first line"),
		OPT_BOOL(0, "deltatime", &script->deltatime, "show the time since the line before"),
		OPT_BOOL(0, "show-mmap-events", &script->show_mmap, "also print mappings"),
		OPT_BOOL(0, "show-task-events", &script->show_task,
			 "also print fork, comm and exit"),
		OPT_BOOL(0, "show-lost-events", &script->show_lost, "also print losses"),
		OPT_BOOL(0, "header", &command->header, "print the recording's header first"),
		OPT_BOOL(0, "header-only", &command->header_only, "print only the header"),
		OPT_BOOL('I', "show-info", &command->topology,
			 "add the machine's topology to the header"),
		OPT_BOOL('D', "dump-raw-trace", &script->dump,
			 "also print every record, as report -D"),
		OPT_CALLBACK_FLAG(0, "no-itrace", NULL,
				  "skip instruction traces, as is always done", parse_itrace),
		OPT_HEADING("Which samples"),
		VIEW_FILTER_OPTIONS(&command->view),
		OPT_HEADING("Symbols"),
		VIEW_SYMBOL_OPTIONS(&command->view),
		OPT_END(),
	};

	cli_parse(&(struct command_line){ .usage = "brperf script [<options>]",
					  .options = options },
		  &argc, argv);
	if (argc)
		cli_usage_error("running scripts such as '%s' is not supported; a recording is "
				"named with -i",
				argv[0]);
	if (script->reltime && script->deltatime)
		cli_usage_error("--reltime and --deltatime exclude each other");
	script->verbose = command->view.verbose;
	script->symfs = command->view.search.symfs;
	script->tell_origins = isatty(STDERR_FILENO);
}

static int print_session(const struct script_command *command, struct session *session,
			 struct error *err)
{
	struct pager pager;
	int status = 0;

	pager_open(&pager, COLOUR_NEVER);
	if (command->header || command->header_only)
		print_header(&pager.out, session->header, command->topology);
	if (!command->header_only)
		status = print_script(&pager.out, session, &command->script, err);
	if (pager_close(&pager, status < 0 ? NULL : err) < 0)
		return -1;
	return status;
}

int cmd_script(int argc, char **argv, struct error *err)
{
	struct script_command command = { .script.max_stack = SCRIPT_MAX_STACK };
	struct session_config config;
	struct session *session;
	int status = -1;

	parse_options(&command, argc, argv);
	config = view_session_config(&command.view);
	config.all_records = true;
	config.without_estimates = true;
	session = session_open(&config, err);
	if (session) {
		status = print_session(&command, session, err);
		binaries_add_notes(session->binaries, &session->notes);
		cli_print_notes(&session->notes);
		session_close(session);
	}
	view_options_free(&command.view);
	return status;
}
