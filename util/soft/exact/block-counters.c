// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/block-counters.h"

bool block_counters_can_resume(const struct code_cache *cache, u64 range_start, u64 pc)
{
	for (u64 at = range_start; at < pc;) {
		const struct cached_block *block = cache_find_source(cache, at);

		if (!block || !block->size)
			return false;
		at += block->size;
	}
	return range_start <= pc;
}

static bool counts_its_branch(const struct cached_block *block)
{
	return block_is_counted(block) && !block_logs_target(block);
}

void block_counters_locate(struct block_counters *counters, const struct path_source *source)
{
	struct code_map *map = source->map;

	if (map->maps_outdated)
		code_map_refresh(map);
	for (u32 nr = cache_nr_blocks(source->cache); counters->blocks.nr < nr;) {
		const struct cached_block *block = cache_block(source->cache, counters->blocks.nr);
		struct range_edge_key key = { NO_LOCATION, NO_LOCATION, NO_LOCATION };

		if (counts_its_branch(block))
			key = (struct range_edge_key){
				code_map_locate(map, block_range_start(block)),
				code_map_locate(map, block->pc + block->last),
				block_is_indirect(block) ? ANY_TARGET :
							   code_map_locate(map, block_target(block))
			};
		vec_push(&counters->blocks, { .key = key });
	}
}

bool block_counters_leave(struct block_counters *counters, const struct code_cache *cache,
			  struct range_so_far range)
{
	u32 number = range.counted - 1;

	if (number >= counters->blocks.nr)
		return false;
	counters->blocks.v[number].stays++;
	if (!block_is_trigger(cache_block(cache, number)) || *cache_counter(cache, number) >= 0)
		return false;
	counters->blocks.v[number].periods++;
	*(u64 *)cache_counter(cache, number) += TRIGGER_PERIOD;
	return true;
}

double block_counters_weight(const struct path *path)
{
	double triggers = 0;

	vec_for_each(step, &path->steps)
		triggers += step->edge && step->edge->has_trigger ? step->visits : 0;
	/* The one that has fired belongs to the path too. */
	return TRIGGER_PERIOD * (path->branches.nr + 1.0) / (triggers + 1);
}

static void add_taken(const struct path_source *source, u32 number, struct range_edge_key key,
		      u64 taken)
{
	const struct cached_block *block = cache_block(source->cache, number);
	struct path_step step = { .start = block_range_start(block),
				  .from = block->pc + block->last,
				  .key = key };
	u32 edge = path_find_edge(source, &step);

	if (edge != NO_EDGE)
		source->evidence->edges.v[edge].count += (double)taken;
}

/* From the last, as a block is newer than the one before it in its range. */
void block_counters_settle(struct block_counters *counters, const struct code_cache *cache,
			   struct evidence *evidence)
{
	const struct path_source source = { .evidence = evidence, .cache = cache };

	for (u32 number = counters->blocks.nr; number--;) {
		const struct counted_block *known = &counters->blocks.v[number];
		const struct cached_block *block = cache_block(cache, number);
		u32 previous = block->previous - 1;
		u64 executions;

		if (!block_is_counted(block))
			continue;
		executions = cache_first_count(cache, number) + known->periods * TRIGGER_PERIOD -
			     *cache_counter(cache, number);
		if (previous < number)
			counters->blocks.v[previous].stays += executions;
		if (counts_its_branch(block) && executions > known->stays)
			add_taken(&source, number, known->key, executions - known->stays);
	}
	vec_free(&counters->blocks);
}
