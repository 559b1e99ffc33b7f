// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: between-calls pipe|socket|epoll
 * Each round makes system calls, then does a little early work, much middle and a little late.
 */
#include <sys/epoll.h>
#include <sys/socket.h>

#include "../hazards/hazard.h"

#define ROUNDS 20000

#define WORK(name)                                    \
	static OUT_OF_LINE long name##_step(long sum) \
	{                                             \
		__asm__ volatile("" : "+r"(sum));     \
		return sum * 3 + 1;                   \
	}                                             \
	static OUT_OF_LINE void name(int steps)       \
	{                                             \
		for (long sum = 0; steps--;)          \
			sum = name##_step(sum);       \
	}

WORK(early)
WORK(middle)
WORK(late)

static void transfer(int to, int from, int epoll)
{
	struct epoll_event event;
	char byte = 0;

	CHECK(write(to, &byte, 1) == 1);
	CHECK(epoll < 0 || epoll_wait(epoll, &event, 1, -1) == 1);
	CHECK(read(from, &byte, 1) == 1);
}

int main(int argc, char **argv)
{
	int file = open(argv[0], O_RDONLY), ends[2], epoll = -1;
	char byte;

	CHECK(argc == 2);
	CHECK(!(strcmp(argv[1], "pipe") ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)));
	if (!strcmp(argv[1], "epoll")) {
		epoll = epoll_create1(0);
		CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0],
				 &(struct epoll_event){ .events = EPOLLIN }));
	}
	for (int round = 0; round < ROUNDS; round++) {
		CHECK(pread(file, &byte, 1, 1) == 1 && byte == 'E');
		transfer(ends[1], ends[0], epoll);
		early(500);
		middle(20000);
		late(500);
	}
	return passed();
}
