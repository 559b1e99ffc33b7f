/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_LAYOUT_H
#define BRPERF_SOFT_LAYOUT_H

#include "util/insn/x86-relocate.h"

/*
 * The memory that the recorder shares with a program is two files. The cache, readable and
 * executable there, holds code, the sieves and the blocks. The other, writable there, holds a slot
 * for each thread. Both are sparse: only what is used takes room.
 */
struct mapped_file {
	int fd;
	u64 address; /* in the program, of what follows the guard */
};

/* Each block is translated twice. */
enum flavour {
	COUNT, /* near native speed; only counts how far it gets */
	LOG, /* writes down every taken branch */
	NR_FLAVOURS,
};

/* What seldom runs is kept apart from what always does. A flavour's main stream has its number. */
enum stream {
	STREAM_COUNT,
	STREAM_LOG,
	STREAM_COUNT_SIDE,
	STREAM_LOG_SIDE,
	STREAM_COLD,
	NR_STREAMS
};

#define MIB (1u << 20)
/* At the start of each file. It makes an mlockall() in the program give up on filling it. */
#define GUARD_SIZE 4096u
#define ROUTINES_SIZE 4096u
#define STREAM_SIZE (48 * MIB)
#define STREAM_START(stream) (ROUTINES_SIZE + (stream)*STREAM_SIZE)
#define CODE_SIZE STREAM_START(NR_STREAMS)

/*
 * An indirect branch jumps through its flavour's sieve, by the low bits of its target. That leads
 * to a chain of landings, each of which compares the target with its own address. None of this
 * touches the flags. Each sieve is aligned to its size in the program.
 */
#define SIEVE_BUCKETS (1u << 16)
#define SIEVE_SIZE (SIEVE_BUCKETS * (u32)sizeof(u64))
#define SIEVES_ROOM ((NR_FLAVOURS + 1) * SIEVE_SIZE)

#define BLOCK_MISSING 0x001 /* stands in for code that is not translated: it only leaves */
#define BLOCK_CHECKED 0x002 /* its source may change, so it first compares it */
#define BLOCK_JUMPS_ON 0x004 /* the block after it in the streams is not its successor */
#define BLOCK_HAS_POINT 0x008
#define BLOCK_OPENS_RUN 0x010 /* the first of those that were translated together */
#define BLOCK_STALE 0x020
#define BLOCK_HAS_LANDING 0x040
#define BLOCK_RELAY 0x080 /* only a landing, for a block that has none or has it elsewhere */
#define BLOCK_KEPT 0x100 /* its bytes are among the facts */

#define BLOCK_LONGEST 64 /* no instruction starts this far into a block */

/* Instructions of which only the last may branch. Offsets in u8 count from @pc. */
struct block {
	u64 pc;
	u64 starts; /* a bit for the offset of each instruction */
	s32 jump; /* how far the target of a direct branch is from its end */
	u32 at[NR_STREAMS];
	u32 source; /* where the recorder keeps its bytes */
	u32 next_at_branch, next_at_point; /* where a burst goes on in its next phase */
	u16 flags;
	u8 landing_size[NR_FLAVOURS];
	u8 size, last;
	u8 point; /* the counting flavour counts here, where flags are dead */
	u8 kind; /* enum x86_kind, of the last instruction */
	u8 loads, stores;
};

_Static_assert(sizeof(struct block) == 64, "the routines shift by 6");

static inline u64 block_target(const struct block *block)
{
	return block->pc + block->size + block->jump;
}

#define MAX_BLOCKS (1u << 20)
#define BLOCKS_START (CODE_SIZE + SIEVES_ROOM)
#define CACHE_SIZE (BLOCKS_START + MAX_BLOCKS * (u32)sizeof(struct block))

enum leave_reason {
	LEAVE_NOT_YET,
	LEAVE_BUDGET,
	LEAVE_MISS,
	LEAVE_SYSCALL,
	LEAVE_UNMOVABLE,
	LEAVE_STALE,
	LEAVE_EVICTED, /* by the recorder */
	NR_LEAVE_REASONS,
};

#define SITE_REASON_BITS 4
#define LOG_INDIRECT 0x80000000u /* on a logged block number: its target is logged too */

/* Counts are spread over several words, as one would make each count wait for the last. */
#define NR_STRIPES 16

/* A burst logs. It may then count: first only to warm up that flavour, then to be timed. */
enum phase { PHASE_LOG, PHASE_WARM, PHASE_COUNT, NR_PHASES };

/* A thread's scratch memory, which its gs points to. The log follows it. */
struct slot {
	u64 saved[X86_NR_REGISTERS];
	u64 pc; /* where the program goes on */
	u64 code; /* the address of the cache in the program */
	u32 flags; /* as lahf and seto leave them in ax */
	u32 site; /* block number and reason of the exit in progress */
	u32 left; /* free log entries. The log fills downwards from there; entry 0 is scratch */
	u32 rings; /* leaving makes a system call, which stops the thread for the recorder */
	s32 stripes[NR_STRIPES]; /* each counts down; the first below 0 ends the phase */
	u32 phase, last_phase;
	u32 budgets[NR_PHASES]; /* for each stripe */
	u64 entered; /* the TSC at the start of the burst */
	u64 started, ticks[NR_PHASES]; /* by the TSC, without the waits */
	u8 apart[64]; /* the recorder polls what follows, and must not take the rest's cache lines
		       */

	/* Before it leaves for one of these reasons, it asks the recorder and waits for a while. */
	u32 asks; /* a bit for each */
	u32 patience; /* in TSC ticks */
	u32 question; /* the reason; the recorder clears it to answer */
	u32 reason; /* for which it has left; written last */
	u64 jump; /* where translated code goes on; 0 is the answer that it should leave */
};

#define SLOT_LOG_START 512u
_Static_assert(sizeof(struct slot) + 64 <= SLOT_LOG_START, "the log follows the slot");
/* Slots lie at this odd offset in a page, by which a gs base that we left behind is known. */
#define SLOT_SIGNATURE 0x1b8u
#define MAX_SLOTS 1024u

/* Everything that depends on the length of the log. */
struct slot_shape {
	u32 capacity;
	u32 targets_start; /* u64 for each entry, written by indirect branches only */
	u32 size;
};

static inline struct slot_shape slot_shape(u32 capacity)
{
	u32 targets_start = ALIGN_UP(SLOT_LOG_START + (capacity + 1) * 4, 64);

	return (struct slot_shape){ capacity, targets_start,
				    ALIGN_UP(SLOT_SIGNATURE + targets_start + (capacity + 1) * 8,
					     4096) };
}

#endif
