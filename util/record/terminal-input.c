// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/terminal-input.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "util/record/terminal-readers.h"

#define SECOND_LOOK_US 1000

static void only_queue(struct terminal_input *terminal)
{
	terminal->modes.c_lflag |= EXTPROC;
	tcsetattr(terminal->probe, TCSANOW, &terminal->modes);
}

int terminal_input_open(struct terminal_input *terminal, const struct stdio_original *original,
			struct stand_in ends, struct error *err)
{
	*terminal = (struct terminal_input){ .original = original, .ends = ends };
	terminal->probe = ioctl(ends.ours, TIOCGPTPEER,
				O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (terminal->probe < 0 || tcgetattr(terminal->probe, &terminal->modes) < 0)
		return error_errno(err,
				   "--exact cannot imitate the terminal; redirect standard input");
	only_queue(terminal);
	return 0;
}

static bool in_foreground(int fd)
{
	pid_t owner = tcgetpgrp(fd);

	return owner <= 0 || owner == getpgrp();
}

static bool same_modes(const struct termios *a, const struct termios *b)
{
	return a->c_iflag == b->c_iflag && a->c_oflag == b->c_oflag && a->c_cflag == b->c_cflag &&
	       a->c_lflag == b->c_lflag && !memcmp(a->c_cc, b->c_cc, sizeof(a->c_cc));
}

void terminal_input_follow(struct terminal_input *terminal, bool mirror)
{
	int real = terminal->original->fd;
	struct winsize window;
	struct termios modes;

	if (mirror && !ioctl(real, TIOCGWINSZ, &window))
		ioctl(terminal->probe, TIOCSWINSZ, &window);
	if (tcgetattr(terminal->probe, &modes) < 0 || same_modes(&modes, &terminal->modes) ||
	    (mirror && !in_foreground(real)))
		return;
	terminal->modes = modes;
	if (!(modes.c_lflag & EXTPROC))
		only_queue(terminal);
	modes.c_lflag = (modes.c_lflag & ~EXTPROC) | (terminal->original->modes.c_lflag & EXTPROC);
	if (mirror)
		tcsetattr(real, TCSANOW, &modes);
}

static bool is_readable(int fd)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };

	return poll(&input, 1, 0) > 0;
}

/* One that looks for keys without ever sleeping shows it only by its modes. */
static bool seems_wanted(const struct terminal_input *terminal)
{
	bool never_waits = !(terminal->modes.c_lflag & ICANON) ||
			   (fcntl(terminal->ends.theirs, F_GETFL) & ~terminal->original->flags &
			    O_NONBLOCK);

	return !is_readable(terminal->probe) &&
	       (never_waits || terminal_is_being_read(terminal->probe) ||
		terminal_is_being_polled(terminal->probe));
}

/* Twice, as a reader that has just had its line looks as if it waited still. */
bool terminal_input_is_wanted(const struct terminal_input *terminal)
{
	return seems_wanted(terminal) && !usleep(SECOND_LOOK_US) && seems_wanted(terminal);
}

size_t terminal_input_take(const struct terminal_input *terminal, u8 *buf, size_t size)
{
	int real = terminal->original->fd;
	struct termios modes;
	ssize_t got = 0;

	if (!is_readable(real) || !in_foreground(real) || !terminal_input_is_wanted(terminal))
		return 0;
	if (!tcgetattr(real, &modes) && !(modes.c_lflag & ICANON)) {
		while ((size_t)got < size && is_readable(real) && read(real, buf + got, 1) == 1) {
			got++;
			if (buf[got - 1] == '\n' || buf[got - 1] == '\r')
				break;
		}
		return got;
	}
	got = is_readable(real) ? read(real, buf, size) : -1;
	/* Alone in the queue, this reads as the end of the input. */
	if (!got)
		buf[got++] = terminal->modes.c_cc[VEOF];
	return MAX(got, 0);
}

void terminal_input_close(struct terminal_input *terminal)
{
	close_and_forget(&terminal->probe);
}
