// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/base/file.h"

int replay_open(struct replay *replay, struct error *err)
{
	*replay = (struct replay){ .start = lseek(STDIN_FILENO, 0, SEEK_CUR),
				   .spool = -1,
				   .cancel = -1 };
	if (replay->start >= 0 || errno == EBADF)
		return 0;
	replay->spool = file_open_temporary(err);
	replay->keeps = true;
	return replay->spool < 0 ? -1 : 0;
}

/* False once the run is over. */
static bool await(const struct replay *replay, int fd, short events)
{
	struct pollfd fds[] = { { .fd = fd, .events = events },
				{ .fd = replay->cancel, .events = POLLIN } };

	return TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1)) > 0 && !fds[1].revents;
}

static bool pass_on(const struct replay *replay, const char *data, ssize_t size)
{
	while (size && await(replay, replay->to, POLLOUT)) {
		ssize_t wrote = write(replay->to, data, size);

		if (wrote < 0 && errno != EAGAIN)
			return false;
		data += MAX(wrote, 0);
		size -= MAX(wrote, 0);
	}
	return !size;
}

static void *pump(void *context)
{
	struct replay *replay = context;
	char buf[65536];
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (await(replay, replay->from, POLLIN)) {
		ssize_t got = read(replay->from, buf, sizeof(buf));

		if (got <= 0)
			break;
		if (replay->keeps && file_write_all(replay->spool, buf, got) < 0)
			replay->failed = true;
		if (!pass_on(replay, buf, got))
			break;
	}
	close(replay->to);
	return NULL;
}

int replay_begin(struct replay *replay, int *input, struct error *err)
{
	int ends[2];

	*input = -1;
	if (replay->spool < 0) {
		lseek(STDIN_FILENO, replay->start, SEEK_SET);
		return 0;
	}
	replay->cancel = eventfd(0, EFD_CLOEXEC);
	if (replay->cancel < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe to replay standard input");
	lseek(replay->spool, 0, SEEK_SET);
	replay->from = replay->keeps ? STDIN_FILENO : replay->spool;
	replay->to = ends[1];
	fcntl(replay->to, F_SETFL, O_NONBLOCK);
	errno = pthread_create(&replay->pump, NULL, pump, replay);
	if (errno) {
		error_format_errno(err, "cannot start a thread to replay standard input");
		close(ends[0]);
		close(ends[1]);
		return -1;
	}
	replay->pumping = true;
	*input = ends[0];
	return 0;
}

int replay_end(struct replay *replay, struct error *err)
{
	if (replay->pumping) {
		eventfd_write(replay->cancel, 1);
		pthread_join(replay->pump, NULL);
	}
	if (replay->cancel >= 0)
		close(replay->cancel);
	replay->cancel = -1;
	replay->pumping = false;
	replay->keeps = false;
	if (replay->failed)
		return error_set(
			err,
			"cannot keep standard input for the second run; free some space in TMPDIR, or redirect it from a file");
	return 0;
}

void replay_close(struct replay *replay)
{
	replay_end(replay, NULL);
	if (replay->spool >= 0)
		close(replay->spool);
}
