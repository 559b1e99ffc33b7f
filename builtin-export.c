// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/html/profile-page.h"
#include "util/export/destination.h"
#include "util/export/export.h"

#define UNSET (-1)

struct export_command {
	struct view_options view;
	const char *output; /* NULL: standard output */
	int format, blocks; /* UNSET, or as given */
	struct page_options page;
};

static void parse_options(struct export_command *command, int argc, char **argv)
{
	const struct option options[] = {
		OPT_APPEND('i', "input", &command->view.inputs, "file",
			   "a recording (perf.data; - is stdin); may be repeated"),
		OPT_BOOL('f', "force", &command->view.force, "read a file that another user owns"),
		OPT_BOOL('q', "quiet", &command->view.quiet, "print no notes"),
		OPT_HEADING("Output"),
		OPT_CHOICE(0, "format", &command->format, export_format_names,
			   "what to write; else as the output's name ends, or csv"),
		OPT_STRING('o', "output", &command->output, "file", "write here, not to stdout"),
		OPT_CHOICE(0, "blocks", &command->blocks, block_kind_names,
			   "a row for each ending branch, exact range or basic block"),
		OPT_BOOL(0, "no-inline", &command->page.without_inlined,
			 "leave inlined calls out of call stacks"),
		OPT_BOOL(0, "no-source", &command->page.without_source,
			 "leave the source text out of a page"),
		OPT_STRING(0, "prefix", &command->page.annotator.prefix, "directory",
			   "look for a page's source files under here"),
		OPT_HEADING("Filters"),
		VIEW_FILTER_OPTIONS(&command->view),
		VIEW_CALLER_OPTION(&command->view),
		OPT_HEADING("Symbols"),
		VIEW_SYMBOL_OPTIONS(&command->view),
		OPT_END(),
	};
	struct error err;

	cli_parse(&(struct command_line){ "brperf export [-i <file>]... [<options>]", options,
					  false },
		  &argc, argv);
	if (argc)
		cli_usage_error("unexpected argument '%s'; name each recording with -i", argv[0]);
	if (command->output && !strcmp(command->output, "-"))
		command->output = NULL;
	if (command->format == UNSET)
		command->format = export_format_of_path(command->output ?: "", &err);
	if (command->format < 0)
		cli_usage_error("%s", err.text);
	command->page.annotator.symfs = command->view.search.symfs;
}

static void refuse_input(const char *output, const char *input)
{
	if (input && destination_is(output, input))
		cli_usage_error("%s is an input; give -o another name", output ?: input);
}

static void check_output(const char *output, const struct view_options *view)
{
	const char *content = destination_holds(output);

	refuse_input(output, view->inputs.nr ? NULL : "perf.data");
	vec_for_each(input, &view->inputs)
		refuse_input(output, *input);
	vec_for_each(binary, &view->search.supplied)
		refuse_input(output, *binary);
	refuse_input(output, view->search.kallsyms);
	refuse_input(output, view->search.vmlinux);
	/* It may be an input all the same: by way of a pipe, or named in the recording. */
	if (content)
		cli_usage_error("%s is %s; give -o another name", output ?: "standard output",
				content);
}

static void check_options(const struct export_command *command)
{
	const struct view_options *view = &command->view;

	if (command->blocks != UNSET && !export_lists_blocks(command->format))
		cli_usage_error("--blocks is for csv, json and sqlite, not for %s",
				export_format_names[command->format]);
	if (command->format == EXPORT_DOT && !view->filter.symbols && !view->filter.dsos)
		cli_usage_error(
			"a graph is of a function; name it with --symbols, or a binary without symbols with --dsos");
	if (!export_suits_terminal(command->format) && !command->output && isatty(STDOUT_FILENO))
		cli_usage_error("%s is not for a terminal; name a file with -o",
				export_format_names[command->format]);
	check_output(command->output, view);
}

static int write_format(struct view *view, const struct export_command *command, struct out *file,
			struct error *err)
{
	struct export_request request = {
		.format = command->format,
		.blocks = command->blocks == UNSET ? BLOCKS_BRANCH : command->blocks,
		.supplied = &command->view.search.supplied,
		.inlined = !command->page.without_inlined,
	};
	const struct profile_config config = export_profile_config(&request);
	int ret = view_read(view, &config, err);

	if (ret == 0)
		ret = (export_is_by_time(request.format) ? view_need_samples :
							   view_need_stacks)(view, err);
	if (ret == 0)
		ret = export_write(view->profile, &request, file, err);
	export_request_free(&request);
	return ret;
}

static int export_view(struct view *view, const struct export_command *command, struct error *err)
{
	struct out file = { 0 };
	int ret;

	if (view_open(view, &command->view, true, err) < 0)
		return -1;
	if (command->format == EXPORT_HTML)
		ret = html_write_profile(view, &command->page, &file, err);
	else
		ret = write_format(view, command, &file, err);
	if (ret == 0)
		ret = destination_write(
			command->output, file.buf, file.len,
			export_holds_code(command->format) ? view_file_mode(view) : 0666, err);
	out_free(&file);
	return ret;
}

int cmd_export(int argc, char **argv, struct error *err)
{
	struct export_command command = { .format = UNSET, .blocks = UNSET };
	struct view view = { 0 };
	int ret;

	parse_options(&command, argc, argv);
	check_options(&command);
	ret = view_close(&view, export_view(&view, &command, err), err);
	view_options_free(&command.view);
	return ret;
}
