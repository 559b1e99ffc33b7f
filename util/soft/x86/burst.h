/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves a thread into translated code and back. */
#ifndef BRPERF_SOFT_X86_BURST_H
#define BRPERF_SOFT_X86_BURST_H

#include "util/soft/x86/code-cache.h"
#include "util/soft/x86/registers.h"

/*
 * Changes @registers so that the thread runs a burst from where it is. Only a
 * counting translation needs to know the @range_start.
 */
void burst_enter(const struct code_cache *cache, const struct burst_plan *plan, u64 range_start,
		 struct registers *registers);

/* The same for a burst that has left at a system call, which the thread has made since. */
void burst_go_on(const struct code_cache *cache, struct registers *registers);

/*
 * Changes @rest, which has the arguments for the rest of the call that was @cut_short, so that the
 * thread makes that call and then goes on as if the two had been one.
 */
void burst_finish_call(const struct code_cache *cache, const struct registers *cut_short,
		       struct transfer_so_far transfer, struct registers *rest);

/*
 * Changes the @registers of a thread that has stopped in the cache or the agent to those that it
 * would have had natively, and ends the burst, with slot.range and slot.transfer as they then are.
 * Tells whether a fault at that place would be ours.
 */
bool burst_rewind(const struct code_cache *cache, struct registers *registers);

static inline enum leave_reason burst_outcome(const struct slot *slot)
{
	u32 reason = __atomic_load_n(&slot->reason, __ATOMIC_ACQUIRE);

	return MIN(reason, LEAVE_EVICTED);
}

/* How long it has run since it began or went on, by the TSC. */
static inline u64 burst_ticks(const struct slot *slot)
{
	return slot->entered && slot->started > slot->entered ? slot->started - slot->entered : 0;
}

/* Whether the thread is waiting for burst_renew_log(). */
static inline bool burst_asks(const struct slot *slot)
{
	return __atomic_load_n(&slot->asks, __ATOMIC_ACQUIRE) && !burst_outcome(slot);
}

/* Its full log has been read. It may have given up waiting already. */
void burst_renew_log(struct slot *slot, const struct burst_plan *plan);

/* The program can write to its slot, so nothing in there is trusted. */
struct branch_log {
	const u32 *blocks; /* entry i is at index -i: the log fills downwards */
	const u64 *targets;
	u32 nr;
};

static inline u64 branch_log_target(const struct code_cache *cache, const struct branch_log *log,
				    s64 index)
{
	u32 entry = log->blocks[-index];

	return entry & LOG_INDIRECT ? log->targets[-index] :
				      block_target(cache_block(cache, entry));
}

struct branch_log burst_log(const struct code_cache *cache, const struct burst_plan *plan);
/* Up to @nr entries, from index @first on. */
static inline struct branch_log branch_log_part(struct branch_log log, u32 first, u32 nr)
{
	first = MIN(first, log.nr);
	return (struct branch_log){ log.blocks - first, log.targets - first,
				    MIN(nr, log.nr - first) };
}
/*
 * For entries that have been read. Writing them takes their cache lines from the thread's CPU. A
 * line that it still shared it would not prefetch, and between two AMD core complexes, waiting for
 * each halves the speed of a log.
 */
void branch_log_wipe(struct branch_log log);
/* How many points the counting phase passed. */
void burst_counts(const struct slot *slot, const struct burst_plan *plan, u32 counted[NR_SHARDS]);

#endif
