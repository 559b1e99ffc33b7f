// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/live/command.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ui/cli.h"
#include "util/base/file.h"

#define PATIENCE_MS 2000
#define POLL_MS 10

int live_command_start(struct live_command *command, char **argv, const sigset_t *mask,
		       bool off_terminal, struct error *err)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int errnum;

	command->output = off_terminal ? file_open_temporary(err) : 0;
	if (command->output < 0)
		return -1;
	command->keeps_output = off_terminal;
	posix_spawn_file_actions_init(&actions);
	if (off_terminal && isatty(STDIN_FILENO))
		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	for (int fd = STDOUT_FILENO; off_terminal && fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			posix_spawn_file_actions_adddup2(&actions, command->output, fd);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	errnum = posix_spawnp(&command->pid, argv[0], &actions, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	errno = errnum;
	return errnum ? error_errno(err, "cannot run '%s'", argv[0]) : 0;
}

static bool runs(pid_t pid)
{
	return !waitpid(pid, NULL, WNOHANG);
}

static void print_output(int fd)
{
	char chunk[65536];
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, chunk, sizeof(chunk), at)) > 0; at += got)
		if (file_write_all(STDOUT_FILENO, chunk, got) < 0)
			return;
}

void live_command_end(struct live_command *command)
{
	if (command->pid <= 0)
		return;
	if (runs(command->pid))
		kill(command->pid, SIGTERM);
	for (int waited = 0; waited < PATIENCE_MS && runs(command->pid); waited += POLL_MS)
		usleep(POLL_MS * 1000);
	if (command->keeps_output)
		print_output(command->output);
	if (runs(command->pid))
		cli_message("the command, process %d, goes on after SIGTERM", command->pid);
}
