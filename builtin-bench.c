// SPDX-License-Identifier: GPL-2.0-or-later
#include "builtin.h"
#include "ui/cli.h"
#include "ui/stdio/bench-run.h"
#include "util/base/text.h"

static int parse_timeout(const struct option *option, const char *arg, bool negated,
			 struct error *err)
{
	double *seconds = option->value;

	if (!arg || !parse_double(arg, seconds) || !(*seconds > 0))
		return error_set(err, "expected a number of seconds above 0");
	return 0;
}

static void parse_command_line(struct bench_options *command, int argc, char **argv)
{
	struct bench_config *config = &command->config;
	const struct option options[] = {
		OPT_HEADING("Input"),
		OPT_APPEND('f', "file", &command->files, "file",
			   "a snippet in a file (- is stdin); may be repeated"),
		OPT_BOOL(0, "hex", &command->hex, "snippets are machine code, in hexadecimal"),
		OPT_CHOICE('M', "syntax", &command->syntax, snippet_syntax_names,
			   "the syntax of assembly text"),
		OPT_STRING(0, "setup", &command->setup, "code",
			   "run this, untimed, before each run"),
		OPT_HEADING("Blocks of a recording"),
		OPT_APPEND('i', "input", &command->view.inputs, "file",
			   "the recording (perf.data)"),
		OPT_APPEND(0, "block", &command->blocks, "where",
			   "symbol+offset, symbol or address; may be repeated"),
		OPT_BOOL(0, "force", &command->view.force, "read a file that another user owns"),
		OPT_STRING(0, "symfs", &command->view.search.symfs, "directory",
			   "look for binaries under here"),
		OPT_APPEND(0, "binary", &command->view.search.supplied, "file",
			   "a binary that was recorded elsewhere; may be repeated"),
		OPT_HEADING("Measurement"),
		OPT_CHOICE(0, "mode", &command->mode, snippet_mode_names,
			   "chain a single instruction, or rename its registers"),
		OPT_CHOICE(0, "method", &config->method, bench_method_names, "how to count cycles"),
		OPT_CHOICE(0, "repeat", &config->repeat, bench_repeat_names,
			   "loop over the copies, or only unroll"),
		OPT_UINT(0, "unroll", &config->unroll, "n", "compare n copies with twice as many"),
		OPT_UINT(0, "loops", &config->loops, "n", "pass through the copies n times a run"),
		OPT_CALLBACK(0, "timeout", &config->timeout, "seconds",
			     "give a snippet up after this much CPU time (2)", parse_timeout),
		OPT_HEADING("Output"),
		OPT_BOOL(0, "json", &command->json, "print a line of JSON for each snippet"),
		OPT_COUNT('v', "verbose", &command->view.verbose,
			  "show the code that ran, and how it was measured"),
		OPT_END(),
	};
	const struct command_line spec = {
		.usage = "brperf bench [<options>] <snippet>...\n"
			 "brperf bench [<options>] -f <file>\n"
			 "brperf bench [<options>] -i <perf.data> [--block <where>]",
		.options = options,
	};

	cli_parse(&spec, &argc, argv);
	if (!argc && !command->files.nr && !command->blocks.nr && !command->view.inputs.nr)
		cli_usage_error("nothing to time; try: brperf bench 'imul %%rax,%%rax'");
	if (config->loops && config->repeat == REPEAT_UNROLL)
		cli_usage_error("--repeat unroll has no loop; drop it or --loops");
}

int cmd_bench(int argc, char **argv, struct error *err)
{
	struct bench_options command = { .config.timeout = BENCH_DEFAULT_TIMEOUT };
	int status;

	parse_command_line(&command, argc, argv);
	status = stdio_bench(&command, argv, err);
	vec_free(&command.files);
	vec_free(&command.blocks);
	view_options_free(&command.view);
	return status;
}
