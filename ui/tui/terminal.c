// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "ui/cli.h"
#include "util/base/clock.h"
#include "util/base/file.h"

/* How long the rest of an escape sequence may take, before Esc counts as a key. */
#define ESCAPE_DELAY_NS (50 * NSEC_PER_MSEC)

static const int noted_signals[] = { SIGWINCH, SIGTSTP, SIGCONT };
static const int fatal_signals[] = { SIGHUP, SIGINT,  SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGFPE,
				     SIGILL, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ };

/* All that the signal handlers use. */
static struct {
	volatile sig_atomic_t taken, noted[NSIG];
	int fd;
	struct termios modes;
	char farewell[256];
	struct sigaction previous[NSIG];
} handlers;

static void restore_at_death(void)
{
	if (!handlers.taken)
		return;
	handlers.taken = false;
	file_write_all(STDOUT_FILENO, handlers.farewell, strlen(handlers.farewell));
	tcsetattr(handlers.fd, TCSANOW, &handlers.modes);
}

static void on_fatal_signal(int number)
{
	restore_at_death();
	sigaction(number, &handlers.previous[number], NULL);
	raise(number);
}

static void on_noted_signal(int number)
{
	handlers.noted[number] = true;
}

static void catch_signal(int number, void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };

	sigaction(number, NULL, &handlers.previous[number]);
	if (handlers.previous[number].sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

void terminal_resume(struct terminal *terminal)
{
	struct termios raw = handlers.modes;

	raw.c_iflag &= ~(tcflag_t)(ICRNL | INLCR | ISTRIP | IXON);
	raw.c_oflag &= ~(tcflag_t)OPOST;
	raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | IEXTEN);
	raw.c_lflag |= NOFLSH; /* a signal's key must not cut an escape sequence in two */
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	tcsetattr(terminal->fd, TCSADRAIN, &raw);
	handlers.taken = true;
}

static void give_back(struct terminal *terminal)
{
	tcsetattr(terminal->fd, TCSADRAIN, &handlers.modes);
	handlers.taken = false;
}

int terminal_open(struct terminal *terminal, const char *farewell, struct error *err)
{
	/* Not standard input, which may be the recording. */
	*terminal = (struct terminal){ .fd = open("/dev/tty", O_RDONLY | O_CLOEXEC) };
	if (terminal->fd < 0)
		terminal->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (terminal->fd < 0 || tcgetattr(terminal->fd, &handlers.modes) < 0) {
		error_format_errno(err, "cannot read keys from the terminal (--stdio needs none)");
		if (terminal->fd >= 0)
			close(terminal->fd);
		return -1;
	}
	handlers.fd = terminal->fd;
	snprintf(handlers.farewell, sizeof(handlers.farewell), "%s", farewell);
	for (size_t i = 0; i < ARRAY_SIZE(noted_signals); i++)
		catch_signal(noted_signals[i], on_noted_signal);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		catch_signal(fatal_signals[i], on_fatal_signal);
	cli_before_fatal_exit(restore_at_death);
	terminal_resume(terminal);
	return 0;
}

void terminal_close(struct terminal *terminal)
{
	give_back(terminal);
	for (size_t i = 0; i < ARRAY_SIZE(noted_signals); i++)
		sigaction(noted_signals[i], &handlers.previous[noted_signals[i]], NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &handlers.previous[fatal_signals[i]], NULL);
	close(terminal->fd);
}

void terminal_suspend(struct terminal *terminal)
{
	give_back(terminal);
	sigaction(SIGTSTP, &handlers.previous[SIGTSTP], NULL);
	raise(SIGTSTP);
	catch_signal(SIGTSTP, on_noted_signal);
	terminal_resume(terminal);
	handlers.noted[SIGCONT] = false;
}

int terminal_take_signal(void)
{
	static const int keys[] = { KEY_REDRAW, KEY_SUSPEND, KEY_RESUMED };

	for (size_t i = 0; i < ARRAY_SIZE(noted_signals); i++) {
		if (handlers.noted[noted_signals[i]]) {
			handlers.noted[noted_signals[i]] = false;
			return keys[i];
		}
	}
	return KEY_NONE;
}

