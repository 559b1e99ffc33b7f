// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/huge-pages.h"

#include <sys/mman.h>

#define ADVICE_COLLAPSE 25 /* since Linux 6.1; it needs no setting that allows huge pages */
/* With fewer, most of the memory would be wasted. */
#define FEWEST_BLOCKS 30000
#define AHEAD (256u << 10)

/* Of a workspace, from its slot. */
struct used_part {
	u32 start, used, size;
};

/* Each page gets one try, as an old kernel or a lack of memory will not soon pass. */
static bool collapse(struct workspace *workspace, u32 page)
{
	volatile u8 *start = workspace->segment.memory + (size_t)page * HUGE_PAGE_SIZE;

	if ((page + 1) * HUGE_PAGE_SIZE > workspace->segment.size)
		return false;
	vec_for_each(tried, &workspace->huge_pages) {
		if (*tried == page)
			return false;
	}
	vec_push(&workspace->huge_pages, page);
	/* The kernel passes over a range that has no page yet. */
	(void)start[HUGE_PAGE_SIZE - 1];
	return !madvise((void *)start, HUGE_PAGE_SIZE, ADVICE_COLLAPSE);
}

static bool advance_in(struct workspace *workspace, struct used_part part)
{
	u64 start = (u8 *)cache_part(&workspace->cache, part.start) - workspace->segment.memory;
	u64 end = start + MIN((u64)part.used + AHEAD, part.size);

	for (u64 page = start / HUGE_PAGE_SIZE; page * HUGE_PAGE_SIZE < end; page++) {
		if (collapse(workspace, page))
			return true;
	}
	return false;
}

bool huge_pages_advance(struct workspace *workspace)
{
	const struct code_cache *cache = &workspace->cache;
	const struct shape *shape = &cache->shape;
	u32 nr_blocks = cache_nr_blocks(cache);
	u32 tables = shape->index - shape->sieves + cache_index_size(cache) * sizeof(u32);
	struct used_part parts[2 + NR_STREAMS] = {
		{ shape->blocks, nr_blocks * sizeof(struct cached_block),
		  shape->max_blocks * sizeof(struct cached_block) },
		{ shape->sieves, tables, tables },
	};

	if (nr_blocks < FEWEST_BLOCKS)
		return false;
	for (int stream = 0; stream < NR_STREAMS; stream++)
		parts[2 + stream] = (struct used_part){ shape->code + stream_start(cache, stream),
							cache->slot->state.used[stream],
							shape->stream_size };
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (advance_in(workspace, parts[i]))
			return true;
	}
	return false;
}
