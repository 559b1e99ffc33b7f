/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording has seen, as plain data. */
#ifndef BRPERF_SOFT_ESTIMATE_EVIDENCE_H
#define BRPERF_SOFT_ESTIMATE_EVIDENCE_H

#include "util/insn/x86-access.h"
#include "util/soft/estimate/location.h"

/* All that a recording has seen, over all its processes. It grows with the code, not the time. */

enum soft_counter {
	SOFT_BRANCHES,
	SOFT_MISSES,
	SOFT_INSTRUCTIONS,
	SOFT_LOADS,
	SOFT_STORES,
	SOFT_TAKEN_BRANCHES,
	SOFT_CYCLES,
	NR_SOFT_COUNTERS
};

/* A range, and where its last instruction branched to. */
struct range_edge {
	struct range_edge_key {
		location_t start, end, target;
	} key;
	double count;
	float logged, logged_outside; /* with --function: its weighted visits in bursts */
	float count_error; /* its standard error, if it is estimated */
	float cycles; /* of one execution, once estimated */
	u32 bursts;
	u32 modelled, mispredicts, misses; /* executions that the predictor saw, and its verdicts */
	u32 instructions, loads, stores, points;
	u32 first_not_taken, nr_not_taken; /* the conditional branches that it passes */
	u16 shards; /* a bit for each that its points count in */
	u8 type; /* PERF_BR_* */
	u8 branch_size;
	bool has_trigger : 1; /* see block-counters.h */
};

/* In one execution. Misses vary from one to the next, and instructions stand in for cycles. */
static inline u32 edge_count_of(const struct range_edge *edge, enum soft_counter counter)
{
	switch (counter) {
	case SOFT_BRANCHES:
		return edge->nr_not_taken + 1;
	case SOFT_TAKEN_BRANCHES:
		return 1;
	case SOFT_MISSES:
		return 0;
	case SOFT_LOADS:
		return edge->loads;
	case SOFT_STORES:
		return edge->stores;
	default:
		return edge->instructions;
	}
}

struct time_spent {
	location_t key;
	double ns;
	u64 samples;
	u64 samples_outside; /* of --function */
};

typedef HASH(struct time_spent) time_table;

/* Zeroed is empty. */
struct times_aside {
	time_table times;
	double user_ns;
	u64 timer_samples;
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

struct evidence {
	struct objects objects;
	HASH(struct range_edge) edges;
	VEC(location_t) not_taken;
	time_table times;
	HASH(struct instruction_starts) starts;
	struct x86_forms *forms; /* NULL if nobody wants loads and stores */
	double user_ns; /* of the native run, also where no code is known */
	u64 timer_samples;

	struct facts facts; /* the kept code as it comes; the rest at the end */
	HASH(struct kept_code) kept;
	size_t kept_code_size;
};

/* Gives how many samples @location has had. It may be NO_LOCATION. */
u64 evidence_add_time(struct evidence *evidence, location_t location, double ns);
void evidence_scale_times(struct evidence *evidence, double factor);
/* Leaves the evidence without times, until they are added to those that have come since. */
void evidence_put_times_aside(struct evidence *evidence, struct times_aside *aside);
void evidence_add_times_back(struct evidence *evidence, struct times_aside *aside);
void evidence_add_instructions(struct evidence *evidence, location_t location, u64 starts);
void evidence_keep_code(struct evidence *evidence, u32 pid, u64 address, const u8 *bytes,
			size_t size);
/* Once the whole run has been estimated, takes out what lay outside --function. */
void evidence_keep_inside(struct evidence *evidence);
/* Over all executions of all edges. */
double evidence_total(const struct evidence *evidence, enum soft_counter counter);
void evidence_free(struct evidence *evidence);

#endif
