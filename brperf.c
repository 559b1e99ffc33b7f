// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/perf-options.h"
#include "util/base/text.h"

static const struct command {
	const char *name;
	builtin_fn *run;
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "run a command and record its branch stacks, with or without LBR" },
	{ "stat", cmd_stat, "count instructions, branches and time, with or without a PMU" },
	{ "report", cmd_report, "rank blocks, loops, branches or functions" },
	{ "annotate", cmd_annotate, "show code with cycles, IPC and counters beside each block" },
	{ "explain", cmd_explain, "say why the hot code is slow, and what to try" },
	{ "top", cmd_top, "show the hot functions and blocks of a running program, live" },
	{ "script", cmd_script, "print the samples, as perf script does" },
	{ "diff", cmd_diff, "tell what a change did to the time, and where" },
	{ "export", cmd_export, "write a web page, a flame graph, a database or a PGO profile" },
	{ "bench", cmd_bench, "time a snippet or a recorded block in cycles" },
	{ "archive", cmd_archive, "pack a recording's binaries for another machine" },
	{ "evlist", cmd_evlist, "list the events of a recording" },
	{ "buildid-list", cmd_buildid_list, "list the build-ids of a recording" },
	{ "help", cmd_help, "show the manual page of a command" },
};

int builtin_print_list(struct error *err)
{
	struct out out = out_to_fd(STDOUT_FILENO);

	out_str(&out, "Usage: brperf [<options>] <command> [<arguments>]\n\nCommands\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		out_printf(&out, "    %-18s%s\n", commands[i].name, commands[i].summary);
	out_str(&out,
		"\nOptions\n"
		"    -v, --version     print the version\n"
		"        --no-pager    do not send the output through a pager\n"
		"\n'brperf <command> -h' lists a command's options, and 'brperf help brperf' is the manual.\n");
	return cli_finish_output(&out, err);
}

static void refuse_if_perf_has(const char *name)
{
	static const char *const lacking[] = {
		"buildid-cache", "check",  "daemon", "iostat", "kallsyms", "kwork",	"test",
		"c2c",		 "config", "data",   "ftrace", "inject",   "kmem",	"kvm",
		"list",		 "lock",   "mem",    "probe",  "sched",	   "timechart", "trace"
	};

	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		if (!strcmp(lacking[i], name))
			cli_usage_error(
				"perf's command '%s' is not supported; 'brperf -h' lists those that are",
				name);
	}
}

builtin_fn *builtin_find(const char *name)
{
	const char *names[ARRAY_SIZE(commands)];
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i].name, name))
			return commands[i].run;
		names[i] = commands[i].name;
	}
	if (is_perf_global_option(name))
		cli_usage_error("perf's option %s is not supported; -h lists those that are", name);
	if (name[0] == '-')
		cli_usage_error("unknown option '%s'; a command's options go after its name", name);
	refuse_if_perf_has(name);
	error_unknown_name(&err, "command", name, names, ARRAY_SIZE(names));
	cli_usage_error("%s", err.text);
}

static int print_version(struct error *err)
{
	struct out out = out_to_fd(STDOUT_FILENO);

	out_str(&out, "brperf version " BRPERF_VERSION "\n");
	return cli_finish_output(&out, err);
}

/* argv[0] is the first word after the program's name. */
static int dispatch(int argc, char **argv, struct error *err)
{
	bool no_pager = false;
	builtin_fn *run;

	for (; argc > 0 && !strcmp(argv[0], "--no-pager"); argc--, argv++)
		no_pager = true;
	if (argc <= 0)
		return builtin_print_list(err) ?: EXIT_USAGE;
	if (!strcmp(argv[0], "-h"))
		return builtin_print_list(err);
	if (!strcmp(argv[0], "-v") || !strcmp(argv[0], "--version") || !strcmp(argv[0], "version"))
		return print_version(err);

	run = !strcmp(argv[0], "--help") ? cmd_help : builtin_find(argv[0]);
	if (argc > 1 && !strcmp(argv[1], "--help")) {
		run = cmd_help;
		argv[1] = argv[0];
		argv[2] = NULL;
		argc = 2;
	}
	/* These have no pager, and their environment is the program's. */
	if (no_pager && run != cmd_record && run != cmd_stat)
		setenv("PERF_PAGER", "cat", 1);
	cli_catch_shrinking_files();
	alloc_return_large_blocks();
	return run(argc, argv, err);
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	int status = dispatch(argc - 1, argv + 1, &err);

	if (status >= 0)
		return status;
	cli_message("%s", err.text);
	return 1;
}
