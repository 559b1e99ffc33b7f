// SPDX-License-Identifier: GPL-2.0-or-later
/* Polls, sleeps, futexes, semaphores, queues, signals, children and locks. */
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

#include "blocking.h"

#define NEVER LONG_MAX /* it cannot end in that way */
#define AWAITED SIGUSR2

/* A trial with a partner has no timeout. */
#define TIMES_OUT (trial->ending != BY_PARTNER)
#define LIMIT_MS (TIMES_OUT ? WAIT_MS : -1)
#define LIMIT (TIMES_OUT ? WAIT_TIMESPEC : NULL)
#define DEADLINE(clock) (TIMES_OUT ? deadline_on(clock) : NULL)
#define RELEASE(action)                  \
	do {                             \
		if (!TIMES_OUT)          \
			PARTNER(action); \
	} while (0)

#define POLLER(name, call)                                               \
	static long try_##name(const struct trial *trial)                \
	{                                                                \
		struct pollfd one = { awaited_pipe(trial), POLLIN, 0 };  \
		struct epoll_event event = { .events = EPOLLIN };        \
		int epoll = epoll_create1(0);                            \
		sigset_t mask;                                           \
		fd_set set;                                              \
                                                                         \
		FD_ZERO(&set);                                           \
		FD_SET(one.fd, &set);                                    \
		pthread_sigmask(SIG_BLOCK, NULL, &mask);                 \
		CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, one.fd, &event)); \
		return TIMED(call);                                      \
	}

POLLER(poll, poll(&one, 1, LIMIT_MS))
POLLER(ppoll, ppoll(&one, 1, LIMIT, &mask))
POLLER(select, syscall(SYS_select, one.fd + 1, &set, NULL, NULL, TIMES_OUT ? WAIT_TIMEVAL : NULL))
POLLER(pselect, pselect(one.fd + 1, &set, NULL, NULL, LIMIT, &mask))
POLLER(epoll_wait, epoll_wait(epoll, &event, 1, LIMIT_MS))
POLLER(epoll_pwait, epoll_pwait(epoll, &event, 1, LIMIT_MS, &mask))
POLLER(epoll_pwait2, epoll_pwait2(epoll, &event, 1, LIMIT, &mask))

#define SLEEPER(name, ...)                                \
	static long try_##name(const struct trial *trial) \
	{                                                 \
		return TIMED(syscall(__VA_ARGS__));       \
	}

SLEEPER(nanosleep, SYS_nanosleep, LIMIT, NULL)
SLEEPER(clock_nanosleep, SYS_clock_nanosleep, CLOCK_BOOTTIME, 0, LIMIT, NULL)
SLEEPER(clock_nanosleep_until, SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME,
	DEADLINE(CLOCK_MONOTONIC), NULL)

static long try_timerfd(const struct trial *trial)
{
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);

	(void)trial;
	return TIMED(
		timerfd_settime(fd, 0, &(struct itimerspec){ .it_value = *WAIT_TIMESPEC }, NULL) ?:
			read(fd, buffer, 8));
}

static long try_eventfd(const struct trial *trial)
{
	int fd = eventfd(0, 0);

	RELEASE(eventfd_write(fd, 1));
	return TIMED(read(fd, buffer, 8));
}

/* The word never changes, so the partner goes on until it has woken somebody. */
static void wake(int *word)
{
	while (!syscall(SYS_futex, word, FUTEX_WAKE, 1))
		usleep(1000);
}

#define FUTEX_WAITER(name, ...)                           \
	static long try_##name(const struct trial *trial) \
	{                                                 \
		int *word = shared_page();                \
                                                          \
		RELEASE(wake(word));                      \
		return TIMED(syscall(__VA_ARGS__));       \
	}

FUTEX_WAITER(futex_wait, SYS_futex, word, FUTEX_WAIT, 0, LIMIT)
FUTEX_WAITER(futex_wait_bitset, SYS_futex, word, FUTEX_WAIT_BITSET, 0, DEADLINE(CLOCK_MONOTONIC),
	     NULL, FUTEX_BITSET_MATCH_ANY)
