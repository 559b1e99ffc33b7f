// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits for the completions of AIO and io_uring. */
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>

#include "blocking.h"

static long try_aio(const struct trial *trial)
{
	static aio_context_t context;
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_POLL, .aio_buf = POLLIN };
	struct io_event event;

	if (!context && syscall(SYS_io_setup, 4, &context))
		return UNAVAILABLE;
	if (trial->ending == BY_PARTNER) {
		request.aio_fildes = awaited_pipe(trial);
		CHECK(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request }) == 1);
	}
	return TIMED(syscall(*(const long *)trial->call, context, 1, 1, &event,
			     trial->ending == BY_PARTNER ? NULL : WAIT_TIMESPEC, NULL));
}

/* It is never closed: that would interrupt some later call, without a recorder too. */
static struct {
	struct io_uring_params layout;
	char *queues;
	struct io_uring_sqe *request;
} ring;

#define RING_WORD(field) ((unsigned int *)(ring.queues + ring.layout.field))

static bool open_ring(void)
{
	int fd;

	if (ring.queues)
		return true;
	memset(&ring, 0, sizeof(ring));
	fd = (int)syscall(SYS_io_uring_setup, 1, &ring.layout);
	if (fd < 0 || !(ring.layout.features & IORING_FEAT_EXT_ARG))
		return false;
	CHECK(dup2(fd, LASTING_FD) == LASTING_FD);
	ring.queues = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	ring.request = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);
	CHECK(ring.queues != MAP_FAILED && ring.request != MAP_FAILED);
	return true;
}

static long enter_ring(int to_submit, int to_await)
{
	return syscall(SYS_io_uring_enter, LASTING_FD, to_submit, to_await, IORING_ENTER_GETEVENTS,
		       NULL, 0);
}

static bool has_completion(void)
{
	return __atomic_load_n(RING_WORD(cq_off.tail), __ATOMIC_ACQUIRE) != *RING_WORD(cq_off.head);
}

static long take_completion(void)
{
	const struct io_uring_cqe *completions = (void *)RING_WORD(cq_off.cqes);

	while (!has_completion())
		enter_ring(0, 1);
	return completions[(*RING_WORD(cq_off.head))++ & *RING_WORD(cq_off.ring_mask)].res;
}

/* A read if there is a partner, or else a timeout. With @object, a second call does the waiting. */
static long try_ring_request(const struct trial *trial)
{
	struct timespec *timeout = WAIT_TIMESPEC;
	long entered, result;
	bool completed;

	if (!open_ring())
		return UNAVAILABLE;
	if (trial->ending == BY_PARTNER)
		*ring.request = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
						       .fd = awaited_pipe(trial),
						       .addr = (uintptr_t)buffer,
						       .len = 1 };
	else
		*ring.request = (struct io_uring_sqe){ .opcode = IORING_OP_TIMEOUT,
						       .addr = (uintptr_t)timeout,
						       .len = 1 };
	++*RING_WORD(sq_off.tail);
	entered = TIMED(trial->object && enter_ring(1, 0) == 1 ? enter_ring(0, 1) :
								 enter_ring(1, 1));
	/* A call that has submitted something does not report an interruption. */
	completed = has_completion();
	result = take_completion();
	return entered < 0 ? entered : completed ? result : -EINTR;
}

static long try_ring_timeout(const struct trial *trial)
{
	struct io_uring_getevents_arg limit = { .ts = (uintptr_t)WAIT_TIMESPEC };

	(void)trial;
	if (!open_ring())
		return UNAVAILABLE;
	return TIMED(syscall(SYS_io_uring_enter, LASTING_FD, 0, 1,
			     IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &limit, sizeof(limit)));
}

void add_asynchronous(void)
{
	static const long calls[] = { SYS_io_getevents, SYS_io_pgetevents };

	for (int i = 0; i < 2; i++) {
		const char *name = i ? "io_pgetevents" : "io_getevents";
		const char *apart = i ? ", submitted before" : NULL;

		add_trial((struct trial){ try_aio, BY_PARTNER, 1, .call = &calls[i] }, "%s", name);
		add_trial((struct trial){ try_aio, BY_TIMEOUT, 0, .call = &calls[i] },
			  "%s, timing out", name);
		add_trial((struct trial){ try_ring_request, BY_PARTNER, 1, .object = apart },
			  "io_uring_enter for a read%s", apart ?: "");
		add_trial((struct trial){ try_ring_request, BY_TIMEOUT, -ETIME, .object = apart },
			  "io_uring_enter for a timeout%s", apart ?: "");
	}
	add_trial((struct trial){ try_ring_timeout, BY_TICKS, .expected = -ETIME },
		  "io_uring_enter, timing out");
}
