// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/ahead.h"

#include "util/base/clock.h"
#include "util/soft/discover.h"

#define MOST_BLOCKS_AHEAD 480000
#define LONGEST_FUNCTION_NS 2e6 /* of more, we were probably not running */
#define SEEN_RANKS 3 /* where the program has been */
#define SURE_RANKS 7
#define DOUBTFUL_RANKS 6

static bool translate_one(struct engine *engine, struct code *code, u32 rank_limit)
{
	u64 start = monotonic_ns();

	if (code_is_covered(code))
		rank_limit = MIN(rank_limit, SEEN_RANKS);
	if (!code->cache || !discover_next(code_cache(code), rank_limit))
		return false;
	cache_fault_in(code_cache(code));
	governor_charge_work(&engine->governor,
			     MIN((double)(monotonic_ns() - start), LONGEST_FUNCTION_NS));
	return true;
}

/* The fuller the caches, and the dearer our time, the surer code must be to run. */
static u32 ranks_worth_translating(const struct engine *engine)
{
	size_t blocks = 0;
	double room;

	vec_for_each(code, &engine->codes)
		blocks += (*code)->cache && !(*code)->common ? (*code)->cache->nr_blocks : 0;
	vec_for_each(common, &engine->commons)
		blocks += (*common)->cache ? (*common)->cache->nr_blocks : 0;
	room = 1 - (double)blocks / MOST_BLOCKS_AHEAD;
	if (room <= 0 || !governor_allows_work(&engine->governor))
		return 0;
	return SURE_RANKS +
	       !governor_is_contended(&engine->governor) * room * room * DOUBTFUL_RANKS;
}

bool ahead_translate(struct engine *engine)
{
	u32 ranks = ranks_worth_translating(engine);

	vec_for_each(code, &engine->codes) {
		if (translate_one(engine, *code, ranks))
			return true;
	}
	return false;
}
