/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hot path: counts by run-time address, without maps. Each worker has its own. */
#ifndef BRPERF_PROFILE_RAW_COUNTS_H
#define BRPERF_PROFILE_RAW_COUNTS_H

#include "util/base/out.h"
#include "util/profile/profile.h"

/* What the addresses of a sample mean, and whom they count for. Unneeded fields are 0. */
struct sample_context {
	struct sample_context_key {
		const struct space *space;
		const struct event *event;
		const char *comm;
		const struct thread *thread;
		u64 members; /* bit i: the i-th event of the group moved in the sample */
		u64 cpu, cpumode; /* whole words, which compare without a stall */
		u64 octave; /* stacks that stand for about as many branches share a context */
	} key;
	u64 entries;
	double branches; /* that those entries stand for, with config.executions */
};

/* A stack that waits to be counted. */
struct queued_stack {
	const struct branch_entry *entries;
	const u64 *counters;
	u32 nr_entries;
	u32 step_context, branch_context;
	u8 nr_counters, counter_width;
	bool has_ranges;
};

/* A plain sample that waits likewise. */
struct queued_hit {
	u64 ip, period;
	u32 context;
};

struct sample_batch {
	VEC(struct queued_stack) stacks;
	VEC(struct queued_hit) hits;
};

/* A range, and the branch that ends it. An address of 0 is unknown. */
struct raw_step_stats {
	u64 start, from, to;
	u32 context, type;
	struct pass_stats stats;
};

/* The sums of steps with one number of counters, packed as raw-counts.c has it. */
struct raw_steps {
	struct hash table;
	struct out full; /* entries that could count no further */
};

struct raw_detail {
	struct raw_detail_key {
		u64 previous, start, end;
		u32 context, cycles;
	} key;
	u64 count;
};

struct raw_branch {
	struct branch_entry key; /* with only the flags that matter, and the context in @reserved */
	u64 count;
};

struct raw_hit {
	struct raw_hit_key {
		u64 ip, context;
	} key;
	u64 samples, period;
};

/* Zeroed is empty. */
struct raw_counts {
	struct raw_steps steps[PROFILE_MAX_COUNTERS + 1]; /* by their number of counters */
	HASH(struct raw_detail) details;
	HASH(struct raw_branch) branches;
	HASH(struct raw_hit) hits;
};

/* Whether the entry ends a range that really ran. */
static inline bool entry_ends_range(const struct branch_entry *entry)
{
	return entry->from && entry->spec != PERF_BR_SPEC_WRONG_PATH;
}

/* The entry whose target starts the range that ends at entries[@i], or NULL. */
static inline const struct branch_entry *entry_before(const struct branch_entry *entries, u32 nr,
						      u32 i)
{
	while (++i < nr) {
		if (likely(entries[i].spec != PERF_BR_SPEC_WRONG_PATH))
			return &entries[i];
	}
	return NULL;
}

void raw_counts_add_batch(struct raw_counts *counts, const struct profile_config *config,
			  const struct sample_batch *batch);

/* Points into a struct raw_counts. One key may come several times. */
struct listed_step {
	struct place end; /* at first a run-time address, in no binary */
	const struct raw_step *step;
	u32 context : 28, nr_counters : 4;
	u32 length; /* 1 + how far its start lies before its end; 0 if that is unknown */
};

typedef VEC(struct listed_step) listed_step_vec;

void raw_counts_list_steps(const struct raw_counts *counts, listed_step_vec *list);
/* By their starts. */
int compare_listed_steps(const void *left, const void *right);

#define VISITED_STEPS 32

/* Shows them to @visit, up to VISITED_STEPS at a time. */
void listed_steps_visit(const listed_step_vec *list,
			void (*visit)(void *context, const struct raw_step_stats *steps, size_t nr),
			void *context);
/* Empties @more. */
void raw_counts_merge(struct raw_counts *counts, struct raw_counts *more);
void raw_counts_free(struct raw_counts *counts);

#endif
