// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: second-run kinds LOG     appends what its descriptors 0, 1 and 2 are
 *        second-run spin MILLIONS runs one loop, and prints nothing
 *        second-run await HOW     copies one read, once poll, select or epoll tells of it
 */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static int log_kinds(const char *path)
{
	struct stat stats[3] = { 0 };
	char text[512], *end = text;

	for (int fd = 0; fd < 3; fd++) {
		struct winsize window = { 0 };
		struct termios modes = { 0 };

		if (fstat(fd, &stats[fd]) < 0) {
			end += sprintf(end, "closed; ");
			continue;
		}
		ioctl(fd, TIOCGWINSZ, &window);
		tcgetattr(fd, &modes);
		end += sprintf(end, "type %o, flags %o, at %ld, terminal %d, %dx%d, echo %d; ",
			       stats[fd].st_mode & S_IFMT,
			       fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK),
			       (long)lseek(fd, 0, SEEK_CUR), isatty(fd), window.ws_col,
			       window.ws_row, !!(modes.c_lflag & ECHO));
	}
	end += sprintf(end, "joined %d\n",
		       stats[1].st_ino == stats[2].st_ino && stats[1].st_dev == stats[2].st_dev);
	return write(open(path, O_WRONLY | O_APPEND | O_CREAT, 0600), text, end - text) < 0;
}

static int spin(long millions)
{
	unsigned long value = 1;

	for (long i = 0; i < millions * 1000000; i++) {
		value *= value + 3;
		__asm__ volatile("" : "+r"(value));
	}
	return 0;
}

static int await(const char *how)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);
	char buf[256];
	ssize_t got;
	fd_set set;

	FD_ZERO(&set);
	FD_SET(0, &set);
	epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &event);
	if (!strcmp(how, "poll"))
		poll(&(struct pollfd){ .events = POLLIN }, 1, -1);
	else if (!strcmp(how, "select"))
		select(1, &set, NULL, NULL, NULL);
	else
		epoll_wait(epoll, &event, 1, -1);
	got = read(0, buf, sizeof(buf));
	return got <= 0 || write(1, buf, got) != got;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	if (!strcmp(argv[1], "kinds"))
		return log_kinds(argv[2]);
	return strcmp(argv[1], "spin") ? await(argv[2]) : spin(strtol(argv[2], NULL, 10));
}
