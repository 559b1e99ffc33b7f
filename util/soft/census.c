// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/census.h"

bool census_can_resume(const struct cache *cache, u64 range_start, u64 pc)
{
	for (u64 at = range_start; at < pc;) {
		const struct block *block = cache_find_source(cache, at);

		if (!block || !block->size)
			return false;
		at += block->size;
	}
	return range_start <= pc;
}

static bool counts_direct_branch(const struct block *block)
{
	return block_is_counted(block) && !block_is_indirect(block);
}

void census_locate(struct census *census, const struct path_source *source)
{
	struct space *space = source->space;

	if (space->maps_outdated)
		space_refresh(space);
	for (u32 nr = cache_nr_blocks(source->cache); census->blocks.nr < nr;) {
		const struct block *block = cache_block(source->cache, census->blocks.nr);
		struct edge_key key = { NO_SPOT, NO_SPOT, NO_SPOT };

		if (counts_direct_branch(block))
			key = (struct edge_key){ space_spot(space, block_range_start(block)),
						 space_spot(space, block->pc + block->last),
						 space_spot(space, block_target(block)) };
		vec_push(&census->blocks, { .key = key });
	}
}

bool census_leave(struct census *census, const struct cache *cache, struct range_so_far range)
{
	u32 number = range.counted - 1;

	if (number >= census->blocks.nr)
		return false;
	census->blocks.v[number].stays++;
	if (!block_is_trigger(cache_block(cache, number)) || *cache_counter(cache, number) >= 0)
		return false;
	census->blocks.v[number].periods++;
	*(u64 *)cache_counter(cache, number) += TRIGGER_PERIOD;
	return true;
}

double census_weight(const struct path *path)
{
	double triggers = 0;

	vec_for_each(step, &path->steps)
		triggers += step->edge && step->edge->has_trigger ? step->visits : 0;
	/* The one that has fired belongs to the path too. */
	return TRIGGER_PERIOD * (path->hops.nr + 1.0) / (triggers + 1);
}

static void add_taken(const struct path_source *source, u32 number, struct edge_key key, u64 taken)
{
	const struct block *block = cache_block(source->cache, number);
	struct step step = { .start = block_range_start(block),
			     .from = block->pc + block->last,
			     .key = key };
	u32 edge = path_find_edge(source, &step);

	if (edge != NO_EDGE)
		source->tally->edges.v[edge].count += (double)taken;
}

/* From the last, as a block is newer than the one before it in its range. */
void census_settle(struct census *census, const struct cache *cache, struct tally *tally)
{
	const struct path_source source = { .tally = tally, .cache = cache };

	for (u32 number = census->blocks.nr; number--;) {
		const struct census_block *known = &census->blocks.v[number];
		const struct block *block = cache_block(cache, number);
		u32 previous = block->previous - 1;
		u64 executions;

		if (!block_is_counted(block))
			continue;
		executions = cache_first_count(cache, number) + known->periods * TRIGGER_PERIOD -
			     *cache_counter(cache, number);
		if (previous < number)
			census->blocks.v[previous].stays += executions;
		if (counts_direct_branch(block) && executions > known->stays)
			add_taken(&source, number, known->key, executions - known->stays);
	}
	vec_free(&census->blocks);
}