FUTEX_WAITER(futex_waitv, SYS_futex_waitv,
	     &(struct futex_waitv){ .uaddr = (uintptr_t)word, .flags = FUTEX_32 }, 1, 0,
	     DEADLINE(CLOCK_MONOTONIC), CLOCK_MONOTONIC)

static long try_futex_lock_pi(const struct trial *trial)
{
	int *word = shared_page();
	pid_t owner = fork_partner();

	if (!owner) {
		await_turn();
		if (!TIMES_OUT)
			syscall(SYS_futex, word, FUTEX_UNLOCK_PI);
		for (;;)
			pause();
	}
	*word = owner;
	return TIMED(syscall(SYS_futex, word, FUTEX_LOCK_PI, 0, DEADLINE(CLOCK_REALTIME)));
}

static long try_semtimedop(const struct trial *trial)
{
	int id = semget(IPC_PRIVATE, 1, 0600);
	long result;

	if (id < 0)
		return UNAVAILABLE;
	RELEASE(semop(id, &(struct sembuf){ .sem_op = 1 }, 1));
	result = TIMED(semtimedop(id, &(struct sembuf){ .sem_op = -1 }, 1, LIMIT));
	semctl(id, 0, IPC_RMID);
	return result;
}

static long try_msgrcv(const struct trial *trial)
{
	struct msgbuf message = { .mtype = 1 };
	int id = msgget(IPC_PRIVATE, 0600);
	long result;

	if (id < 0)
		return UNAVAILABLE;
	RELEASE(msgsnd(id, &message, 1, 0));
	result = TIMED(msgrcv(id, &message, 1, 0, 0));
	msgctl(id, IPC_RMID, NULL);
	return result;
}

static const char *own_name(void)
{
	static char name[40];

	sprintf(name, "/brperf-blocking-%d", getpid());
	return name;
}

static mqd_t open_queue(void)
{
	mqd_t queue = mq_open(own_name(), O_RDWR | O_CREAT | O_EXCL, 0600,
			      &(struct mq_attr){ .mq_maxmsg = 1, .mq_msgsize = 1 });

	if (queue >= 0)
		mq_unlink(own_name());
	return queue;
}

static long try_mq_timedreceive(const struct trial *trial)
{
	mqd_t queue = open_queue();

	if (queue < 0)
		return UNAVAILABLE;
	RELEASE(mq_send(queue, "", 1, 0));
	return TIMED(
		syscall(SYS_mq_timedreceive, queue, buffer, 1, NULL, DEADLINE(CLOCK_REALTIME)));
}

static long try_mq_timedsend(const struct trial *trial)
{
	mqd_t queue = open_queue();

	if (queue < 0)
		return UNAVAILABLE;
	CHECK(!mq_send(queue, "", 1, 0));
	RELEASE(mq_receive(queue, buffer, 1, NULL));
	return TIMED(syscall(SYS_mq_timedsend, queue, "", 1, 0, DEADLINE(CLOCK_REALTIME)));
}

/* It stays blocked, and no other trial minds. */
static sigset_t await_signal(const struct trial *trial)
{
	pid_t pid = getpid(), tid = gettid();
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, AWAITED);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	RELEASE(tgkill(pid, tid, AWAITED));
	return set;
}

static long try_sigtimedwait(const struct trial *trial)
{
	sigset_t set = await_signal(trial);

	return TIMED(sigtimedwait(&set, NULL, LIMIT));
}

static long try_signalfd(const struct trial *trial)
{
	sigset_t set = await_signal(trial);
	int fd = signalfd(-1, &set, 0);

	return TIMED(read(fd, buffer, PAGE));
}

static void do_nothing(int signal)
{
	(void)signal;
}

static long try_sigsuspend(const struct trial *trial)
{
	sigset_t others;

	await_signal(trial);
	signal(AWAITED, do_nothing);
	pthread_sigmask(SIG_BLOCK, NULL, &others);
	sigdelset(&others, AWAITED);
	return TIMED(sigsuspend(&others));
}

static long try_wait4(const struct trial *trial)
{
	long result;

	RELEASE((void)0);
	result = TIMED(wait4(-1, NULL, 0, NULL));
	return result < 0 ? result : 0;
}

static long try_waitid(const struct trial *trial)
{
	siginfo_t info;

	RELEASE((void)0);
	return TIMED(waitid(P_ALL, 0, &info, WEXITED));
}

