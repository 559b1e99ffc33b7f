// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>
#include <time.h>
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "util/base/file.h"
#include "util/export/archive.h"
#include "util/export/destination.h"

#define ENDING ".tar.bz2"

struct archive_command {
	struct session_config session;
	const char *output;
	bool all, unpack;
};

static void parse_options(struct archive_command *command, int argc, char **argv)
{
	struct session_config *session = &command->session;
	const struct option options[] = {
		OPT_BOOL(0, "all", &command->all, "pack the recording too"),
		OPT_BOOL(0, "unpack", &command->unpack, "take the binaries and the recording out"),
		OPT_STRING('o', "output", &command->output, "file", "the archive to write"),
		OPT_BOOL('f', "force", &session->force, "read a file that another user owns"),
		OPT_STRING(0, "symfs", &session->search.symfs, "directory",
			   "look for binaries under here"),
		OPT_APPEND(0, "binary", &session->search.supplied, "file",
			   "a binary that has moved; may be repeated"),
		OPT_END(),
	};

	cli_parse(&(struct command_line){ "brperf archive [<options>] [<recording>]\n"
					  "brperf archive --unpack [<archive>]",
					  options, false },
		  &argc, argv);
	if (argc > 1)
		cli_usage_error("unexpected argument '%s'; archive takes one file", argv[1]);
	if (command->unpack && (command->all || command->output))
		cli_usage_error("--all and -o are for packing, not for --unpack");
	if (argc && !strcmp(argv[0], "-"))
		cli_usage_error("archive needs a file; save the stream first");
	session->path = argc ? argv[0] : command->unpack ? NULL : "perf.data";
}

/* perf's names. */
static char *default_output(const struct archive_command *command)
{
	const char *input = command->session.path;
	char host[256] = "", date[32];
	time_t now = time(NULL);
	size_t len = strlen(input);

	while (len > 1 && input[len - 1] == '/')
		len--;
	if (!command->all)
		return xasprintf("%.*s" ENDING, (int)len, input);
	gethostname(host, sizeof(host) - 1);
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime(&now));
	return xasprintf("perf.all-%s-%s" ENDING, host, date);
}

static int pack(const struct archive_command *command, const char *output, struct error *err)
{
	const char *content = destination_holds(output);
	struct session *session;
	struct stat old;
	int nr;

	if (content)
		return error_set(err, "%s is %s; give -o another name", output, content);
	if (!lstat(output, &old) && !S_ISREG(old.st_mode))
		return error_set(err, "%s is no regular file; give -o another name", output);
	session = session_open(&command->session, err);
	if (!session)
		return -1;
	nr = archive_pack(session, command->all ? command->session.path : NULL, output, err);
	cli_print_notes(&session->notes);
	session_close(session);
	if (nr < 0)
		return -1;
	cli_message(
		"%s holds %d %s and %s; on the other machine, run 'brperf archive --unpack' on it",
		output, nr, nr == 1 ? "binary" : "binaries",
		command->all ? "the recording" : "no recording, which --all would add");
	return 0;
}

static int unpack(const char *path, struct error *err)
{
	struct notes notes = { 0 };
	int nr = archive_unpack(path, &notes, err);

	cli_print_notes(&notes);
	if (nr < 0)
		return -1;
	cli_message("the build-id cache has the %d %s of %s", nr, nr == 1 ? "binary" : "binaries",
		    path);
	return 0;
}

static int unpack_the_only_one(struct error *err)
{
	glob_t found = { 0 };
	int ret;

	glob("perf*" ENDING, 0, NULL, &found);
	if (found.gl_pathc == 1)
		ret = unpack(found.gl_pathv[0], err);
	else
		ret = error_set(err, "%zu files here are named perf*" ENDING "; name the archive",
				found.gl_pathc);
	globfree(&found);
	return ret;
}

int cmd_archive(int argc, char **argv, struct error *err)
{
	struct archive_command command = { 0 };
	int ret;

	parse_options(&command, argc, argv);
	if (command.unpack) {
		ret = command.session.path ? unpack(command.session.path, err) :
					     unpack_the_only_one(err);
	} else {
		char *output = command.output ? xstrdup(command.output) : default_output(&command);

		ret = pack(&command, output, err);
		free(output);
	}
	vec_free(&command.session.search.supplied);
	return ret;
}
