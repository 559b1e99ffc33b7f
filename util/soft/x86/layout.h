/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory that the recorder shares with its agent in the program. */
#ifndef BRPERF_SOFT_X86_LAYOUT_H
#define BRPERF_SOFT_X86_LAYOUT_H

#include "util/insn/x86-scan.h"

/*
 * A workspace is a shared memory segment that one thread has to itself during a burst. The program
 * maps all of it to write, and the parts from the agent on to run:
 *
 *   stack, slot, log, its targets, sieves, spans, entries, index, blocks, counters, agent,
 *   routines, streams
 *
 * The agent is our code in the program.
 */

/* A signal handler runs on it if the recorder is killed at a bad moment. */
#define AGENT_STACK_SIZE (64 * KIB)
#define ROUTINES_SIZE 4096u

/* The ways to translate a block. A workspace has the first, and one of the others. */
enum flavour {
	LOGGING, /* writes down every taken branch */
	TIMING, /* near native speed; only counts how far it gets */
	COUNTING, /* counts each range in place, and logs only indirect branches; see
		     block-counters.h */
};

#define NR_SIEVES 2

static inline u32 sieve_of(enum flavour flavour)
{
	return flavour != LOGGING;
}

/* What seldom runs is kept apart from what always does. */
enum stream { STREAM_MAIN, STREAM_SIDE, STREAM_COLD, NR_STREAMS };

/* Why translated code has come to the agent. The first two have a link that it can redirect. */
enum exit {
	EXIT_TAKEN,
	EXIT_ONWARD, /* to what follows the block */
	EXIT_POINT, /* a shard, or the counter of a trigger, is used up */
	EXIT_STALE, /* the block's source has changed */
	EXIT_UNMOVABLE, /* or a system call */
	EXIT_FULL_LOG, /* at the branch of the block in log entry 0 */
	EXIT_INDIRECT, /* for want of a landing for slot.pc */
	EXIT_AT_PC, /* for no reason that still matters, on its way to slot.pc */
};

#define NR_LINKS 2
/* A site is a block's number above an exit. */
#define EXIT_BITS 3

#define BLOCK_CHECKED 0x01 /* its source may change, so it first compares it */
#define BLOCK_JUMPS_ON 0x02 /* the block after it in the streams is not its successor */
#define BLOCK_HAS_POINT 0x04
#define BLOCK_RELAY 0x08 /* it has no instructions, only a landing */
#define BLOCK_UNLOGGED 0x20 /* in counting code, it counts even an indirect branch */
#define BLOCK_JOINS_CALL                                                         \
	0x10 /* in counting code, it leaves its call to an older block at its pc \
	      */

#define BLOCK_LONGEST 64 /* no instruction starts this far into a block */
#define BLOCK_MOST_BYTES (BLOCK_LONGEST + 16)

/* Instructions of which only the last may branch. Offsets in u8 count from @pc. */
struct cached_block {
	u64 pc;
	s32 jump; /* how far the target of a direct branch is from its end */
	u32 at[NR_STREAMS]; /* in the cold one, a copy of its source comes first */
	u32 links[NR_LINKS]; /* where the rel32 of each is */
	union {
		u32 replacement; /* 1 + the block that it now leads to, as its source has changed */
		u32 previous; /* in counting code: 1 + the last counted block before it in its range
			       */
	};
	u32 before; /* in counting code: the bytes of its range that come before it */
	u8 flags, flavour;
	u8 size, last;
	u8 point; /* the counting flavours count here, where flags are dead */
	u8 joint; /* in counting code: where others join its call, from its start in the main stream
		   */
	u8 kind; /* enum x86_kind, of the last instruction */
};

static inline u64 block_target(const struct cached_block *block)
{
	return block->pc + block->size + block->jump;
}

/* How far a thread is in a range of counting code. */
struct range_so_far {
	u64 start;
	u32 counted; /* 1 + the last block that has counted it */
};

/* What the agent may read of the program. */
enum span_kind {
	SPAN_DATA,
	SPAN_FIXED_CODE,
	SPAN_CHANGING_CODE,
	SPAN_WRITABLE_CODE, /* a store may change the very next instruction */
};

struct readable_span {
	u64 start, end;
	enum span_kind kind;
	s32 shift; /* if it is the shadow of some text; see anchor-stub.h */
};

#define MAX_SPANS 4096
#define MAX_FUNCTION_ENTRIES 4096

/* Where the parts of a workspace are, from its slot. */
struct shape {
	u32 log_capacity, max_blocks, stream_size;
	u32 sieve_size; /* of each flavour's; see translate.c */
	u32 targets; /* a u64 for each log entry, written by indirect branches only */
	u32 counters; /* in counting code, an s64 for each block, which counts down */
	u32 sieves, spans, entries, index, blocks, agent, code;
	u32 size; /* of all, from the start of the stack */
	enum flavour second; /* beside COUNTING, a log is read while it is written */
};

#define NARROW_SIEVE_SIZE (1u << 16)
#define WIDE_SIEVE_SIZE (1u << 19)

