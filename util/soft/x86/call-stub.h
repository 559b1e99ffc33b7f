/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code that makes system calls for the recorder, and then puts its thread back as it was. */
#ifndef BRPERF_SOFT_X86_CALL_STUB_H
#define BRPERF_SOFT_X86_CALL_STUB_H

#include "util/soft/x86/syscalls.h"

#define CALL_STUB_SIZE 768
#define CALL_STUB_MOST_CALLS 10

/* As an argument: the result of the last shmat or mmap. */
#define CALL_LAST_MAPPING UINT64_MAX

struct injected_call {
	u32 number;
	u64 arguments[6];
};

struct call_stub {
	u64 address;
	struct registers registers; /* the thread's own */
	u64 signal_mask;
	u8 bytes[CALL_STUB_SIZE];
};

/* Fills in the bytes, and gives the registers with which the thread is to enter them. */
struct registers call_stub_assemble(struct call_stub *stub, const struct injected_call *calls,
				    size_t nr_calls);

#endif
