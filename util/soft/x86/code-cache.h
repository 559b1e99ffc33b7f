/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looks into translated code, for the agent and for the recorder. */
#ifndef BRPERF_SOFT_X86_CODE_CACHE_H
#define BRPERF_SOFT_X86_CODE_CACHE_H

#include "util/base/random.h"
#include "util/soft/x86/block.h"

/*
 * The program can write to all of
 * it, so nothing found there leads out of its workspace.
 */

static inline void *cache_part(const struct code_cache *cache, u32 offset)
{
	return (u8 *)cache->slot + offset;
}

static inline u8 *cache_code(const struct code_cache *cache)
{
	return cache_part(cache, cache->shape.code);
}

static inline u32 stream_start(const struct code_cache *cache, enum stream stream)
{
	return ROUTINES_SIZE + stream * cache->shape.stream_size;
}

static inline u32 sieve_offset(const struct code_cache *cache, enum flavour flavour)
{
	return cache->shape.sieves + sieve_of(flavour) * cache->shape.sieve_size;
}

static inline u32 cache_nr_blocks(const struct code_cache *cache)
{
	u32 nr = __atomic_load_n(&cache->slot->state.nr_blocks, __ATOMIC_ACQUIRE);

	return MIN(nr, cache->shape.max_blocks);
}

static inline struct cached_block *cache_block(const struct code_cache *cache, u32 number)
{
	return (struct cached_block *)cache_part(cache, cache->shape.blocks) +
	       (number & (cache->shape.max_blocks - 1));
}

static inline u32 cache_number_of(const struct code_cache *cache, const struct cached_block *block)
{
	return block - cache_block(cache, 0);
}

static inline s64 *cache_counter(const struct code_cache *cache, u32 number)
{
	return (s64 *)cache_part(cache, cache->shape.counters) +
	       (number & (cache->shape.max_blocks - 1));
}

static inline bool cache_is_function_entry(const struct code_cache *cache, u64 pc)
{
	const u64 *entries = cache_part(cache, cache->shape.entries);

	for (u32 i = 0; i < MIN(cache->slot->nr_entries, MAX_FUNCTION_ENTRIES); i++) {
		if (entries[i] == pc)
			return true;
	}
	return false;
}

/* A trigger begins anywhere in its period, so that every execution has the same chance. */
static inline s64 cache_first_count(const struct code_cache *cache, u32 number)
{
	if (!block_is_trigger(cache_block(cache, number)))
		return 0;
	return random_below(&(struct random){ number + cache->seed }, TRIGGER_PERIOD);
}

/*
 * An entry of the index has 1 + a block's number, below a tag that spares most looks at other
 * blocks. Neighbours in the program are neighbours there.
 */
#define INDEX_NUMBER_BITS 21

static inline u32 index_tag(u64 pc, enum flavour flavour)
{
	return (u32)((pc * 2 + flavour) * 0x9e3779b9) >> INDEX_NUMBER_BITS << INDEX_NUMBER_BITS;
}

static inline u32 index_start(u64 pc, enum flavour flavour)
{
	return (pc >> 2) + ((u32)((pc >> 8) * 2 + flavour) * 0x9e3779b9 >> 8);
}

/* The index is never more than half full. */
static inline u32 cache_index_size(const struct code_cache *cache)
{
	return 2 * cache->shape.max_blocks;
}

static inline u32 *cache_index_entry(const struct code_cache *cache, u32 at)
{
	return (u32 *)cache_part(cache, cache->shape.index) + (at & (cache_index_size(cache) - 1));
}

void cache_add_to_index(const struct code_cache *cache, const struct cached_block *block);
/* The first block that was made for @pc, or NULL. */
struct cached_block *cache_find(const struct code_cache *cache, u64 pc, enum flavour flavour);
/* The block by which @pc is entered, or NULL. Counting code has one for each @range. */
struct cached_block *cache_find_entry(const struct code_cache *cache, u64 pc, enum flavour flavour,
				      struct range_so_far range);
/* One that has the newest copy of the code at @pc, or NULL. */
const struct cached_block *cache_find_source(const struct code_cache *cache, u64 pc);
/* Copies what a block was translated from, and gives its size. */
size_t cache_source(const struct code_cache *cache, const struct cached_block *block,
		    u8 bytes[BLOCK_MOST_BYTES]);
/* Where the program is, when it has left translated code at @site. */
u64 cache_site_pc(const struct code_cache *cache, u32 site);

/* How far a block has got with its range. */
enum progress {
	NOT_COUNTED,
	COUNTED,
	COUNTED_BY_CALLER, /* in a call that several blocks share */
	BRANCHED, /* so a new range begins */
};

static inline enum progress progress_at_exit(const struct cached_block *block, enum exit exit)
{
	bool branched = exit == EXIT_TAKEN || exit == EXIT_INDIRECT ||
			(exit == EXIT_ONWARD && block_calls(block));

	return branched ? BRANCHED : COUNTED;
}

/* In or after block @number, at @pc. */
struct range_so_far cache_range(const struct code_cache *cache, u32 number, enum progress progress,
				u64 pc);
/* The range that goes with cache_site_pc(). */
struct range_so_far cache_site_range(const struct code_cache *cache, u32 site);
/* NULL if @address is in none of the @nr sorted @spans. */
const struct readable_span *span_around(const struct readable_span *spans, size_t nr, u64 address);

#endif
