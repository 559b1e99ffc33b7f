// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/stand-in.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static int socket_option(int fd, int name)
{
	int value = 0;

	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static enum stdio_kind kind_of(struct stdio_original *original)
{
	int fd = original->fd;

	/* What we inherited has no such flag, so this is one of ours in a gap that the user left.
	 */
	if (fstat(fd, &original->stat) < 0 || (fcntl(fd, F_GETFD) & FD_CLOEXEC))
		return STDIO_CLOSED;
	if (S_ISREG(original->stat.st_mode) || S_ISBLK(original->stat.st_mode))
		return STDIO_FILE;
	if (S_ISFIFO(original->stat.st_mode))
		return STDIO_PIPE;
	if (S_ISSOCK(original->stat.st_mode) && !socket_option(fd, SO_ACCEPTCONN))
		return STDIO_SOCKET;
	return tcgetattr(fd, &original->modes) ? STDIO_OTHER : STDIO_TERMINAL;
}

void stdio_describe(struct stdio_original *original, int fd)
{
	*original = (struct stdio_original){ .fd = fd,
					     .flags = fcntl(fd, F_GETFL),
					     .offset = lseek(fd, 0, SEEK_CUR),
					     .socket_type = socket_option(fd, SO_TYPE) };
	original->kind = kind_of(original);
	if (original->kind == STDIO_TERMINAL)
		ioctl(fd, TIOCGWINSZ, &original->window);
}

int stdio_reopen(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open(path, (flags & ~O_NOFOLLOW) | O_CLOEXEC | O_NOCTTY);
}

void close_and_forget(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static int open_pipe(struct stand_in *stand_in, const struct stdio_original *original,
		     bool they_write)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*stand_in = (struct stand_in){ ends[they_write], ends[!they_write] };
	fcntl(ends[0], F_SETPIPE_SZ, fcntl(original->fd, F_GETPIPE_SZ));
	return 0;
}

static int open_socket(struct stand_in *stand_in, const struct stdio_original *original)
{
	int ends[2];

	if (socketpair(AF_UNIX, original->socket_type | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*stand_in = (struct stand_in){ ends[0], ends[1] };
	return 0;
}

static int open_terminal(struct stand_in *stand_in, const struct stdio_original *original)
{
	const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;

	stand_in->ours = posix_openpt(flags);
	if (stand_in->ours < 0 || unlockpt(stand_in->ours) < 0)
		return -1;
	stand_in->theirs = ioctl(stand_in->ours, TIOCGPTPEER, flags);
	if (stand_in->theirs < 0)
		return -1;
	/* A serial line has modes that a pseudoterminal declines. */
	tcsetattr(stand_in->theirs, TCSANOW, &original->modes);
	return ioctl(stand_in->theirs, TIOCSWINSZ, &original->window);
}

int stand_in_open(struct stand_in *stand_in, const struct stdio_original *original, bool they_write,
		  struct error *err)
{
	int ret;

	*stand_in = NO_STAND_IN;
	if (original->kind == STDIO_PIPE)
		ret = open_pipe(stand_in, original, they_write);
	else if (original->kind == STDIO_SOCKET)
		ret = open_socket(stand_in, original);
	else
		ret = open_terminal(stand_in, original);
	if (ret < 0) {
		error_format_errno(
			err,
			"--exact cannot imitate descriptor %d; redirect it to a file or to /dev/null",
			original->fd);
		stand_in_close(stand_in);
		return -1;
	}
	fcntl(stand_in->theirs, F_SETFL, original->flags & (O_NONBLOCK | O_APPEND));
	fcntl(stand_in->ours, F_SETFL, O_NONBLOCK);
	return 0;
}

void stand_in_close(struct stand_in *stand_in)
{
	close_and_forget(&stand_in->theirs);
	close_and_forget(&stand_in->ours);
}
