// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/path.h"

#include <sys/mman.h>

#include "util/data/abi.h"
#include "util/soft/discover.h"

#define PROMOTE_EVERY 32
#define FEWEST_PAIR_BITS 12
#define MOST_PAIR_BITS 21
#define PAIRS_PER_STEP 4
#define BATCH 64
#define HASH_FACTOR 0x9e3779b97f4a7c15

/*
 * Two log entries in a row name an edge. Counting them in a direct-mapped table takes no look at
 * the blocks, and keeps up with the program.
 */
struct pair {
	struct pair_key {
		u64 entries;
		u64 targets[2];
	} key;
	u32 edge, count;
};

static const u8 branch_types[] = {
	[X86_JCC] = PERF_BR_COND,	  [X86_LOOP] = PERF_BR_COND,
	[X86_JMP] = PERF_BR_UNCOND,	  [X86_CALL] = PERF_BR_CALL,
	[X86_JMP_INDIRECT] = PERF_BR_IND, [X86_CALL_INDIRECT] = PERF_BR_IND_CALL,
	[X86_RET] = PERF_BR_RET,	  [X86_UNMOVABLE] = PERF_BR_UNKNOWN,
};

static bool can_fall_through(const struct block *block)
{
	return block->kind <= X86_LOOP || block->kind == X86_SYSCALL;
}

static void note_block(struct tally *tally, struct cache *cache, const struct block *block)
{
	const struct region *region = space_region(cache->space, block->pc);

	tally_instructions(tally, space_spot(cache->space, block->pc), block->starts);
	if (region && !region->has_file && !(block->flags & BLOCK_KEPT)) {
		tally_keep_code(tally, cache->space->pid, block->pc,
				cache->source.v + block->source, block->size);
		cache->blocks[block - cache->blocks].flags |= BLOCK_KEPT;
	}
}

/* Adds up the blocks from @pc to the branch at @end. False if no path leads there. */
static bool walk(struct tally *tally, struct cache *cache, u64 pc, u64 end, struct edge *edge)
{
	edge->first_not_taken = tally->not_taken.nr;
	while (pc <= end) {
		const struct block *block = cache_find(cache, pc) ?: discover_now(cache, pc);

		if (!block)
			return false;
		note_block(tally, cache, block);
		edge->instructions += __builtin_popcountll(block->starts);
		edge->loads += block->loads;
		edge->stores += block->stores;
		edge->points += !!(block->flags & BLOCK_HAS_POINT);
		edge->stripes |= block_stripes(block);
		if (pc + block->last == end)
			return true;
		if (!can_fall_through(block))
			return false;
		if (block->kind == X86_JCC || block->kind == X86_LOOP) {
			vec_push(&tally->not_taken, space_spot(cache->space, pc + block->last));
			edge->nr_not_taken++;
		}
		pc += block->size;
	}
	return false;
}

static u32 find_edge(struct tally *tally, struct cache *cache, u64 start,
		     const struct block *branch, u64 target)
{
	struct space *space = cache->space;
	u64 end = branch->pc + branch->last;
	struct edge found = {
		.key = { space_spot(space, start), space_spot(space, end),
			 space_spot(space, target) },
		.type = branch_types[branch->kind],
		.branch_size = branch->size - branch->last,
	};
	size_t known = tally->not_taken.nr;
	struct edge *edge;

	if (found.key.start == NO_SPOT || found.key.target == NO_SPOT ||
	    found.key.end - found.key.start != end - start ||
	    !walk(tally, cache, start, end, &found)) {
		tally->not_taken.nr = known;
		return NO_EDGE;
	}
	edge = hash_get(&tally->edges, found.key);
	if (!edge->instructions)
		*edge = found;
	else
		tally->not_taken.nr = known;
	discover_later(cache, target);
	return edge - tally->edges.v;
}

static void settle_pair(struct path_reader *reader, const struct pair *pair)
{
	if (pair->count && pair->edge != NO_EDGE)
		reader->tally->edges.v[pair->edge].count += (double)pair->count;
}

static void settle_pairs(struct path_reader *reader)
{
	for (size_t i = 0; reader->pairs && i < BIT(reader->pair_bits); i++)
		settle_pair(reader, &reader->pairs[i]);
	free(reader->pairs);
	reader->pairs = NULL;
}

void path_settle(struct path_reader *reader)
{
	settle_pairs(reader);
	reader->pair_bits = 0;
	hash_free(&reader->steps);
}

static struct step *new_step(struct path_reader *reader, struct cache *cache, u64 start, u32 number,
			     u64 target)
{
	struct step *step = hash_get(&reader->steps, { start, target, number });

	/* The target may lie in code that was mapped a moment ago. */
	if (cache->space->maps_outdated)
		space_refresh(cache->space);
	step->edge = number < cache->nr_blocks ? find_edge(reader->tally, cache, start,
							   &cache->blocks[number], target) :
						 NO_EDGE;
	return step;
}

