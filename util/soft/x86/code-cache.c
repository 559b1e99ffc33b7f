// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/code-cache.h"

#include <string.h>

void cache_add_to_index(const struct code_cache *cache, const struct cached_block *block)
{
	u32 at = index_start(block->pc, block->flavour), last = at + cache_index_size(cache) - 1;

	while (*cache_index_entry(cache, at) && at != last)
		at++;
	__atomic_store_n(cache_index_entry(cache, at),
			 index_tag(block->pc, block->flavour) | (cache_number_of(cache, block) + 1),
			 __ATOMIC_RELEASE);
}

static ALWAYS_INLINE struct cached_block *find(const struct code_cache *cache, u64 pc,
					       enum flavour flavour,
					       const struct range_so_far *range)
{
	u32 start = index_start(pc, flavour), tag = index_tag(pc, flavour);

	for (u32 tries = 0; tries < cache_index_size(cache); tries++) {
		u32 entry = *cache_index_entry(cache, start + tries);
		struct cached_block *block = cache_block(cache, entry - 1);

		if (!entry)
			break;
		if ((entry ^ tag) >> INDEX_NUMBER_BITS || block->pc != pc ||
		    block->flavour != flavour)
			continue;
		if (!range ||
		    (block_range_start(block) == range->start && block->previous == range->counted))
			return block;
	}
	return NULL;
}

struct cached_block *cache_find(const struct code_cache *cache, u64 pc, enum flavour flavour)
{
	return find(cache, pc, flavour, NULL);
}

struct cached_block *cache_find_entry(const struct code_cache *cache, u64 pc, enum flavour flavour,
				      struct range_so_far range)
{
	return flavour == COUNTING ? find(cache, pc, COUNTING, &range) :
				     cache_find(cache, pc, flavour);
}

const struct cached_block *cache_find_source(const struct code_cache *cache, u64 pc)
{
	const struct cached_block *block = cache_find(cache, pc, LOGGING);

	if (block)
		return block->replacement ? cache_block(cache, block->replacement - 1) : block;
	return cache->shape.second == COUNTING ? cache_find(cache, pc, COUNTING) : NULL;
}

size_t cache_source(const struct code_cache *cache, const struct cached_block *block,
		    u8 bytes[BLOCK_MOST_BYTES])
{
	u32 at = block->at[STREAM_COLD], size = block->size;

	if (at > stream_start(cache, NR_STREAMS) - BLOCK_MOST_BYTES)
		return 0;
	memcpy(bytes, cache_code(cache) + at, BLOCK_MOST_BYTES);
	return MIN(size, BLOCK_MOST_BYTES);
}

static u32 block_at_full_log(const struct code_cache *cache)
{
	return *(u32 *)cache_part(cache, SLOT_LOG_START);
}

u64 cache_site_pc(const struct code_cache *cache, u32 site)
{
	const struct cached_block *block = cache_block(cache, site >> EXIT_BITS);

	switch (site % BIT(EXIT_BITS)) {
	case EXIT_TAKEN:
		return block_target(block);
	case EXIT_ONWARD:
		return block->pc + block->size;
	case EXIT_POINT:
		return block->pc + block->point;
	case EXIT_STALE:
	case EXIT_UNMOVABLE:
		return block->pc;
	case EXIT_FULL_LOG:
		block = cache_block(cache, block_at_full_log(cache));
		return block->pc + block->last;
	default:
		return cache->slot->pc;
	}
}

struct range_so_far cache_range(const struct code_cache *cache, u32 number, enum progress progress,
				u64 pc)
{
	const struct cached_block *block =
		cache_block(cache, progress == COUNTED_BY_CALLER ? cache->slot->caller : number);

	if (progress == BRANCHED || block->flavour != COUNTING)
		return (struct range_so_far){ .start = pc };
	return (struct range_so_far){
		.start = block_range_start(block),
		.counted = progress != NOT_COUNTED && block_is_counted(block) ?
				   cache_number_of(cache, block) + 1 :
				   block->previous,
	};
}

struct range_so_far cache_site_range(const struct code_cache *cache, u32 site)
{
	enum exit exit = site % BIT(EXIT_BITS);
	u32 number = exit == EXIT_FULL_LOG ? block_at_full_log(cache) : site >> EXIT_BITS;

	if (exit == EXIT_AT_PC)
		return cache->slot->range;
	return cache_range(cache, number, progress_at_exit(cache_block(cache, number), exit),
			   cache_site_pc(cache, site));
}

const struct readable_span *span_around(const struct readable_span *spans, size_t nr, u64 address)
{
	for (; nr > 1; nr -= nr / 2)
		spans += spans[nr / 2].start <= address ? nr / 2 : 0;
	return nr && address >= spans->start && address < spans->end ? spans : NULL;
}