static const char *path_of(int fd)
{
	static char path[40];

	sprintf(path, "/proc/self/fd/%d", fd);
	return path;
}

static long try_flock(const struct trial *trial)
{
	int holder = scratch_file(0), fd = open(path_of(holder), O_RDWR);

	CHECK(!flock(holder, LOCK_EX));
	RELEASE(flock(holder, LOCK_UN));
	return TIMED(flock(fd, LOCK_EX));
}

static long try_fcntl_lock(const struct trial *trial)
{
	int holder = scratch_file(0), fd = open(path_of(holder), O_RDWR);

	CHECK(!fcntl(holder, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }));
	RELEASE(fcntl(holder, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK }));
	return TIMED(fcntl(fd, F_SETLKW, &(struct flock){ .l_type = F_WRLCK }));
}

static long try_inotify(const struct trial *trial)
{
	int file = scratch_file(0), fd = inotify_init();

	if (fd < 0 || inotify_add_watch(fd, path_of(file), IN_ATTRIB) < 0)
		return UNAVAILABLE;
	RELEASE(fchmod(file, 0400));
	return TIMED(read(fd, buffer, sizeof(struct inotify_event)));
}

static long try_open_fifo(const struct trial *trial)
{
	const char *name = own_name() + 1;
	long result;

	CHECK(!mkfifo(name, 0600));
	RELEASE(open(name, O_WRONLY));
	result = TIMED(open(name, O_RDONLY));
	unlink(name);
	return result < 0 ? result : 0;
}

#define ROW(name) #name, try_##name

static const struct {
	const char *name;
	long (*run)(const struct trial *trial);
	long released, timed_out; /* its results */
} waits[] = {
	{ ROW(poll), 1, 0 },
	{ ROW(ppoll), 1, 0 },
	{ ROW(select), 1, 0 },
	{ ROW(pselect), 1, 0 },
	{ ROW(epoll_wait), 1, 0 },
	{ ROW(epoll_pwait), 1, 0 },
	{ ROW(epoll_pwait2), 1, 0 },
	{ ROW(nanosleep), NEVER, 0 },
	{ ROW(clock_nanosleep), NEVER, 0 },
	{ ROW(clock_nanosleep_until), NEVER, 0 },
	{ ROW(timerfd), NEVER, 8 },
	{ ROW(eventfd), 8, NEVER },
	{ ROW(futex_wait), 0, -ETIMEDOUT },
	{ ROW(futex_wait_bitset), 0, -ETIMEDOUT },
	{ ROW(futex_waitv), 0, -ETIMEDOUT },
	{ ROW(futex_lock_pi), 0, -ETIMEDOUT },
	{ ROW(semtimedop), 0, -EAGAIN },
	{ ROW(msgrcv), 1, NEVER },
	{ ROW(mq_timedreceive), 1, -ETIMEDOUT },
	{ ROW(mq_timedsend), 0, -ETIMEDOUT },
	{ ROW(sigtimedwait), AWAITED, -EAGAIN },
	{ ROW(signalfd), sizeof(struct signalfd_siginfo), NEVER },
	{ ROW(sigsuspend), -EINTR, NEVER },
	{ ROW(wait4), 0, NEVER },
	{ ROW(waitid), 0, NEVER },
	{ ROW(flock), 0, NEVER },
	{ ROW(fcntl_lock), 0, NEVER },
	{ ROW(inotify), sizeof(struct inotify_event), NEVER },
	{ ROW(open_fifo), 0, NEVER },
};

void add_waits(void)
{
	for (size_t i = 0; i < COUNT(waits); i++) {
		struct trial released = { waits[i].run, BY_PARTNER, .expected = waits[i].released };
		struct trial timed = { waits[i].run, BY_TIMEOUT, .expected = waits[i].timed_out };

		/* Older kernels count this one in ticks. */
		if (timed.run == try_semtimedop)
			timed.ending = BY_TICKS;
		if (released.expected != NEVER)
			add_trial(released, "%s", waits[i].name);
		if (timed.expected != NEVER)
			add_trial(timed, "%s, timing out", waits[i].name);
	}
}
