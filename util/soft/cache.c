// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/cache.h"

#include <string.h>

struct block *cache_find(const struct cache *cache, u64 pc, enum flavour flavour)
{
	u32 start = index_start(pc, flavour), tag = index_tag(pc, flavour);

	for (u32 tries = 0; tries < cache->index_mask; tries++) {
		u32 entry = *cache_index_entry(cache, start + tries);
		struct block *block = cache_block(cache, entry - 1);

		if (!entry)
			break;
		if (!((entry ^ tag) >> INDEX_NUMBER_BITS) && block->pc == pc &&
		    block->flavour == flavour)
			return block;
	}
	return NULL;
}

size_t cache_source(const struct cache *cache, const struct block *block,
		    u8 bytes[BLOCK_MOST_BYTES])
{
	u32 at = block->at[STREAM_COLD], size = block->size;

	if (at > stream_start(cache, NR_STREAMS) - BLOCK_MOST_BYTES)
		return 0;
	memcpy(bytes, cache_code(cache) + at, BLOCK_MOST_BYTES);
	return MIN(size, BLOCK_MOST_BYTES);
}

u64 cache_site_pc(const struct cache *cache, u32 site)
{
	const struct block *block = cache_block(cache, site >> EXIT_BITS);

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
		block = cache_block(cache, *(u32 *)cache_part(cache, SLOT_LOG_START));
		return block->pc + block->last;
	default:
		return cache->slot->pc;
	}
}

const struct readable_span *span_around(const struct readable_span *spans, size_t nr, u64 address)
{
	for (; nr > 1; nr -= nr / 2)
		spans += spans[nr / 2].start <= address ? nr / 2 : 0;
	return nr && address >= spans->start && address < spans->end ? spans : NULL;
}