static struct step *take_step(struct path_reader *reader, struct cache *cache,
			      const struct branch_log *log, s64 index, u64 *start)
{
	u32 number = log->blocks[-index] % MAX_BLOCKS;
	u64 from = *start;

	*start = branch_log_target(cache, log, index);
	return hash_find(&reader->steps, { from, *start, number }) ?:
		       new_step(reader, cache, from, number, *start);
}

static void keep_up_with(struct path_reader *reader, const struct cache *cache)
{
	if (reader->generation != cache->generation)
		path_settle(reader);
	reader->generation = cache->generation;
}

void path_read(struct path_reader *reader, struct cache *cache, struct branch_log log,
	       hop_vec *hops)
{
	u64 start = log.nr ? branch_log_target(cache, &log, 0) : 0;

	keep_up_with(reader, cache);
	hops->nr = 0;
	for (u32 i = 1; i < log.nr; i++) {
		struct step *step = take_step(reader, cache, &log, i, &start);
		const struct block *block = &cache->blocks[step->key.block];

		/* So the busiest targets tend to lead their chains. */
		if ((log.blocks[-(s64)i] & LOG_INDIRECT) && !(step->visits++ % PROMOTE_EVERY))
			sieve_promote(&cache->sieve, start);
		vec_push(hops,
			 { .from = block->pc + block->last, .to = start, .edge = step->edge });
	}
}

/* The target of an entry if it is indirect, else 0; without a branch that would be mispredicted. */
static u64 logged_target(const struct branch_log *log, s64 index)
{
	return log->targets[-index] & (u64)((s64)(s32)log->blocks[-index] >> 63);
}

static struct pair *find_pair(const struct path_reader *reader, const struct pair_key *key)
{
	u64 hash = (key->entries + (key->targets[0] << 20) + (key->targets[1] << 7)) * HASH_FACTOR;

	return &reader->pairs[hash >> (64 - reader->pair_bits)];
}

static bool counts(const struct pair *pair, const struct pair_key *key)
{
	return !((pair->key.entries ^ key->entries) | (pair->key.targets[0] ^ key->targets[0]) |
		 (pair->key.targets[1] ^ key->targets[1])) &&
	       pair->count - 1 < UINT32_MAX - 1;
}

static void advance(struct pair_key *key, const struct branch_log *log, s64 index)
{
	key->entries = key->entries << 32 | log->blocks[-index];
	key->targets[0] = key->targets[1];
	key->targets[1] = logged_target(log, index);
}

/* It stays as small as it can, for the sake of the CPU's caches. */
static void make_room_for_pairs(struct path_reader *reader)
{
	if (reader->pairs && (reader->steps.nr * PAIRS_PER_STEP <= BIT(reader->pair_bits) ||
			      reader->pair_bits >= MOST_PAIR_BITS))
		return;
	settle_pairs(reader);
	reader->pair_bits = MAX(reader->pair_bits + 1, FEWEST_PAIR_BITS);
	reader->pairs = xcalloc(BIT(reader->pair_bits), sizeof(*reader->pairs));
	madvise((void *)ALIGN_DOWN((uintptr_t)reader->pairs, 4096),
		BIT(reader->pair_bits) * sizeof(*reader->pairs), MADV_HUGEPAGE);
}

u64 path_count(struct path_reader *reader, struct cache *cache, struct branch_log log, u64 start)
{
	struct pair_key key = { LOG_INDIRECT, { 0, start } }, ahead = key;

	keep_up_with(reader, cache);
	make_room_for_pairs(reader);
	for (u32 first = 0; first < log.nr; first += BATCH) {
		u32 nr = MIN(log.nr - first, BATCH);
		struct pair *pairs[BATCH];

		/* The cache misses of a batch overlap. */
		for (u32 i = 0; i < nr; i++) {
			advance(&ahead, &log, first + i);
			pairs[i] = find_pair(reader, &ahead);
			__builtin_prefetch(pairs[i], 1);
		}
		for (u32 i = first; i < first + nr; i++) {
			struct pair *pair = pairs[i - first];

			advance(&key, &log, i);
			if (unlikely(!counts(pair, &key))) {
				u64 from = i ? branch_log_target(cache, &log, i - 1) : start;

				settle_pair(reader, pair);
				*pair = (struct pair){
					key, take_step(reader, cache, &log, i, &from)->edge, 0
				};
			}
			pair->count++;
		}
	}
	return log.nr ? branch_log_target(cache, &log, log.nr - 1) : start;
}
