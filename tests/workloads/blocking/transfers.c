// SPDX-License-Identifier: GPL-2.0-or-later
/* Every call that moves bytes, on every channel that takes it, in every way that it can block. */
#include <netinet/in.h>
#include <pty.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "blocking.h"

#define SMALL 64L
#define LARGE (256L << 10) /* several times what any channel here holds */
#define SOCKET_BUFFER 16384

enum trait {
	PIPE = 1,
	TERMINAL = 2,
	LOCAL_STREAM = 4,
	TCP = 8,
	LOCAL_PACKETS = 16,
	UDP = 32,
	STREAM_SOCKET = LOCAL_STREAM | TCP,
	LOCAL_SOCKET = LOCAL_STREAM | LOCAL_PACKETS,
	SOCKET = STREAM_SOCKET | LOCAL_PACKETS | UDP,
	STREAM = PIPE | TERMINAL | STREAM_SOCKET,
	ANY = STREAM | SOCKET,
};

/* The trial has end 0 of a channel to read and end 1 to write, and its partner has the other. */
static void open_pipe(int ends[2])
{
	CHECK(!pipe(ends));
}

static void open_terminal(int ends[2])
{
	struct termios raw = { 0 };

	cfmakeraw(&raw);
	CHECK(!openpty(&ends[1], &ends[0], NULL, &raw, NULL));
}

static void open_terminal_backwards(int ends[2])
{
	int forwards[2];

	open_terminal(forwards);
	ends[0] = forwards[1];
	ends[1] = forwards[0];
}

static int small_socket(int fd)
{
	CHECK(!setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BUFFER }, sizeof(int)));
	CHECK(!setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ 2 * SOCKET_BUFFER }, sizeof(int)));
	return fd;
}

static void open_local(int ends[2], int type)
{
	CHECK(!socketpair(AF_UNIX, type, 0, ends));
	small_socket(ends[1]);
}

static void open_local_stream(int ends[2])
{
	open_local(ends, SOCK_STREAM);
}

static void open_local_packets(int ends[2])
{
	open_local(ends, SOCK_SEQPACKET);
}

/* At a free port of the loopback interface, or at a free abstract name. */
static int bound_socket(int family, int type)
{
	struct sockaddr_in any = { .sin_family = family, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(family, type, 0);

	CHECK(!bind(fd, (void *)&any, family == AF_UNIX ? sizeof(sa_family_t) : sizeof(any)));
	CHECK(type == SOCK_DGRAM || !listen(fd, 0));
	return fd;
}

static int connect_to(int fd, int bound)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	CHECK(!getsockname(bound, (void *)&address, &size));
	return connect(fd, (void *)&address, size);
}

static void open_tcp(int ends[2])
{
	int listener = bound_socket(AF_INET, SOCK_STREAM);

	small_socket(listener);
	ends[1] = small_socket(socket(AF_INET, SOCK_STREAM, 0));
	CHECK(!connect_to(ends[1], listener));
	ends[0] = accept(listener, NULL, NULL);
}

static void open_udp(int ends[2])
{
	ends[0] = bound_socket(AF_INET, SOCK_DGRAM);
	ends[1] = socket(AF_INET, SOCK_DGRAM, 0);
	CHECK(!connect_to(ends[1], ends[0]));
}

static const struct channel {
	const char *name;
	enum trait trait;
	void (*open)(int ends[2]);
} channels[] = {
	{ "a pipe", PIPE, open_pipe },
	{ "a terminal", TERMINAL, open_terminal },
	{ "a terminal the other way", TERMINAL, open_terminal_backwards },
	{ "a UNIX stream", LOCAL_STREAM, open_local_stream },
	{ "UNIX packets", LOCAL_PACKETS, open_local_packets },
	{ "TCP", TCP, open_tcp },
	{ "UDP", UDP, open_udp },
};

#define HALVES ((struct iovec[]){ { buffer, size / 2 }, { buffer + size / 2, size - size / 2 } })
#define MESSAGE                                    \
	{                                          \
		.msg_iov = HALVES, .msg_iovlen = 2 \
	}
#define MOVER(name, call)                                                         \
	static long by_##name(int fd, long size, int flags)                       \
	{                                                                         \
		struct mmsghdr message = { MESSAGE, 0 };                          \
		long result = TIMED(call);                                        \
                                                                                  \
		(void)flags;                                                      \
		return result == 1 && message.msg_len ? message.msg_len : result; \
	}

MOVER(read, read(fd, buffer, size))
MOVER(readv, readv(fd, HALVES, 2))
MOVER(preadv2, preadv2(fd, HALVES, 2, -1, 0))
MOVER(recv, recv(fd, buffer, size, flags))
MOVER(recvmsg, recvmsg(fd, &message.msg_hdr, flags))
MOVER(recvmmsg, recvmmsg(fd, &message, 1, flags, NULL))
MOVER(write, write(fd, buffer, size))
MOVER(writev, writev(fd, HALVES, 2))
MOVER(pwritev2, pwritev2(fd, HALVES, 2, -1, 0))
MOVER(send, send(fd, buffer, size, flags))
MOVER(sendmsg, sendmsg(fd, &message.msg_hdr, flags))
MOVER(sendmmsg, sendmmsg(fd, &message, 1, flags))
MOVER(vmsplice, vmsplice(fd, HALVES, 2, 0))
MOVER(getrandom, ((void)fd, getrandom(buffer, size, 0)))

