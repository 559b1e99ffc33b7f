// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/pair-counts.h"

#include <sys/mman.h>

#define FEWEST_PAIR_BITS 12
#define MOST_PAIR_BITS 21
#define PLACES_PER_PAIR 4
#define BATCH 64

struct pair {
	struct pair_key key;
	u32 edge, count;
};

static void settle_pair(struct evidence *evidence, const struct pair *pair)
{
	if (pair->count && pair->edge != NO_EDGE)
		evidence->edges.v[pair->edge].count += (double)pair->count;
}

void pairs_settle(struct pair_counts *counts, struct evidence *evidence)
{
	for (size_t i = 0; counts->pairs && i < BIT(counts->bits); i++)
		settle_pair(evidence, &counts->pairs[i]);
	free(counts->pairs);
	*counts = (struct pair_counts){ 0 };
}

/* It stays as small as it can, for the sake of the CPU's caches. */
static void make_room(struct pair_counts *counts, const struct path_source *source)
{
	u32 bits;

	/* A checked block outlives its file, if the next one there has the same code. */
	if (counts->files_gone != source->map->files_gone)
		pairs_settle(counts, source->evidence);
	bits = MAX(counts->bits + 1, FEWEST_PAIR_BITS);
	if (counts->pairs &&
	    (counts->nr * PLACES_PER_PAIR <= BIT(counts->bits) || bits > MOST_PAIR_BITS))
		return;
	pairs_settle(counts, source->evidence);
	counts->files_gone = source->map->files_gone;
	counts->bits = bits;
	counts->pairs = xcalloc(BIT(bits), sizeof(*counts->pairs));
	madvise((void *)ALIGN_DOWN((uintptr_t)counts->pairs, 4096),
		BIT(bits) * sizeof(*counts->pairs), MADV_HUGEPAGE);
}

static void admit(struct pair_counts *counts, const struct path_source *source,
		  struct path_step *steps, size_t nr)
{
	path_resolve(source, steps, nr);
	for (const struct path_step *step = steps; step < steps + nr; step++) {
		struct pair *pair = &counts->pairs[pair_hash(&step->pair, counts->bits)];

		counts->nr += !pair->count;
		settle_pair(source->evidence, pair);
		*pair = (struct pair){ step->pair, step->edge_number, 1 };
	}
}

static ALWAYS_INLINE void advance(struct pair_key *key, const struct branch_log *log, s64 index,
				  bool singly)
{
	if (singly)
		*key = (struct pair_key){ log->blocks[-index], { 0, log->targets[-index] } };
	else
		pair_advance(key, log, index);
}

static ALWAYS_INLINE void count(struct pair_counts *counts, const struct path_source *source,
				struct branch_log log, u64 start, bool singly)
{
	struct pair_key key = { LOG_INDIRECT, { 0, start } }, ahead = key;
	struct path_step absent[2 * BATCH];
	size_t nr_absent = 0;

	make_room(counts, source);
	for (u32 first = 0; first < log.nr; first += BATCH) {
		u32 nr = MIN(log.nr - first, BATCH);
		struct pair *pairs[BATCH];

		/* The cache misses of a batch overlap. */
		for (u32 i = 0; i < nr; i++) {
			advance(&ahead, &log, first + i, singly);
			pairs[i] = &counts->pairs[pair_hash(&ahead, counts->bits)];
			__builtin_prefetch(pairs[i], 1);
		}
		for (u32 i = 0; i < nr; i++) {
			advance(&key, &log, first + i, singly);
			if (likely(pairs_equal(&pairs[i]->key, &key) &&
				   pairs[i]->count - 1 < UINT32_MAX - 1))
				pairs[i]->count++;
			else
				absent[nr_absent++].pair = key;
		}
		if (nr_absent >= BATCH / 4 || (nr_absent && first + nr == log.nr)) {
			admit(counts, source, absent, nr_absent);
			nr_absent = 0;
		}
	}
}

u64 pairs_count(struct pair_counts *counts, const struct path_source *source, struct branch_log log,
		u64 start)
{
	count(counts, source, log, start, false);
	return log.nr ? branch_log_target(source->cache, &log, log.nr - 1) : start;
}

void pairs_count_singly(struct pair_counts *counts, const struct path_source *source,
			struct branch_log log)
{
	count(counts, source, log, 0, true);
}
