// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/replay-input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/base/alloc.h"
#include "util/base/clock.h"
#include "util/base/file.h"

#define LONGEST_PIECE (1 << 20)
#define LONGEST_LINE 4095 /* that a terminal queues */
/* Nothing tells when a stand-in has been read empty, so we look, less and less often. */
#define SHORTEST_PAUSE_NS 20000
#define LONGEST_PAUSE_NS (5 * NSEC_PER_MSEC)
/* A second run that waits for more input than the first had gets its end after this long. */
#define PATIENCE_NS(first_run_ns) (2 * NSEC_PER_SEC + 10 * (first_run_ns))

static bool is_terminal(const struct replay_input *input)
{
	return input->original.kind == STDIO_TERMINAL;
}

int replay_input_open(struct replay_input *input, struct error *err)
{
	struct stdio_original *original = &input->original;

	*input = (struct replay_input){
		.given = -1, .ends = NO_STAND_IN, .terminal.probe = -1, .spool = -1, .cancel = -1
	};
	stdio_describe(original, STDIN_FILENO);
	if (original->kind == STDIO_CLOSED || original->kind == STDIO_FILE ||
	    original->kind == STDIO_OTHER || (original->flags & O_ACCMODE) == O_WRONLY)
		return 0;
	input->piece = xcalloc(1, LONGEST_PIECE);
	input->spool = file_open_temporary(err);
	return input->spool < 0 ? -1 : 0;
}

static void keep_piece(struct replay_input *input, size_t size)
{
	if (size && (file_write_all(input->spool, &size, sizeof(size)) < 0 ||
		     file_write_all(input->spool, input->piece, size) < 0))
		input->failed = true;
}

static size_t unread(const struct replay_input *input)
{
	int size = 0;

	ioctl(input->ends.theirs, FIONREAD, &size);
	return size;
}

/* Does not wait, even if @fd blocks. */
static size_t read_ready(int fd, u8 *buf, size_t size)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN };
	ssize_t got = size && poll(&ready, 1, 0) > 0 ? read(fd, buf, size) : 0;

	return MAX(got, 0);
}

/* Takes from the original what the command has read of the piece, and keeps all of it. */
static void settle_piece(struct replay_input *input)
{
	size_t left = read_ready(input->ends.theirs, input->piece, input->offered);
	size_t used = input->offered - left;

	memmove(input->piece + used, input->piece, left);
	if (read_ready(STDIN_FILENO, input->piece, used) == used)
		keep_piece(input, input->offered);
	input->offered = 0;
}

static void end_input(struct replay_input *input)
{
	input->reached_end = true;
	if (input->original.kind == STDIO_SOCKET)
		shutdown(input->ends.ours, SHUT_WR);
	else
		close_and_forget(&input->ends.ours);
}

/* Copies the start of the original, which keeps it. Gives 0 at its end, or -1 with errno set. */
static ssize_t copy_ahead(struct replay_input *input)
{
	ssize_t got;

	if (input->original.kind == STDIO_PIPE)
		return tee(STDIN_FILENO, input->ends.ours, LONGEST_PIECE, SPLICE_F_NONBLOCK);
	got = recv(STDIN_FILENO, input->piece, LONGEST_PIECE, MSG_PEEK | MSG_DONTWAIT);
	return got <= 0 ? got : send(input->ends.ours, input->piece, got, MSG_NOSIGNAL);
}

/* Each of these gives whether it got anywhere. */
static bool offer_original(struct replay_input *input)
{
	ssize_t copied;

	if (input->reached_end || unread(input))
		return false;
	settle_piece(input);
	copied = copy_ahead(input);
	if (copied > 0)
		input->offered = copied;
	else if (!copied || errno != EAGAIN)
		end_input(input);
	return copied > 0;
}

static bool offer_typed(struct replay_input *input)
{
	size_t size = terminal_input_take(&input->terminal, input->piece, LONGEST_LINE);

	keep_piece(input, size);
	return size && !file_write_all(input->ends.ours, input->piece, size);
}

static bool offer_kept(struct replay_input *input)
{
	size_t size;
	ssize_t wrote;

	if (input->ends.ours < 0 ||
	    (is_terminal(input) ? !terminal_input_is_wanted(&input->terminal) : unread(input)))
		return false;
	if (!input->offered && read(input->spool, &size, sizeof(size)) == sizeof(size))
		input->offered = read_ready(input->spool, input->piece, size);
	if (!input->offered) {
		if (input->reached_end || monotonic_ns() > input->began_ns + input->patience_ns)
			end_input(input);
		return false;
	}
	wrote = write(input->ends.ours, input->piece, input->offered);
	if (wrote <= 0)
		return false;
	input->offered -= wrote;
	memmove(input->piece, input->piece + wrote, input->offered);
	input->began_ns = monotonic_ns();
	return true;
}

