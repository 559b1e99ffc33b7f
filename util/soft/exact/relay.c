// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/relay.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/hash.h"

#define FNV_PRIME 0x100000001b3ULL
#define SIGNAL_CHECK_MS 100

struct relay {
	int from, to, handle;
	u64 limit;
	struct relay_report report;
};

void output_digest_add(struct output_digest *digest, const u8 *data, size_t size)
{
	u64 line = digest->last_line;

	for (size_t i = 0; i < size; i++) {
		line = (line + data[i] + 1) * FNV_PRIME;
		if (data[i] == '\n') {
			digest->whole_lines += hash_mix(line >> 32, line);
			line = 0;
		}
	}
	digest->last_line = line;
	digest->bytes += size;
}

bool output_digest_equal(const struct output_digest *a, const struct output_digest *b)
{
	return a->bytes == b->bytes && a->whole_lines == b->whole_lines &&
	       a->last_line == b->last_line;
}

/* In atomic writes of whole lines, so that other writers to the pipe do not cut into one. */
static bool pass_on(int to, const u8 *data, size_t size)
{
	while (size) {
		const u8 *newline = size > PIPE_BUF ? memrchr(data, '\n', PIPE_BUF) : NULL;
		ssize_t wrote = write(to, data,
				      newline ? (size_t)(newline + 1 - data) :
						MIN(size, (size_t)PIPE_BUF));

		if (wrote < 0 && errno != EAGAIN)
			return false;
		if (wrote < 0)
			poll(&(struct pollfd){ .fd = to, .events = POLLOUT }, 1, -1);
		data += MAX(wrote, 0);
		size -= MAX(wrote, 0);
	}
	return true;
}

static bool is_over(const struct relay *relay)
{
	return relay->report.complete || relay->report.reader_left ||
	       relay->report.digest.bytes >= relay->limit;
}

static ssize_t move_some(struct relay *relay)
{
	static u8 buf[1 << 20]; /* all that a pipe holds, so that no write is split */
	ssize_t got = read(relay->from, buf, sizeof(buf));

	if (got <= 0) {
		relay->report.complete = !got || errno != EAGAIN;
		return 0;
	}
	if (relay->to >= 0 && !pass_on(relay->to, buf, got))
		relay->report.reader_left = true;
	output_digest_add(&relay->report.digest, buf, got);
	return got;
}

static void report(struct relay *relay)
{
	send(relay->handle, &relay->report, sizeof(relay->report), MSG_NOSIGNAL);
	close(relay->handle);
	relay->handle = -1;
}

/* One more read than the pending bytes need, to see the end. A busy writer cannot keep us here. */
static void catch_up(struct relay *relay)
{
	int pending = 0;

	ioctl(relay->from, FIONREAD, &pending);
	for (ssize_t got = 1; pending >= 0 && got && !is_over(relay); pending -= (int)got)
		got = move_some(relay);
}

static void close_others(const struct relay *relay)
{
	int highest = MAX(MAX(relay->from, relay->to), relay->handle);

	for (int fd = 0; fd < highest; fd++) {
		if (fd != relay->from && fd != relay->to && fd != relay->handle)
			close(fd);
	}
	closefrom(highest + 1);
}

static _Noreturn void run_relay(struct relay *relay)
{
	close_others(relay);
	while (!is_over(relay)) {
		struct pollfd fds[] = { { .fd = relay->from, .events = POLLIN },
					{ .fd = relay->to },
					{ .fd = relay->handle, .events = POLLIN } };

		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[0].revents || fds[1].revents)
			move_some(relay);
		relay->report.reader_left |= !!fds[1].revents;
		if (fds[2].revents) {
			catch_up(relay);
			report(relay);
		}
	}
	close(relay->from);
	report(relay);
	_exit(0);
}

/* With every signal blocked, for a command may still write after one to its process group. */
static int fork_orphan(struct relay *relay)
{
	pid_t parent = fork();
	int status = 0;
	sigset_t all;

	if (!parent) {
		pid_t orphan;

		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
		orphan = fork();
		if (!orphan)
			run_relay(relay);
		_exit(orphan < 0 ? errno : 0);
	}
	if (parent < 0 || TEMP_FAILURE_RETRY(waitpid(parent, &status, 0)) < 0)
		return -1;
	errno = WEXITSTATUS(status);
	return status ? -1 : 0;
}

int relay_start(int from, int to, u64 limit, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket to watch the command's output");
	if (fork_orphan(&(struct relay){
		    .from = from, .to = to, .handle = ends[1], .limit = limit }) < 0) {
		error_format_errno(err, "cannot start a process to watch the command's output");
		close(ends[0]);
		ends[0] = -1;
	}
	close(ends[1]);
	return ends[0];
}

/* A reader such as a pager may take for ever, and our signals are blocked. */
static bool user_gave_up(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGQUIT) || sigismember(&pending, SIGHUP);
}

void relay_finish(int handle, struct relay_report *report)
{
	struct pollfd answer = { .fd = handle, .events = POLLIN };

	shutdown(handle, SHUT_WR);
	while (poll(&answer, 1, SIGNAL_CHECK_MS) <= 0 && !user_gave_up())
		;
	if (recv(handle, report, sizeof(*report), MSG_DONTWAIT) != sizeof(*report))
		*report = (struct relay_report){ 0 };
	close(handle);
}
