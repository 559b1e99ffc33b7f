// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "util/base/text.h"
#include "util/machine/inventory.h"

static int list_recording(struct out *out, const struct session_config *config, bool only_hit,
			  struct error *err)
{
	struct session *session = session_open(config, err);
	char text[BUILD_ID_TEXT_SIZE];
	inventory items = { 0 };
	int ret;

	if (!session)
		return -1;
	ret = inventory_take(&items, session, only_hit, err);
	vec_for_each(item, &items) {
		out_printf(out, "%-40s ", build_id_text(&item->build_id, text));
		out_text(out, item->path);
		out_char(out, '\n');
	}
	cli_print_notes(&session->notes);
	vec_free(&items);
	session_close(session);
	return ret;
}

int cmd_buildid_list(int argc, char **argv, struct error *err)
{
	struct session_config config = { 0 };
	bool only_hit = false, kernel = false;
	const struct option options[] = {
		OPT_STRING('i', "input", &config.path, "file",
			   "a recording or an ELF file; - for standard input (default: perf.data)"),
		OPT_BOOL('f', "force", &config.force, "read a file that belongs to another user"),
		OPT_BOOL('H', "with-hits", &only_hit,
			 "list only the binaries that samples fell in"),
		OPT_BOOL('k', "kernel", &kernel, "show the build-id of the running kernel"),
		OPT_END(),
	};
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id;
	struct out out;
	int ret = 0;

	cli_parse(&(struct command_line){ .usage = "brperf buildid-list [<options>]",
					  .options = options },
		  &argc, argv);
	if (argc)
		cli_usage_error("unexpected argument '%s'; name a recording with -i", argv[0]);
	if (kernel && !build_id_of_running_kernel(&id))
		return error_set(err, "the running kernel shows no build-id in /sys/kernel/notes");
	out = out_to_fd(STDOUT_FILENO);
	if (kernel || (config.path && build_id_of_file(config.path, &id)))
		out_printf(&out, "%s\n", build_id_text(&id, text));
	else
		ret = list_recording(&out, &config, only_hit, err);
	return cli_finish_output(&out, ret < 0 ? NULL : err) ?: ret;
}
