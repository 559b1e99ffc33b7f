/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Trials of blocking system calls: each sets the scene, makes one call, and gives its result. */
#ifndef BRPERF_TESTS_BLOCKING_H
#define BRPERF_TESTS_BLOCKING_H

#include <limits.h>

#include "../hazards/hazard.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MS 1000000L
#define SECOND (1000 * MS)
#define WAIT_MS 10 /* of every timeout, and of every partner before it acts */
#define WAIT_TIMESPEC (&(struct timespec){ .tv_nsec = WAIT_MS * MS })
#define WAIT_TIMEVAL (&(struct timeval){ .tv_usec = WAIT_MS * 1000L })
#define BUFFER_SIZE (4L << 20)
#define LASTING_FD 16 /* descriptors below it are closed after each trial */
#define UNAVAILABLE LONG_MIN /* a trial's result if this machine lacks the call */

enum ending {
	AT_ONCE, /* it works for long, but need not sleep */
	BY_PARTNER,
	BY_TIMEOUT,
	BY_TICKS, /* a timeout that the kernel counts in ticks */
};

struct trial {
	long (*run)(const struct trial *trial);
	enum ending ending;
	long expected; /* a result, or minus an errno */
	const void *call, *object; /* rows of the tables that it was generated from */
	char name[80];
};

extern char *buffer;

__attribute__((format(printf, 2, 3))) void add_trial(struct trial trial, const char *name, ...);
void add_transfers(void);
void add_waits(void);
void add_asynchronous(void);

void before_call(void);
long after_call(long result);
/* Computes, makes the call and times it. Gives minus errno for -1. */
#define TIMED(call) (before_call(), after_call(call))

pid_t fork_partner(void);
void await_turn(void);
/* Another process does this WAIT_MS after the timed call has begun. */
#define PARTNER(action)                \
	do {                           \
		if (!fork_partner()) { \
			await_turn();  \
			action;        \
			_exit(0);      \
		}                      \
	} while (0)

/* Zeroed for each trial, and shared with the partner. */
void *shared_page(void);
/* When a timeout that begins now ends. */
struct timespec *deadline_on(clockid_t clock);
/* The read end of a pipe, which gets a byte from a partner unless the trial is to time out. */
int awaited_pipe(const struct trial *trial);
/* A file without a name, with @size bytes in it. */
int scratch_file(long size);

#endif