static long by_splice_from(int fd, long size, int flags)
{
	int ends[2];

	open_pipe(ends);
	return TIMED(splice(fd, NULL, ends[1], NULL, size, flags));
}

static long by_tee(int fd, long size, int flags)
{
	int ends[2];

	open_pipe(ends);
	return TIMED(tee(fd, ends[1], size, flags));
}

static long by_splice_to(int fd, long size, int flags)
{
	int ends[2];

	open_pipe(ends);
	CHECK(fcntl(ends[1], F_SETPIPE_SZ, size) >= size && write(ends[1], buffer, size) == size);
	return TIMED(splice(ends[0], NULL, fd, NULL, size, flags));
}

static long by_sendfile(int fd, long size, int flags)
{
	int file = scratch_file(size);

	(void)flags;
	return TIMED(sendfile(fd, file, NULL, size));
}

static long by_copy_file_range(int fd, long size, int flags)
{
	int file = scratch_file(size);

	return TIMED(copy_file_range(file, NULL, fd, NULL, size, flags));
}

static const struct mover {
	const char *name;
	long (*move)(int fd, long size, int flags);
	bool writes;
	enum trait takes, whole; /* channels; those on which it can wait to move all it was given */
} movers[] = {
	{ "read", by_read, false, ANY, 0 },
	{ "readv", by_readv, false, ANY, 0 },
	{ "preadv2", by_preadv2, false, ANY, 0 },
	{ "recv", by_recv, false, SOCKET, STREAM_SOCKET },
	{ "recvmsg", by_recvmsg, false, SOCKET, STREAM_SOCKET },
	{ "recvmmsg", by_recvmmsg, false, SOCKET, STREAM_SOCKET },
	{ "splice", by_splice_from, false, PIPE | STREAM_SOCKET, 0 },
	{ "tee", by_tee, false, PIPE, 0 },
	{ "write", by_write, true, ANY, STREAM },
	{ "writev", by_writev, true, ANY, STREAM },
	{ "pwritev2", by_pwritev2, true, ANY, STREAM },
	{ "send", by_send, true, SOCKET, STREAM_SOCKET },
	{ "sendmsg", by_sendmsg, true, SOCKET, STREAM_SOCKET },
	{ "sendmmsg", by_sendmmsg, true, SOCKET, STREAM_SOCKET },
	{ "sendfile", by_sendfile, true, PIPE | STREAM_SOCKET, STREAM_SOCKET },
	{ "splice", by_splice_to, true, PIPE | STREAM_SOCKET, STREAM_SOCKET },
	{ "vmsplice", by_vmsplice, true, PIPE, 0 },
};

static void fill(int fd)
{
	CHECK(!fcntl(fd, F_SETFL, O_NONBLOCK));
	while (write(fd, buffer, PAGE) > 0)
		continue;
	CHECK(errno == EAGAIN && !fcntl(fd, F_SETFL, 0));
}

static void drain(int fd)
{
	while (read(fd, buffer, LARGE) > 0)
		continue;
}

static void set_timeout(int fd, int option)
{
	CHECK(!setsockopt(fd, SOL_SOCKET, option, WAIT_TIMEVAL, sizeof(struct timeval)));
}

/* Nothing can be moved until a partner acts or the socket's timeout ends. */
static long try_stalled(const struct trial *trial)
{
	const struct channel *channel = trial->object;
	const struct mover *mover = trial->call;
	int ends[2];

	channel->open(ends);
	if (mover->writes)
		fill(ends[1]);
	if (trial->ending == BY_TICKS)
		set_timeout(ends[mover->writes], mover->writes ? SO_SNDTIMEO : SO_RCVTIMEO);
	else if (mover->writes)
		PARTNER(drain(ends[0]));
	else
		PARTNER(CHECK(write(ends[1], buffer, SMALL) == SMALL));
	return mover->move(ends[mover->writes], SMALL, 0);
}

/* A part is moved at once, so an interruption would show as a short count. */
static long try_whole(const struct trial *trial)
{
	const struct channel *channel = trial->object;
	const struct mover *mover = trial->call;
	int ends[2];

	channel->open(ends);
	if (mover->writes) {
		PARTNER(drain(ends[0]));
		return mover->move(ends[1], LARGE, 0);
	}
	CHECK(write(ends[1], buffer, SMALL) == SMALL);
	if (trial->ending == BY_TICKS)
		set_timeout(ends[0], SO_RCVTIMEO);
	else
		PARTNER(CHECK(write(ends[1], buffer, LARGE - SMALL) == LARGE - SMALL));
	return mover->move(ends[0], LARGE, MSG_WAITALL);
}

