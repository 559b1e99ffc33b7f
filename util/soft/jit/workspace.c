// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/workspace.h"

#include "util/base/clock.h"
#include "util/soft/jit/agent-image.h"
#include "util/soft/x86/burst.h"
#include "util/soft/x86/routines.h"

#define PAGE 4096
#define STREAM_BYTES_PER_BLOCK 32
#define WIDE_SIEVE_FROM (16 * MIB) /* of a stream */

static u32 place_part(u32 *end, u32 size, u32 alignment)
{
	u32 start = ALIGN_UP(*end, alignment);

	*end = start + size;
	return start - SLOT_START;
}

struct shape shape_for(u32 log_capacity, u32 stream_size, enum flavour second)
{
	struct shape shape = {
		.log_capacity = log_capacity,
		.max_blocks = stream_size / STREAM_BYTES_PER_BLOCK,
		.stream_size = stream_size,
		.sieve_size = stream_size >= WIDE_SIEVE_FROM ? WIDE_SIEVE_SIZE : NARROW_SIEVE_SIZE,
		.size = SLOT_START + SLOT_LOG_START + (log_capacity + 1) * sizeof(u32),
		.second = second,
	};

	shape.targets = place_part(&shape.size, (log_capacity + 1) * sizeof(u64), CACHE_LINE);
	shape.sieves = place_part(&shape.size, NR_SIEVES * shape.sieve_size, CACHE_LINE);
	shape.spans = place_part(&shape.size, MAX_SPANS * sizeof(struct readable_span), CACHE_LINE);
	shape.entries = place_part(&shape.size, MAX_FUNCTION_ENTRIES * sizeof(u64), CACHE_LINE);
	shape.index = place_part(&shape.size, 2 * shape.max_blocks * sizeof(u32), CACHE_LINE);
	shape.blocks = place_part(&shape.size, shape.max_blocks * sizeof(struct cached_block),
				  CACHE_LINE);
	if (second == COUNTING)
		shape.counters = place_part(&shape.size, shape.max_blocks * sizeof(s64),
					    CACHE_LINE);
	shape.agent = place_part(&shape.size, ALIGN_UP(agent_image_size, PAGE), PAGE);
	shape.code = place_part(&shape.size, ROUTINES_SIZE + NR_STREAMS * stream_size, PAGE);
	return shape;
}

static void publish(struct workspace *workspace)
{
	struct code_cache *cache = &workspace->cache;

	cache->slot->cache = *cache;
	cache->slot->cache.slot = (struct slot *)(uintptr_t)cache->slot_address;
}

void workspace_set_up(struct workspace *workspace, struct shape shape)
{
	struct code_cache *cache = &workspace->cache;

	*cache = (struct code_cache){
		.slot = (struct slot *)(workspace->segment.memory + SLOT_START),
		.slot_address = workspace->writable + SLOT_START,
		.code_address = workspace->executable + SLOT_START + shape.code,
		.shape = shape,
	};
	memcpy(cache_part(cache, shape.agent), agent_image, agent_image_size);
	cache->routines = emit_routines(&(struct code_emitter){ .code = cache_code(cache) });
	cache->slot->agent = workspace->executable + shape_executable_start(&shape);
	cache->slot->cookie = monotonic_ns();
	workspace->spans_version = workspace->blocks_seen = 0;
	publish(workspace);
}

void workspace_close(struct workspace *workspace)
{
	segment_close(&workspace->segment);
	vec_free(&workspace->huge_pages);
}

bool workspace_is_full(const struct workspace *workspace)
{
	const struct code_cache *cache = &workspace->cache;

	return burst_outcome(cache->slot) == LEAVE_CACHE_FULL ||
	       cache_nr_blocks(cache) > cache->shape.max_blocks / 8 * 7;
}

bool workspace_is_spent(const struct workspace *workspace, const struct code_map *map)
{
	bool is_torn = workspace->cache.slot->state.is_changing;

	return is_torn || workspace->generation != map->generation || workspace_is_full(workspace);
}

void workspace_flush(struct workspace *workspace, const struct code_map *map)
{
	struct slot *slot = workspace->cache.slot;

	workspace->blocks_seen = 0;
	workspace->generation = map->generation;
	slot->state = (struct cache_state){ 0 };
	slot->reason = LEAVE_NOT_YET;
	publish(workspace);
}

void workspace_show(struct workspace *workspace, const struct code_map *map)
{
	struct code_cache *cache = &workspace->cache;
	u32 nr = MIN(map->spans.nr, MAX_SPANS);

	if (workspace->spans_version == map->spans_version || !nr)
		return;
	workspace->spans_version = map->spans_version;
	memcpy(cache_part(cache, cache->shape.spans), map->spans.v, nr * sizeof(*map->spans.v));
	cache->slot->nr_spans = nr;
}

void workspace_show_entries(struct workspace *workspace, const u64_vec *entries)
{
	struct code_cache *cache = &workspace->cache;
	u32 nr = MIN(entries->nr, MAX_FUNCTION_ENTRIES);

	if (nr)
		memcpy(cache_part(cache, cache->shape.entries), entries->v, nr * sizeof(u64));
	cache->slot->nr_entries = nr;
}

void workspace_seed(struct workspace *workspace, u32 seed)
{
	workspace->cache.seed = workspace->cache.slot->cache.seed = seed;
}
