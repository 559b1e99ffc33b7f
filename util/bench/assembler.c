// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/assembler.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/bench/alias.h"

#define MAX_OUTPUT_SIZE (16 << 20)
#define MAX_CPU_SECONDS 10
#define EXIT_NO_ASSEMBLER 127
#define TEXT_PATH "/proc/self/fd/0"
#define OBJECT_PATH "/proc/self/fd/1"

/* The assembler's descriptors, in order. All are files in memory. */
enum { FD_TEXT, FD_OBJECT, FD_MESSAGES, NR_FDS };

static char *const commands[][10] = {
	[SYNTAX_ATT] = { "as", "--64", "-o", OBJECT_PATH, TEXT_PATH },
	[SYNTAX_INTEL] = { "as", "--64", "-o", OBJECT_PATH, "-mmnemonic=intel", TEXT_PATH },
	/* A mistyped instruction without operands would pass for a label. */
	[SYNTAX_NASM] = { "nasm", "-felf64", "-o", OBJECT_PATH, "-Werror=label-orphan", TEXT_PATH },
};

static _Noreturn void exec_assembler(const int fds[NR_FDS], char *const *argv)
{
	int copies[NR_FDS];

	for (int i = 0; i < NR_FDS; i++)
		copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, NR_FDS);
	for (int i = 0; i < NR_FDS; i++)
		dup2(copies[i], i);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MAX_OUTPUT_SIZE, MAX_OUTPUT_SIZE });
	setrlimit(RLIMIT_CPU, &(struct rlimit){ MAX_CPU_SECONDS, MAX_CPU_SECONDS });
	setrlimit(RLIMIT_AS, &(struct rlimit){ 1 << 30, 1 << 30 });
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	execvpe(argv[0], argv, (char *[]){ "LC_ALL=C", NULL });
	_exit(EXIT_NO_ASSEMBLER);
}

/* One a line, so that the assembler's line numbers count statements. */
static int write_statements(const struct assembly *assembly, int fd)
{
	struct out out = out_to_fd(fd);
	int ret;

	vec_for_each(statement, &assembly->statements)
		out_printf(&out, "%s%s\n", statement->text, statement->is_label ? ":" : "");
	ret = out_flush(&out);
	out_free(&out);
	return ret;
}

/* Gives its exit status. */
static int run_and_wait(const struct assembly *assembly, const int fds[NR_FDS], struct error *err)
{
	int status;
	pid_t pid;

	if (write_statements(assembly, fds[FD_TEXT]) < 0 || (pid = fork()) < 0)
		return error_errno(err, "cannot start the assembler");
	if (!pid)
		exec_assembler(fds, commands[assembly->syntax]);
	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return error_errno(err, "cannot wait for the assembler");
	if (WIFSIGNALED(status))
		return error_set(err,
				 "the assembler was stopped (%s); does the text expand so far?",
				 strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status) != EXIT_NO_ASSEMBLER)
		return WEXITSTATUS(status);
	if (assembly->syntax == SYNTAX_NASM)
		return error_set(
			err,
			"this is NASM's syntax, and 'nasm' cannot be run; install it, or write for as, with 'qword ptr [rdi]'");
	return error_set(err, "cannot run 'as'; install binutils, or give bytes with --hex");
}

/* From "3: Error: why" to "file:3: why, in: the line". */
static void reword_message(struct out *out, const struct assembly *assembly,
			   const struct snippet_source *source, const char *message)
{
	const char *line = source->text;
	char *rest;
	size_t number = strtoul(message, &rest, 10);

	rest += strspn(rest, ": ");
	if (word_is_in(rest, "error warning") && rest[word_length(rest)] == ':')
		rest += strcspn(rest, " ") + strspn(rest + strcspn(rest, " "), " ");
	if (!number || number > assembly->statements.nr) {
		alias_restore_names(out, rest);
		return;
	}
	number = assembly->statements.v[number - 1].line;
	for (size_t i = 1; i < number && strchr(line, '\n'); i++)
		line = strchr(line, '\n') + 1;
	line = skip_blanks(line);
	out_printf(out, "%s%s%zu: ", source->file ?: "line", source->file ? ":" : " ", number);
	alias_restore_names(out, rest);
	out_str(out, ", in: ");
	for (size_t i = 0; line[i] && line[i] != '\n' && i < 120; i++)
		out_char(out, line[i] == '\t' ? ' ' : line[i]);
}

static void take_messages(int fd, const struct assembly *assembly,
			  const struct snippet_source *source, struct notes *notes,
			  struct error *err)
{
	char *text, *rest;

	lseek(fd, 0, SEEK_SET);
	rest = text = file_read_fd(fd, MAX_OUTPUT_SIZE, NULL, NULL);
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct out message = { 0 };

		if (!*line || ends_with(line, "Assembler messages:"))
			continue;
		if (starts_with(line, TEXT_PATH ":"))
			reword_message(&message, assembly, source, line + strlen(TEXT_PATH ":"));
		else
			out_str(&message, line);
		if (err && !strcasestr(line, " warning: ")) {
			error_format(err, "%s", out_string(&message));
			err = NULL;
		} else {
			notes_add(notes, "%s", out_string(&message));
		}
		out_free(&message);
	}
	free(text);
}

int assembler_run(const struct assembly *assembly, const struct snippet_source *source,
		  struct file_map *object, struct notes *notes, struct error *err)
{
	int fds[NR_FDS], status = 0;

	for (int i = 0; i < NR_FDS; i++)
		if ((fds[i] = memfd_create("snippet", MFD_CLOEXEC)) < 0)
			status = error_errno(err, "cannot make a file for the assembler");
	if (!status)
		status = run_and_wait(assembly, fds, err);
	if (status > 0)
		error_format(err, "the assembler failed with status %d", status);
	if (status >= 0)
		take_messages(fds[FD_MESSAGES], assembly, source, notes, status ? err : NULL);
	if (!status)
		status = file_map_fd(object, fds[FD_OBJECT], err);
	for (int i = 0; i < NR_FDS; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	return status ? -1 : 0;
}
