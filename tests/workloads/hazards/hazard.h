/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks and the busy work that the hazard programs share. */
/*
 * Each program here does one thing that a recorder could disturb, over and over, and checks the
 * outcome itself. It runs for HAZARD_MS of CPU time and prints "ok".
 */
#ifndef BRPERF_TESTS_HAZARD_H
#define BRPERF_TESTS_HAZARD_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define PAGE 4096L
#define UNSUPPORTED 77 /* the status if this machine cannot pose the hazard */
#define OUT_OF_LINE __attribute__((noinline, unused))
#define REGISTER(context, name) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_##name])
#define CHECK(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))

/* Assembly at file scope. C declares the labels that it needs. */
#define FUNCTION(name, body)                                                \
	__asm__(".text\n.type " #name ", @function\n" #name ":\n" body "\n" \
		".size " #name ", . - " #name)

/* The log shows the outcome of a run whose output is discarded, as one of --exact's is. */
static inline int open_log(void)
{
	const char *log = getenv("HAZARD_LOG");

	return log ? open(log, O_WRONLY | O_APPEND | O_CREAT, 0666) : -1;
}

static inline __attribute__((noreturn)) void failed(const char *file, int line, const char *what)
{
	dprintf(STDERR_FILENO, "%s:%d: failed: %s (errno %d)\n", file, line, what, errno);
	dprintf(open_log(), "%s:%d: failed: %s\n", file, line, what);
	_exit(1);
}

static inline int passed(void)
{
	dprintf(open_log(), "ok\n");
	dprintf(STDOUT_FILENO, "ok\n");
	return 0;
}

static inline long budget_ms(void)
{
	const char *ms = getenv("HAZARD_MS");

	return ms ? atol(ms) : 200;
}

static inline long milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline bool time_left(void)
{
	return milliseconds(CLOCK_PROCESS_CPUTIME_ID) < budget_ms();
}

static OUT_OF_LINE uint64_t add_odd(uint64_t sum, uint64_t n)
{
	return sum + n;
}

static OUT_OF_LINE uint64_t add_even(uint64_t sum, uint64_t n)
{
	return sum + 3 * n;
}

/* Calls, returns and indirect branches, with a result known in closed form. 5 ns a step. */
static OUT_OF_LINE void churn(uint64_t steps)
{
	static uint64_t (*const volatile adders[])(uint64_t, uint64_t) = { add_even, add_odd };
	uint64_t odd = steps / 2, even = steps - odd, sum = 0;

	for (uint64_t n = 0; n < steps; n++)
		sum = n % 3 ? adders[n & 1](sum, n) : add_odd(sum, n & 1 ? n : 3 * n);
	CHECK(sum == odd * odd + 3 * even * (even - 1));
}

static inline void churn_to_the_end(void)
{
	while (time_left())
		churn(100000);
}

static inline void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action;

	memset(&action, 0, sizeof(action));
	sigfillset(&action.sa_mask);
	action.sa_sigaction = handler;
	action.sa_flags = SA_SIGINFO | flags;
	CHECK(!sigaction(signal, &action, NULL));
}

static inline void tick_every(int timer, long microseconds)
{
	struct itimerval period = { { 0, microseconds }, { 0, microseconds } };

	CHECK(!setitimer(timer, &period, NULL));
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, function, argument));
	return thread;
}

static inline int status_of(pid_t child, int flags)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, flags) == child);
	return status;
}

static inline void *map_pages(long pages, int protection, int flags)
{
	void *memory = mmap(NULL, pages * PAGE, protection, flags | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

#endif