static void add_on_channel(const struct mover *mover, const struct channel *channel)
{
	/* The others make room by themselves, some time after they were full. */
	enum trait stalls = mover->takes & (mover->writes ? PIPE | LOCAL_SOCKET : ANY);
	const struct {
		const char *name;
		enum trait channels;
		struct trial trial;
	} ways[] = {
		{ "stalled", stalls, { try_stalled, BY_PARTNER, .expected = SMALL } },
		{ "timing out", stalls & SOCKET, { try_stalled, BY_TICKS, .expected = -EAGAIN } },
		{ "in parts", mover->whole, { try_whole, BY_PARTNER, .expected = LARGE } },
		{ "timing out after a part",
		  mover->writes ? 0 : mover->whole,
		  { try_whole, BY_TICKS, .expected = SMALL } },
	};

	for (size_t i = 0; i < COUNT(ways); i++) {
		struct trial trial = ways[i].trial;

		trial.call = mover;
		trial.object = channel;
		if (ways[i].channels & channel->trait)
			add_trial(trial, "%s %s %s, %s", mover->name, mover->writes ? "to" : "from",
				  channel->name, ways[i].name);
	}
}

/* A signal cuts these short between two pages. No path means a regular file. */
static const struct bulk {
	const char *name, *path;
	long (*move)(int fd, long size, int flags);
	long size;
} bulks[] = {
	{ "read", "/dev/zero", by_read, BUFFER_SIZE },
	{ "readv", "/dev/zero", by_readv, BUFFER_SIZE },
	{ "read", "/dev/urandom", by_read, LARGE * 2 },
	{ "write", "/dev/null", by_write, BUFFER_SIZE },
	{ "sendfile", "/dev/null", by_sendfile, BUFFER_SIZE },
	{ "getrandom", "/dev/null", by_getrandom, LARGE * 2 },
	{ "read", NULL, by_read, BUFFER_SIZE },
	{ "write", NULL, by_write, BUFFER_SIZE },
	{ "sendfile", NULL, by_sendfile, BUFFER_SIZE },
	{ "splice", NULL, by_splice_to, LARGE },
	{ "copy_file_range", NULL, by_copy_file_range, BUFFER_SIZE },
};

static long try_bulk(const struct trial *trial)
{
	const struct bulk *bulk = trial->call;

	return bulk->move(bulk->path ? open(bulk->path, O_RDWR) : scratch_file(bulk->size),
			  bulk->size, 0);
}

static long try_accept(const struct trial *trial)
{
	int family = *(const int *)trial->object, listener = bound_socket(family, SOCK_STREAM);
	long result;

	if (trial->ending == BY_TICKS)
		set_timeout(listener, SO_RCVTIMEO);
	else
		PARTNER(CHECK(!connect_to(socket(family, SOCK_STREAM, 0), listener)));
	result = TIMED(accept(listener, NULL, NULL));
	return result < 0 ? result : 0;
}

static long try_connect(const struct trial *trial)
{
	int listener = bound_socket(AF_UNIX, SOCK_STREAM), fd = socket(AF_UNIX, SOCK_STREAM, 0);

	/* One that waits fills the backlog. */
	CHECK(!connect_to(socket(AF_UNIX, SOCK_STREAM, 0), listener));
	if (trial->ending == BY_TICKS)
		set_timeout(fd, SO_SNDTIMEO);
	else
		PARTNER(CHECK(accept(listener, NULL, NULL) >= 0));
	return TIMED(connect_to(fd, listener));
}

static long try_terminal_minimum(const struct trial *trial)
{
	struct termios modes;
	int ends[2];

	open_terminal(ends);
	CHECK(!tcgetattr(ends[0], &modes));
	modes.c_cc[VMIN] = trial->expected;
	CHECK(!tcsetattr(ends[0], TCSANOW, &modes) && write(ends[1], buffer, 1) == 1);
	PARTNER(CHECK(write(ends[1], buffer, trial->expected - 1) > 0));
	return by_read(ends[0], trial->expected, 0);
}

void add_transfers(void)
{
	static const int families[] = { AF_UNIX, AF_INET };

	for (size_t i = 0; i < COUNT(movers); i++)
		for (size_t j = 0; j < COUNT(channels); j++)
			add_on_channel(&movers[i], &channels[j]);
	for (const struct bulk *bulk = bulks; bulk < bulks + COUNT(bulks); bulk++)
		add_trial((struct trial){ try_bulk, AT_ONCE, bulk->size, .call = bulk },
			  "a long %s with %s", bulk->name, bulk->path ?: "a file");
	for (const int *family = families; family < families + COUNT(families); family++) {
		const char *name = *family == AF_UNIX ? "a UNIX stream" : "TCP";

		add_trial((struct trial){ try_accept, BY_PARTNER, .object = family },
			  "accept of %s", name);
		add_trial((struct trial){ try_accept, BY_TICKS, -EAGAIN, .object = family },
			  "accept of %s, timing out", name);
	}
	add_trial((struct trial){ try_connect, BY_PARTNER, .expected = 0 }, "connect");
	add_trial((struct trial){ try_connect, BY_TICKS, .expected = -EAGAIN },
		  "connect, timing out");
	add_trial((struct trial){ try_terminal_minimum, BY_PARTNER, .expected = SMALL / 2 },
		  "read from a terminal, with VMIN");
}
