/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a needless wake-up does to a system call, and how the call can be taken up again. */
#ifndef BRPERF_SOFT_X86_BLOCKING_CALLS_H
#define BRPERF_SOFT_X86_BLOCKING_CALLS_H

#include "util/soft/x86/layout.h"
#include "util/soft/x86/syscalls.h"

#define TRANSFER_MOST_PIECES 1024

/* Whether the kernel itself resumes a call that is woken for nothing, with its timeout. */
bool call_restarts_unnoticed(long number);

enum call_kind {
	CALL_IS_OTHER,
	CALL_IS_PLAIN, /* it does not sleep, or restarts unnoticed */
	CALL_READS, /* by the descriptor in its first argument */
	CALL_WRITES,
	CALL_AWAITS_EVENTS, /* of an epoll descriptor, with milliseconds in its fourth argument */
};

enum call_kind call_kind(s64 number);
/* The MSG_ flags of a call on a socket; 0 for any other. */
u32 call_message_flags(s64 number, const struct registers *registers);

/* Copies from the program, and tells whether all of it was there. */
struct memory_reader {
	bool (*read)(const void *context, u64 address, void *buf, size_t size);
	const void *context;
};

/* When a call that gives EINTR would have timed out. */
struct call_timeout {
	u64 ns; /* UINT64_MAX if never, or if its socket says */
	int socket, option; /* -1 if it has none; SO_RCVTIMEO or SO_SNDTIMEO */
	s64 result;
};

struct call_timeout call_timeout(const struct registers *registers, struct memory_reader memory);

/* On what descriptors a transfer goes on until it is complete. */
enum completion {
	COMPLETES_ALWAYS,
	COMPLETES_ON_DEVICE, /* such as /dev/urandom, or a terminal with VMIN */
	COMPLETES_ON_STREAM_SOCKET, /* with MSG_WAITALL */
	COMPLETES_TO_STREAM_SOCKET,
	COMPLETES_UNLESS_FILE,
	COMPLETES_UNLESS_PIPE,
};

/* What is left of a transfer. */
struct transfer_rest {
	struct registers registers; /* with its call and arguments */
	struct transfer_so_far so_far;
	enum completion completion;
	int fd;
	size_t scratch_size;
	u64 scratch[7 + 2 * TRANSFER_MOST_PIECES]; /* a struct msghdr, and the struct iovecs */
};

bool call_is_transfer(long number);
/*
 * False unless the call that has just returned is a blocking transfer that has done only a part.
 * The program must have the scratch words at @scratch_address.
 */
bool transfer_rest(struct transfer_rest *rest, const struct registers *registers,
		   struct memory_reader memory, u64 scratch_address);

#endif
