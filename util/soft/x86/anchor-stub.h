/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine code of anchors, and the branches that can have one. */
#ifndef BRPERF_SOFT_X86_ANCHOR_STUB_H
#define BRPERF_SOFT_X86_ANCHOR_STUB_H

#include "util/soft/x86/registers.h"

/*
 * An anchor counts how often a branch is taken in native code. Only the top byte of the branch's
 * 32-bit displacement changes, so another thread can never see half of the change. The branch then
 * leads a multiple of 16 MiB away from its target, into a shadow of the text. A stub there adds one
 * to a counter, and jumps to the target.
 */
#define SHADOW_STEP ((s64)1 << 24)
#define SHADOW_FARTHEST_STEP 120
#define ANCHOR_STUB_SIZE 40
#define ANCHORS_PER_SHADOW 128

/* The page before a shadow, from which a child's or a later recorder learns all about it. */
struct shadow_header {
	u64 magic;
	s64 shift; /* from the text to its shadow */
	u64 counters;
	s32 cpu_number_at; /* from the thread pointer; 0 if all threads would share a counter */
	s32 owner; /* the recorder's process */
	u64 sites[ANCHORS_PER_SHADOW]; /* the branches that have a stub, up to the first 0 */
};

#define SHADOW_HEADER_SIZE 4096
#define SHADOW_MAGIC 0x31726f68636e6142 /* "Banchor1" */

/* Each CPU has its own counters, lest threads lose counts or fight for a cache line. */
#define COUNTERS_PER_BANK 32
#define BANK_BYTES_PER_CPU (COUNTERS_PER_BANK * sizeof(u64))
#define BANK_MOST_CPUS 256
#define BANK_ALIGNMENT (BANK_BYTES_PER_CPU * BANK_MOST_CPUS)

/* On the first CPU. */
static inline u64 shadow_counter(const struct shadow_header *header, u32 number)
{
	u64 bank_size = header->cpu_number_at ? BANK_ALIGNMENT : BANK_BYTES_PER_CPU;

	return header->counters + number / COUNTERS_PER_BANK * bank_size +
	       number % COUNTERS_PER_BANK * sizeof(u64);
}

/* A call, jump or conditional jump with a 32-bit displacement. */
struct long_branch {
	u64 site, target;
	u8 bytes[X86_LONGEST_INSN];
	u8 size;
	bool is_call;
};

bool long_branch_decode(struct long_branch *branch, const u8 *code, size_t size, u64 address);
/* Changes its last byte, so that it leads @shift further. */
void long_branch_shift(struct long_branch *branch, s64 shift);

/* For the target of @branch plus the header's shift. Gives its size. */
size_t anchor_stub_assemble(u8 stub[ANCHOR_STUB_SIZE], const struct shadow_header *header,
			    u32 number, const struct long_branch *branch);

/* A stub changes the flags but the carry: whether this code overwrites them before it reads any. */
bool code_ignores_flags(const u8 *code, size_t size, u64 address);
/* Whether a function would still work if the program copied it to another address. */
bool code_can_be_copied(const u8 *code, size_t size, u64 address);
/* An address that @matters, and that the next instructions of a thread in a loop load from; or 0.
 */
u64 code_loads_from(const u8 *code, size_t size, u64 address, const struct registers *registers,
		    bool (*matters)(void *context, u64 address), void *context);

#endif
