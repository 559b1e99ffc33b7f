/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a thread's log of block numbers into edges. */
#ifndef BRPERF_SOFT_DECODE_PATH_H
#define BRPERF_SOFT_DECODE_PATH_H

#include "util/soft/estimate/evidence.h"
#include "util/soft/trace/code-map.h"
#include "util/soft/x86/burst.h"

#define NO_EDGE UINT32_MAX

/* Two log entries in a row name an edge, with no look at the blocks. In counting code, one does. */
struct pair_key {
	u64 entries; /* the newer in the low half */
	u64 targets[2]; /* 0 for a direct branch */
};

/* One of the different branches of a path. */
struct path_step {
	struct pair_key pair;
	u64 start, from, to;
	struct range_edge_key key;
	struct range_edge
		*edge; /* until the evidence gets another. NULL marks a break in the path */
	u32 edge_number;
	u32 visits, first_visit;
};

/* One taken branch. */
struct taken_branch {
	u32 step;
	u16 misses;
	bool mispredicted;
	bool is_outside; /* of --function */
};

/* Zeroed is empty. */
struct path {
	VEC(struct taken_branch) branches;
	VEC(struct path_step) steps;
	u32 warm_up, misses; /* see model.h */
	/* The branch before the first of these, if it was a call or a return. */
	struct {
		u64 return_address;
		bool returns;
	} opening;
	u32_vec table;
};

static inline struct path_step *path_step_of(const struct path *path,
					     const struct taken_branch *branch)
{
	return &path->steps.v[branch->step];
}

/* What a log is read with. */
struct path_source {
	struct evidence *evidence;
	struct code_map *map; /* NULL if code may only be read from the cache */
	const struct code_cache *cache;
};

/* Gives the branches of @log but the first, whose range began before it. */
void path_read(const struct path_source *source, struct branch_log log, struct path *path);
void path_free(struct path *path);
/* Fills in @nr steps from their pairs. */
void path_resolve(const struct path_source *source, struct path_step *steps, size_t nr);
/* The number of the edge of a step that has its addresses and key; or NO_EDGE. */
u32 path_find_edge(const struct path_source *source, const struct path_step *step);
/* Keeps the code that has no file, of the blocks from number *@seen on. */
void path_keep_code(const struct path_source *source, u32 *seen);

/* Takes in entry @index of @log; without a branch that would be mispredicted. */
static inline void pair_advance(struct pair_key *key, const struct branch_log *log, s64 index)
{
	key->entries = key->entries << 32 | log->blocks[-index];
	key->targets[0] = key->targets[1];
	key->targets[1] = log->targets[-index] & (u64)((s64)(s32)log->blocks[-index] >> 63);
}

static inline u32 pair_hash(const struct pair_key *key, u32 bits)
{
	return (key->entries + (key->targets[0] << 20) + (key->targets[1] << 7)) * HASH_FACTOR >>
	       (64 - bits);
}

static inline bool pairs_equal(const struct pair_key *a, const struct pair_key *b)
{
	return !((a->entries ^ b->entries) | (a->targets[0] ^ b->targets[0]) |
		 (a->targets[1] ^ b->targets[1]));
}

#endif
