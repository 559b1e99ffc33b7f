// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/decode/path.h"

#include "util/soft/x86/block.h"
#include "util/soft/x86/range.h"

/* Little of what a step needs is in the CPU's caches, so the misses of a batch should overlap. */
#define BATCH 32

/* The region that was asked for last. */
struct nearby {
	u64 start, size;
	location_t location;
};

static ALWAYS_INLINE location_t location_at(const struct code_map *map, struct nearby *nearby,
					    u64 address)
{
	if (unlikely(address - nearby->start >= nearby->size)) {
		const struct code_region *region = code_map_region(map, address);

		if (!region)
			return NO_LOCATION;
		*nearby = (struct nearby){ region->mapping.start,
					   region->mapping.end - region->mapping.start,
					   location_of(region->object, region->mapping.offset) };
	}
	return nearby->location + (address - nearby->start);
}

static u64 target_of(const struct code_cache *cache, u32 entry, u64 logged)
{
	return entry & LOG_INDIRECT ? logged : block_target(cache_block(cache, entry));
}

static void find_addresses(const struct path_source *source, struct nearby *nearby,
			   struct path_step *step)
{
	const struct pair_key *pair = &step->pair;
	const struct cached_block *block = cache_block(source->cache, (u32)pair->entries);

	step->start = block->flavour == COUNTING ?
			      block_range_start(block) :
			      target_of(source->cache, pair->entries >> 32, pair->targets[0]);
	step->from = block->pc + block->last;
	step->to = target_of(source->cache, (u32)pair->entries, pair->targets[1]);
	step->key.start = location_at(source->map, nearby, step->start);
	step->key.end = location_at(source->map, nearby, step->from);
	step->key.target = location_at(source->map, nearby, step->to);
	if (pair->entries & LOG_GAP)
		step->key.start = NO_LOCATION;
}

/* The agent's copy is what ran, and outlives the process. A long range may begin before it. */
static size_t read_code(const void *context, u64 pc, u8 *bytes)
{
	const struct path_source *source = context;
	const struct cached_block *block = cache_find_source(source->cache, pc);

	if (block)
		return cache_source(source->cache, block, bytes);
	return source->map ? code_map_read(source->map, pc, bytes, BLOCK_MOST_BYTES) : 0;
}

u32 path_find_edge(const struct path_source *source, const struct path_step *step)
{
	struct evidence *evidence = source->evidence;
	struct range_edge *edge = hash_find(&evidence->edges, step->key);
	struct range_edge found;

	if (edge)
		return edge - evidence->edges.v;
	found = (struct range_edge){ .key = step->key };
	if (step->key.start == NO_LOCATION || step->key.target == NO_LOCATION ||
	    step->key.end - step->key.start != step->from - step->start ||
	    !range_describe(evidence, read_code, source, step->start, step->from, &found))
		return NO_EDGE;
	*hash_get(&evidence->edges, step->key) = found;
	return evidence->edges.nr - 1;
}

static void resolve_batch(const struct path_source *source, struct path_step *steps, size_t nr)
{
	struct nearby nearby = { 0 };

	for (size_t i = 0; i < nr; i++) {
		__builtin_prefetch(cache_block(source->cache, (u32)steps[i].pair.entries));
		__builtin_prefetch(cache_block(source->cache, steps[i].pair.entries >> 32));
	}
	for (size_t i = 0; i < nr; i++) {
		find_addresses(source, &nearby, &steps[i]);
		hash_prefetch_slot(&source->evidence->edges, &steps[i].key);
	}
	for (size_t i = 0; i < nr; i++)
		hash_prefetch_entry(&source->evidence->edges, &steps[i].key);
	for (size_t i = 0; i < nr; i++)
		steps[i].edge_number = path_find_edge(source, &steps[i]);
}

void path_resolve(const struct path_source *source, struct path_step *steps, size_t nr)
{
	const struct evidence *evidence = source->evidence;

	/* The last target may lie in code that was mapped a moment ago. */
	if (source->map->maps_outdated)
		code_map_refresh(source->map);
	for (size_t first = 0; first < nr; first += BATCH)
		resolve_batch(source, steps + first, MIN(nr - first, BATCH));
	for (struct path_step *step = steps; step < steps + nr; step++)
		step->edge = step->edge_number == NO_EDGE ? NULL :
							    &evidence->edges.v[step->edge_number];
}

static u32 find_step(struct path *path, const struct pair_key *key, u32 bits)
{
	u32 at = pair_hash(key, bits), *table = path->table.v;

	for (; table[at]; at = (at + 1) % BIT(bits)) {
		if (likely(pairs_equal(&path->steps.v[table[at] - 1].pair, key)))
			return table[at] - 1;
	}
	vec_reserve(&path->steps, path->steps.nr + 1);
	path->steps.v[path->steps.nr].pair = *key;
	path->steps.v[path->steps.nr].visits = 0;
	path->steps.v[path->steps.nr].first_visit = path->branches.nr;
	table[at] = ++path->steps.nr;
	return path->steps.nr - 1;
}

static void note_opening(struct path *path, const struct cached_block *block)
{
	path->opening.return_address = block_calls(block) ? block->pc + block->size : 0;
	path->opening.returns = block->kind == X86_RET;
}

void path_read(const struct path_source *source, struct branch_log log, struct path *path)
{
	u32 bits = 33 - __builtin_clz(log.nr | 1);
	struct pair_key key = { 0 };

	path->branches.nr = path->steps.nr = path->table.nr = 0;
	if (log.nr < 2)
		return;
	vec_extend(&path->table, BIT(bits));
	vec_reserve(&path->branches, log.nr);
	pair_advance(&key, &log, 0);
	note_opening(path, cache_block(source->cache, (u32)key.entries));
	for (u32 i = 1; i < log.nr; i++) {
		u32 step;

		pair_advance(&key, &log, i);
		step = find_step(path, &key, bits);
		path->steps.v[step].visits++;
		path->branches.v[path->branches.nr++] = (struct taken_branch){ .step = step };
	}
	path_resolve(source, path->steps.v, path->steps.nr);
	vec_for_each(step, &path->steps) {
		if (step->edge && step->edge->nr_not_taken)
			__builtin_prefetch(
				&source->evidence->not_taken.v[step->edge->first_not_taken]);
	}
}

void path_free(struct path *path)
{
	vec_free(&path->branches);
	vec_free(&path->steps);
	vec_free(&path->table);
}

void path_keep_code(const struct path_source *source, u32 *seen)
{
	for (u32 nr = cache_nr_blocks(source->cache); *seen < nr; ++*seen) {
		const struct cached_block *block = cache_block(source->cache, *seen);
		const struct code_region *region = block->flags & BLOCK_CHECKED ?
							   code_map_region(source->map, block->pc) :
							   NULL;
		u8 bytes[BLOCK_MOST_BYTES];

		if (region && !region->has_file)
			evidence_keep_code(source->evidence, source->map->pid, block->pc, bytes,
					   cache_source(source->cache, block, bytes));
	}
}
