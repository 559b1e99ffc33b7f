/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread's registers and the top of its stack at one moment: what unwinding starts from. */
#ifndef BRPERF_SOFT_TRACE_STACK_SNAPSHOT_H
#define BRPERF_SOFT_TRACE_STACK_SNAPSHOT_H

#include "util/data/abi.h"
#include "util/soft/trace/code-map.h"
#include "util/soft/x86/registers.h"
#include "util/unwind/unwind.h"

/* From malloc(). Its bytes may hold secrets, and never leave the recorder. */
struct stack_snapshot {
	struct unwind_registers registers;
	/* The kernel's walk by frame pointers, which can cross to another stack. May be empty. */
	const u64 *walked;
	size_t nr_walked;
	size_t size;
	u8 bytes[];
};

/* Has each sample of a timer end in a snapshot of up to @size bytes. */
void stack_snapshot_request(struct perf_event_attr *attr, u32 size);
/* From those last fields of a sample. NULL if they have none. */
struct stack_snapshot *stack_snapshot_of_sample(const void *fields, size_t size);
/* Of a thread that is stopped. */
struct stack_snapshot *stack_snapshot_take(const struct code_map *map,
					   const struct registers *registers);

#endif
