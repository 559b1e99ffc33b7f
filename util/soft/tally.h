/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TALLY_H
#define BRPERF_SOFT_TALLY_H

#include "util/insn/x86-access.h"
#include "util/soft/objects.h"

/* All that a recording has seen, over all its processes. It grows with the code, not the time. */

enum counter {
	COUNTER_BRANCHES,
	COUNTER_MISSES,
	COUNTER_INSTRUCTIONS,
	COUNTER_LOADS,
	COUNTER_STORES,
	COUNTER_CYCLES,
	NR_COUNTERS
};

/* A range, and where its last instruction branched to. */
struct edge {
	struct edge_key {
		spot_t start, end, target;
	} key;
	double count;
	float cycles; /* of one execution, once estimated */
	u32 bursts, last_burst;
	u32 modelled, mispredicts, misses; /* executions that the predictor saw, and its verdicts */
	u32 instructions, loads, stores, points;
	u32 first_not_taken, nr_not_taken; /* the conditional branches that it passes */
	u16 stripes; /* a bit for each that its points count in */
	u8 type; /* PERF_BR_* */
	u8 branch_size;
	bool is_shared : 1; /* see shares.h */
	bool has_trigger : 1; /* see census.h */
};

/* In one execution. Misses vary from one to the next, and instructions stand in for cycles. */
static inline u32 edge_count_of(const struct edge *edge, enum counter counter)
{
	switch (counter) {
	case COUNTER_BRANCHES:
		return edge->nr_not_taken + 1;
	case COUNTER_MISSES:
		return 0;
	case COUNTER_LOADS:
		return edge->loads;
	case COUNTER_STORES:
		return edge->stores;
	default:
		return edge->instructions;
	}
}

struct time_spent {
	spot_t key;
	double ns;
	u64 samples;
};

/* Where instructions start in 64 bytes of code. */
struct instruction_starts {
	u64 key;
	u64 mask;
};

/* The last bytes that were kept for an address. */
struct kept_code {
	struct {
		u64 pid, address;
	} key;
	u64 hash;
};

struct tally {
	struct objects objects;
	HASH(struct edge) edges;
	VEC(spot_t) not_taken;
	HASH(struct time_spent) times;
	HASH(struct instruction_starts) starts;
	struct x86_forms *forms; /* NULL if nobody wants loads and stores */
	double user_ns; /* of the native run, also where no code is known */
	u64 timer_samples;

	struct facts facts; /* the kept code as it comes; the rest at the end */
	HASH(struct kept_code) kept;
	size_t kept_code_size;
};

/* Gives how many samples @spot has had. It may be NO_SPOT. */
u64 tally_time(struct tally *tally, spot_t spot, double ns);
void tally_scale_times(struct tally *tally, double factor);
void tally_instructions(struct tally *tally, spot_t spot, u64 starts);
void tally_keep_code(struct tally *tally, u32 pid, u64 address, const u8 *bytes, size_t size);
void tally_free(struct tally *tally);

#endif
