/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SLOTS_H
#define BRPERF_SOFT_SLOTS_H

#include "util/base/vec.h"
#include "util/soft/layout.h"

#define NO_SLOT UINT32_MAX

/* The scratch memory of a process's threads. */
struct slots {
	u8 *memory; /* the recorder's view */
	u64 address; /* the program's */
	struct slot_shape shape;
	u32 nr;
	u32_vec free;
};

static inline size_t slots_size(struct slot_shape shape)
{
	return (size_t)MAX_SLOTS * shape.size;
}

/* False if the file, which is only borrowed, cannot be mapped. */
bool slots_open(struct slots *slots, struct slot_shape shape, struct mapped_file file);
void slots_close(struct slots *slots);

/* NO_SLOT if there is none left. */
u32 slots_take(struct slots *slots);

static inline struct slot *slots_at(const struct slots *slots, u32 index)
{
	return (struct slot *)(slots->memory + SLOT_SIGNATURE + (size_t)index * slots->shape.size);
}

/* Where the program has it. */
static inline u64 slots_address(const struct slots *slots, const struct slot *slot)
{
	return slots->address + ((const u8 *)slot - slots->memory);
}

#endif