/* Offsets of the code that all blocks share. Offset 0 ends every chain of landings. */
struct routines {
	u32 exit; /* calls the agent for slot.site, and goes on at slot.jump */
	u32 log_full; /* the same for EXIT_FULL_LOG, with rcx saved */
	u32 log_full_indirect; /* and rdx too */
	u32 finish_call; /* see routines.c */
};

/* The translated code of a workspace. The agent and the recorder each have such a view. */
struct code_cache {
	struct slot *slot;
	u64 slot_address, code_address; /* in the program: to write, and to run */
	u32 seed; /* for where the counters of triggers begin */
	struct shape shape;
	struct routines routines;
};

/* Zeroed is empty. */
struct cache_state {
	u32 nr_blocks;
	u32 used[NR_STREAMS];
	bool has_sieve[NR_SIEVES];
	bool is_changing; /* so it is torn if the thread is taken out now */
};

enum leave_reason {
	LEAVE_NOT_YET,
	LEAVE_BUDGET,
	LEAVE_UNKNOWN_CODE,
	LEAVE_SYSCALL,
	LEAVE_UNMOVABLE,
	LEAVE_CACHE_FULL,
	LEAVE_CHANGING_CODE, /* which counting code does not take */
	LEAVE_EVICTED, /* by the recorder */
};

#define LOG_INDIRECT 0x80000000u /* on a logged block number: its target is logged too */

/* With LOG_INDIRECT, in place of a block's number: no branch, but the start of a region. */
#define LOG_GAP 0x40000000u

/* Counts are spread over several words, as one would make each count wait for the last. */
#define NR_SHARDS 16

/* A burst logs. It may then count: first only to warm up that flavour, then to be timed. */
enum phase { PHASE_LOG, PHASE_WARM, PHASE_TIME, NR_PHASES };

/* When leaving makes a dummy system call, which stops the thread for the recorder. */
enum ringing { RING_NEVER, RING_UNLESS_AT_SYSCALL, RING_ALWAYS };

struct burst_plan {
	enum flavour flavour; /* of the first phase */
	u32 budgets[NR_PHASES]; /* log entries, then counts for each shard, which may be 0 */
	u32 most_translations[NR_PHASES]; /* with more, nothing further is counted */
	u32 patience; /* in TSC ticks, for a full log to be read */
	bool reads_clock; /* as it leaves; see core-clock.h */
	bool ignores_targets; /* of indirect branches, in counting code, which then has no log */
	bool is_racy; /* another thread may change any code meanwhile */
	enum ringing ringing;
	/* The dummy call would put this mask back, so it does if the recorder has been killed. */
	bool defers_signals;
	u64 signal_mask;
	/*
	 * It logs only inside a function, whose entries the workspace lists, and is in timing code
	 * elsewhere. The function is left when the stack pointer rises above where it was entered.
	 */
	bool has_function;
	u64 minus_function_sp; /* 0 outside. The agent keeps it, and @flavour, up to date */
};

/* The bytes that a call has moved before it was cut short. */
struct transfer_so_far {
	u64 moved;
	u64 length_at; /* where the call stores them, as a u32; 0 if they are its result */
};

/* A thread's scratch memory, which its gs points to. */
struct slot {
	u64 flags; /* pushed here, at the top of the agent's stack */
	u64 saved[X86_NR_REGISTERS];
	u64 pc, jump;
	struct range_so_far range; /* at @pc */
	u32 caller; /* in counting code: the block whose call is being made, as it would be logged
		     */
	u32 site;
	u32 left; /* free log entries. The log fills downwards from there; entry 0 is scratch */
	s32 shards[NR_SHARDS]; /* each counts down; the first below 0 ends the phase */
	u32 phase;
	u32 translations[NR_PHASES]; /* times that the agent had code to add or to link */
	u64 entered, started; /* by the TSC: the burst, and what has run since the agent */
	u64 ticks[NR_PHASES]; /* without the agent's time */
	u64 chain_ticks; /* or 0 */
	struct transfer_so_far transfer;
	struct burst_plan plan;

	/* The recorder polls these, and must not take the rest's cache lines. */
	u8 apart[CACHE_LINE];
	u32 may_ask, asks; /* for a full log to be read; the recorder clears @asks to answer */
	u32 reason; /* for which it has left; written last */
	u8 apart_again[CACHE_LINE];

	/* From here on, it lasts from one burst to the next. */
	u64 agent; /* its address */
	u64 cookie; /* by which the recorder knows that the program still has it */
	u32 nr_spans, nr_entries;
	struct code_cache cache;
	struct cache_state state;
};

#define SLOT_LOG_START 768u
_Static_assert(sizeof(struct slot) + CACHE_LINE <= SLOT_LOG_START, "the log follows the slot");
/* Slots lie at this odd offset in a page, by which a gs base that we left behind is known. */
#define SLOT_SIGNATURE 0x1b8u
#define SLOT_START (AGENT_STACK_SIZE + SLOT_SIGNATURE)

#endif