/* A terminal or a socket also takes what the command writes to its descriptor 0. */
static bool pass_back(struct replay_input *input)
{
	u8 buf[65536];
	size_t size = input->original.kind == STDIO_PIPE ?
			      0 :
			      read_ready(input->ends.ours, buf, sizeof(buf));

	if (!input->second)
		file_write_all(STDIN_FILENO, buf, size);
	return size;
}

static bool step(struct replay_input *input)
{
	bool passed_back = pass_back(input);

	if (is_terminal(input))
		terminal_input_follow(&input->terminal, !input->second);
	if (input->second)
		return offer_kept(input) || passed_back;
	return (is_terminal(input) ? offer_typed(input) : offer_original(input)) || passed_back;
}

static void *pump(void *context)
{
	struct replay_input *input = context;
	long pause_ns = SHORTEST_PAUSE_NS;

	for (;;) {
		bool starved = !input->second && !is_terminal(input) && !input->offered &&
			       !input->reached_end;
		struct pollfd fds[] = { { .fd = input->cancel, .events = POLLIN },
					{ .fd = starved ? STDIN_FILENO : -1, .events = POLLIN } };

		ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ .tv_nsec = pause_ns }, NULL);
		if (fds[0].revents)
			return NULL;
		pause_ns = step(input) ? SHORTEST_PAUSE_NS :
					 MIN(pause_ns * 5 / 4, (long)LONGEST_PAUSE_NS);
	}
}

static int start_pump(struct replay_input *input, struct error *err)
{
	sigset_t all, before;
	int errnum;

	input->cancel = eventfd(0, EFD_CLOEXEC);
	if (input->cancel < 0)
		return error_errno(err, "cannot replay standard input");
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	/* What is there already must be there when the command starts. */
	step(input);
	errnum = pthread_create(&input->pump, NULL, pump, input);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!errnum)
		return 0;
	close_and_forget(&input->cancel);
	errno = errnum;
	return error_errno(err, "cannot start a thread to replay standard input");
}

/* With an offset of its own if we may open it, so that the next reader's is safe from a kill. */
static void rewind_file(struct replay_input *input)
{
	const struct stdio_original *original = &input->original;

	input->first_left_at = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (original->kind == STDIO_FILE)
		input->given = stdio_reopen(STDIN_FILENO, original->flags);
	lseek(input->given >= 0 ? input->given : STDIN_FILENO, original->offset, SEEK_SET);
}

static bool rewinds(const struct replay_input *input)
{
	return input->second && input->spool < 0 && input->original.kind != STDIO_CLOSED;
}

int replay_input_begin(struct replay_input *input, bool second, struct error *err)
{
	input->second = second;
	if (rewinds(input))
		rewind_file(input);
	if (input->spool < 0)
		return 0;
	lseek(input->spool, 0, SEEK_SET);
	input->began_ns = monotonic_ns();
	if (stand_in_open(&input->ends, &input->original, false, err) < 0 ||
	    (is_terminal(input) &&
	     terminal_input_open(&input->terminal, &input->original, input->ends, err) < 0))
		return -1;
	input->given = input->ends.theirs;
	return start_pump(input, err);
}

static void stop_pump(struct replay_input *input)
{
	eventfd_write(input->cancel, 1);
	pthread_join(input->pump, NULL);
	close_and_forget(&input->cancel);
	if (input->second)
		return;
	while (pass_back(input))
		;
	if (is_terminal(input))
		terminal_input_follow(&input->terminal, true);
	else
		settle_piece(input);
	input->patience_ns = PATIENCE_NS(monotonic_ns() - input->began_ns);
}

int replay_input_end(struct replay_input *input, struct error *err)
{
	if (input->cancel >= 0)
		stop_pump(input);
	if (rewinds(input) && input->given < 0)
		lseek(STDIN_FILENO, input->first_left_at, SEEK_SET);
	else if (rewinds(input))
		close(input->given);
	input->given = -1;
	terminal_input_close(&input->terminal);
	stand_in_close(&input->ends);
	if (input->failed)
		return error_set(
			err,
			"cannot keep standard input for the second run; free some space in TMPDIR, or redirect it from a file");
	return 0;
}

void replay_input_close(struct replay_input *input)
{
	close_and_forget(&input->spool);
	free(input->piece);
}
