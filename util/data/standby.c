// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/standby.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/file.h"

static void close_all_but(int a, int b, int c)
{
	int last = MAX(a, MAX(b, c));

	for (int fd = 0; fd < last; fd++) {
		if (fd != a && fd != b && fd != c)
			close(fd);
	}
	closefrom(last + 1);
}

static _Noreturn void stand_by(int channel, int early, int stream)
{
	char byte = 0;

	close_all_but(channel, early, stream);
	/* Out of reach of the terminal, and of a signal to the recorder's group. */
	setsid();
	send(channel, &byte, 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(channel, &byte, 1)) != 1)
		file_copy(early, stream);
	_exit(0);
}

int standby_start(int early, int stream, struct error *err)
{
	int ends[2];
	pid_t child;
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot start a process to guard the output");
	child = fork();
	if (!child) {
		if (!fork())
			stand_by(ends[1], early, stream);
		_exit(0);
	}
	close(ends[1]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (TEMP_FAILURE_RETRY(read(ends[0], &ready, 1)) == 1)
		return ends[0];
	close(ends[0]);
	return error_set(err, "cannot start a process to guard the output; record to a file");
}

void standby_dismiss(int standby)
{
	char byte = 0;

	send(standby, &byte, 1, MSG_NOSIGNAL);
	close(standby);
}