bool terminal_has_keys(const struct terminal *terminal)
{
	return terminal->at < terminal->len;
}

/* Waits for a byte, for @timeout or a signal that @mask lets in. */
static bool fill(struct terminal *terminal, const struct timespec *timeout, const sigset_t *mask)
{
	struct pollfd ready = { .fd = terminal->fd, .events = POLLIN };
	ssize_t got;

	if (terminal_has_keys(terminal))
		return true;
	if (ppoll(&ready, 1, timeout, mask) <= 0)
		return false;
	got = read(terminal->fd, terminal->input, sizeof(terminal->input));
	terminal->gone = got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN);
	terminal->at = 0;
	terminal->len = MAX(got, 0);
	return got > 0;
}

/* What follows "Esc [" or "Esc O" on the terminals in use, which terminfo often misdescribes. */
static const struct {
	const char *tail;
	int key;
} sequences[] = {
	{ "A", KEY_UP },       { "B", KEY_DOWN },  { "C", KEY_RIGHT },	  { "D", KEY_LEFT },
	{ "H", KEY_HOME },     { "1~", KEY_HOME }, { "7~", KEY_HOME },	  { "F", KEY_END },
	{ "4~", KEY_END },     { "8~", KEY_END },  { "5~", KEY_PAGE_UP }, { "6~", KEY_PAGE_DOWN },
	{ "Z", KEY_BACK_TAB }, { "P", KEY_F1 },	   { "11~", KEY_F1 },	  { "[A", KEY_F1 },
	{ "M", KEY_ENTER },
};

static int read_sequence(struct terminal *terminal)
{
	static const struct timespec delay = { .tv_nsec = ESCAPE_DELAY_NS };
	char tail[16] = "";
	size_t len = 0;

	if (!fill(terminal, &delay, NULL) ||
	    (terminal->input[terminal->at] != '[' && terminal->input[terminal->at] != 'O'))
		return KEY_ESCAPE;
	terminal->at++;
	while (len < sizeof(tail) - 1 && fill(terminal, &delay, NULL)) {
		u8 byte = terminal->input[terminal->at++];

		tail[len++] = (char)byte;
		if (byte >= '@' && byte != '[')
			break;
	}
	for (size_t i = 0; i < ARRAY_SIZE(sequences); i++)
		if (!strcmp(sequences[i].tail, tail))
			return sequences[i].key;
	return KEY_REDRAW;
}

static int read_key(struct terminal *terminal)
{
	int byte = terminal->input[terminal->at++];

	switch (byte) {
	case KEY_ESCAPE:
		return read_sequence(terminal);
	case '\n':
		return KEY_ENTER;
	case '\b':
		return KEY_BACKSPACE;
	case KEY_NONE:
		return KEY_REDRAW;
	default:
		return byte;
	}
}

bool terminal_take_key(struct terminal *terminal, u8 byte)
{
	static const struct timespec at_once;

	if (!fill(terminal, &at_once, NULL) || terminal->input[terminal->at] != byte)
		return false;
	terminal->at++;
	return true;
}

int terminal_key(struct terminal *terminal)
{
	const struct timespec patience = timespec_of(terminal->redraw_ms * NSEC_PER_MSEC);
	sigset_t noted, unblocked;
	int key;

	/* Blocked but while we wait, so that none comes between the check and the wait. */
	sigemptyset(&noted);
	for (size_t i = 0; i < ARRAY_SIZE(noted_signals); i++)
		sigaddset(&noted, noted_signals[i]);
	pthread_sigmask(SIG_BLOCK, &noted, &unblocked);
	do {
		key = terminal->gone ? KEY_HANGUP : terminal_take_signal();
		if (!key && fill(terminal, terminal->redraw_ms ? &patience : NULL, &unblocked))
			key = read_key(terminal);
		else if (!key && terminal->redraw_ms)
			key = KEY_REDRAW;
	} while (!key);
	pthread_sigmask(SIG_SETMASK, &unblocked, NULL);
	return key;
}
