// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/workspace.h"

#include <sys/mman.h>

#include "util/base/clock.h"
#include "util/soft/x86/agent-image.h"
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
	shape.index = place_part(&shape.size, 2 * shape.max_blocks * sizeof(u32), CACHE_LINE);
	shape.blocks = place_part(&shape.size, shape.max_blocks * sizeof(struct block), CACHE_LINE);
	if (second == COUNTING)
		shape.counters = place_part(&shape.size, shape.max_blocks * sizeof(s64),
					    CACHE_LINE);
	shape.code = place_part(&shape.size, ROUTINES_SIZE + NR_STREAMS * stream_size, PAGE);
	return shape;
}

u64 shared_file_size(const struct workspace_plan *plan)
{
	u64 size = (u64)plan->nr_large * plan->large.size + (u64)plan->nr_small * plan->small.size;

	return ALIGN_UP(GUARD_SIZE + AGENT_ROOM + size, HUGE_PAGE_SIZE);
}

/* At a multiple of HUGE_PAGE_SIZE. */
static u8 *map_aligned(int fd, u64 size)
{
	u8 *room = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED)
		return room;
	munmap(room, size + HUGE_PAGE_SIZE);
	return mmap(room + -(uintptr_t)room % HUGE_PAGE_SIZE, size, PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
}

bool workspaces_open(struct workspaces *all, const struct workspace_plan *plan,
		     struct shared_file file)
{
	u8 *memory = map_aligned(file.fd, shared_file_size(plan));

	if (memory == MAP_FAILED)
		return false;
	memcpy(memory + GUARD_SIZE, agent_image, agent_image_size);
	*all = (struct workspaces){ .plan = plan, .memory = memory, .file = file };
	return true;
}

static void settle(struct workspace *workspace, struct evidence *evidence)
{
	pairs_settle(&workspace->pairs, evidence);
	block_counters_settle(&workspace->counters, &workspace->cache, evidence);
}

void workspaces_close(struct workspaces *all, struct evidence *evidence)
{
	vec_for_each(workspace, &all->used) {
		settle(*workspace, evidence);
		free(*workspace);
	}
	vec_free(&all->used);
	vec_free(&all->huge_pages);
	if (all->memory)
		munmap(all->memory, shared_file_size(all->plan));
	all->memory = NULL;
}

/* From the end of the file, which is the nearest to a position-independent program. */
static u64 slot_offset(const struct workspace_plan *plan, u32 index)
{
	u64 nr_large = MIN(index + 1, plan->nr_large), nr_small = index + 1 - nr_large;

	return shared_file_size(plan) - nr_large * plan->large.size - nr_small * plan->small.size +
	       SLOT_START;
}

struct workspace *workspaces_add(struct workspaces *all)
{
	const struct workspace_plan *plan = all->plan;
	u64 offset = slot_offset(plan, all->used.nr);
	struct workspace *workspace;
	struct code_cache *cache;

	if (all->used.nr == plan->nr_large + plan->nr_small)
		return NULL;
	workspace = xcalloc(1, sizeof(*workspace));
	workspace->slot_address = all->file.writable + offset;
	cache = &workspace->cache;
	cache->slot = (struct slot *)(all->memory + offset);
	cache->shape = all->used.nr < plan->nr_large ? plan->large : plan->small;
	cache->code_address = all->file.executable + offset + cache->shape.code;
	cache->routines = emit_routines(&(struct emitter){ .code = cache_code(cache) });
	cache->slot->agent = all->file.executable + GUARD_SIZE;
	vec_push(&all->used, workspace);
	return workspace;
}

static void size_index(struct workspace *workspace, u32 blocks)
{
	struct code_cache *cache = &workspace->cache;
	u32 capacity = 1;

	while (capacity < MIN(blocks, cache->shape.max_blocks))
		capacity *= 2;
	cache->index_mask = 2 * capacity - 1;
	cache->slot->cache = *cache;
	cache->slot->cache.slot = (struct slot *)(uintptr_t)workspace->slot_address;
}

void workspace_grow(struct workspace *workspace, u32 blocks)
{
	struct code_cache *cache = &workspace->cache;
	u32 *index = cache_index_entry(cache, 0), nr = cache_nr_blocks(cache);
	bool *is_indexed = xcalloc(cache->shape.max_blocks, sizeof(*is_indexed));

	for (u32 at = 0; at <= cache->index_mask; at++) {
		u32 entry = index[at];

		if (entry)
			is_indexed[cache_number_of(cache, cache_block(cache, entry - 1))] = true;
	}
	size_index(workspace, blocks);
	memset(index, 0, (cache->index_mask + 1) * sizeof(*index));
	/* In their order, as a search must find the oldest first. */
	for (u32 number = 0; number < nr; number++) {
		if (is_indexed[number])
			cache_add_to_index(cache, cache_block(cache, number));
	}
	free(is_indexed);
}

void workspace_flush(struct workspace *workspace, struct evidence *evidence, u32 blocks)
{
	struct code_cache *cache = &workspace->cache;

	settle(workspace, evidence);
	workspace->blocks_seen = 0;
	cache->seed = (u32)monotonic_ns();
	cache->slot->state = (struct cache_state){ 0 };
	size_index(workspace, blocks);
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
