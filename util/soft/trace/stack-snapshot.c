// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/stack-snapshot.h"

#include "util/base/cursor.h"

#define ARCH "x86_64"
#define SAMPLE_ABI_64 2
#define STOPPED_STACK_BYTES 16384 /* the thread waits while they are read */

void stack_snapshot_request(struct perf_event_attr *attr, u32 size)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_kernel = 1;
	attr->sample_regs_user = unwind_register_mask(ARCH);
	attr->sample_stack_user = size;
}

struct stack_snapshot *stack_snapshot_of_sample(const void *fields, size_t size)
{
	struct cursor in = cursor_of(fields, size, false);
	u64 nr_walked = cursor_u64(&in);
	const u64 *walked = cursor_take_array(&in, nr_walked, sizeof(u64));
	u64 mask = unwind_register_mask(ARCH), abi = cursor_u64(&in);
	const u64 *values = cursor_take_array(&in, __builtin_popcountll(mask), sizeof(u64));
	u64 room = cursor_u64(&in);
	const u8 *bytes = cursor_take(&in, room);
	u64 used = cursor_u64(&in);
	struct stack_snapshot *snapshot;

	if (!abi || in.overrun || used > room)
		return NULL;
	snapshot =
		xmalloc(sizeof(*snapshot) + ALIGN_UP(used, sizeof(u64)) + nr_walked * sizeof(u64));
	snapshot->nr_walked = nr_walked;
	snapshot->walked = memcpy(snapshot->bytes + ALIGN_UP(used, sizeof(u64)), walked,
				  nr_walked * sizeof(u64));
	unwind_registers_of_sample(&snapshot->registers, ARCH, abi, mask, values);
	snapshot->size = used;
	memcpy(snapshot->bytes, bytes, used);
	return snapshot;
}

struct stack_snapshot *stack_snapshot_take(const struct code_map *map,
					   const struct registers *registers)
{
	struct stack_snapshot *snapshot = xmalloc(sizeof(*snapshot) + STOPPED_STACK_BYTES);
	const u64 *gpr = registers->gpr;
	u64 values[] = { gpr[RAX], gpr[RBX], gpr[RCX],	    gpr[RDX], gpr[RSI], gpr[RDI],
			 gpr[RBP], gpr[RSP], registers->pc, gpr[8],   gpr[9],	gpr[10],
			 gpr[11],  gpr[12],  gpr[13],	    gpr[14],  gpr[15] };

	unwind_registers_of_sample(&snapshot->registers, ARCH, SAMPLE_ABI_64,
				   unwind_register_mask(ARCH), values);
	snapshot->nr_walked = 0;
	snapshot->size = code_map_read(map, registers_sp(registers), snapshot->bytes,
				       STOPPED_STACK_BYTES);
	return snapshot;
}
