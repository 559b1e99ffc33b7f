// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/anchor/choice.h"

#include "util/data/abi.h"
#include "util/soft/anchor/counted-shadow.h"

#define SHADOW_FOR_SHARE 0.05 /* of a burst's instructions */
#define SHORTEST_LONG_BRANCH 5
/* Several anchors with fewer hits tell more than one with many. */
#define FEWEST_ANCHORS_PER_BURST 8
#define MOST_NEW_PER_BURST 6
#define ENOUGH_HITS 4 /* in a burst, to tell its speed */

static void want_shadows(const struct anchored_process *process, const struct path *path,
			 double instructions)
{
	struct anchoring *anchoring = process->anchoring;
	double *in_region = xcalloc(process->map->regions.nr + 1, sizeof(*in_region));

	vec_for_each(step, &path->steps) {
		const struct code_region *region = code_map_region(process->map, step->from);

		if (region && step->edge)
			in_region[region - process->map->regions.v] += (double)step->visits *
								       step->edge->instructions;
	}
	vec_for_each(wanted, &anchoring->wanted) {
		const struct code_region *region = code_map_region(process->map, wanted->address);

		if (region)
			in_region[region - process->map->regions.v] = 0;
	}
	vec_for_each(region, &process->map->regions) {
		if (in_region[region - process->map->regions.v] > SHADOW_FOR_SHARE * instructions &&
		    !counted_shadow_of(process, region) &&
		    anchor_rules_file(process->rules, process->map, region))
			vec_push(&anchoring->wanted,
				 { region->mapping.start, process->user_ns, false });
	}
	free(in_region);
}

struct candidate {
	u64 key; /* the site */
	u32 visits;
	bool is_familiar; /* another burst has seen it too */
	bool has_anchor;
};

struct candidates {
	HASH(struct candidate) table;
};

static int compare_visits(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(b->visits, a->visits) ?: COMPARE(b->has_anchor, a->has_anchor);
}

static bool place(const struct anchored_process *process, u64 site)
{
	const struct code_region *region = code_map_region(process->map, site);
	struct counted_shadow *counted = region ? counted_shadow_of(process, region) : NULL;
	struct long_branch branch;
	struct anchor *anchor;
	u32 i;

	if (!counted || (process->is_threaded && !counted->shadow.header.cpu_number_at) ||
	    !anchor_rules_allow(process->rules, process->map, site, &branch))
		return false;
	anchor = shadow_anchor_for(&counted->shadow, process->map, &branch);
	if (!anchor || anchor->is_placed)
		return false;
	i = anchor - counted->shadow.anchors;
	if (process->user_ns < counted->states[i].resting_until_ns ||
	    (counted->states[i].resting_until_ns &&
	     !shadow_read_hits(&counted->shadow, process->map)) ||
	    !shadow_place(&counted->shadow, process->map, anchor))
		return false;
	counted_shadow_open_window(process, counted, i);
	return true;
}

static double hits_of_placed(const struct anchoring *anchoring, struct candidates *candidates)
{
	double hits = 0;

	vec_for_each(counted, &anchoring->shadows) {
		for (u32 i = 0; i < (*counted)->shadow.nr_anchors; i++) {
			const struct anchor *anchor = &(*counted)->shadow.anchors[i];
			struct candidate *seen = hash_find(&candidates->table, anchor->branch.site);

			if (!anchor->is_placed || !seen)
				continue;
			seen->has_anchor = true;
			hits += seen->visits;
		}
	}
	return hits;
}

struct placement {
	const struct anchored_process *process;
	double hits, allowed; /* in the burst at hand */
	int nr_placed;
};

/* The most frequent that fit. */
static void place_fitting(struct placement *placement, const struct candidate *first,
			  const struct candidate *end)
{
	u32 anchored_visits = 0;

	for (const struct candidate *candidate = first;
	     candidate < end && placement->nr_placed < MOST_NEW_PER_BURST; candidate++) {
		/* Branches with equal counts lie on one path, as a rule, and one tells of all. */
		anchored_visits = candidate->has_anchor ? candidate->visits : anchored_visits;
		if (!candidate->is_familiar || candidate->visits == anchored_visits ||
		    placement->hits + candidate->visits > placement->allowed ||
		    candidate->visits > MAX(placement->allowed / FEWEST_ANCHORS_PER_BURST, 1) ||
		    !place(placement->process, candidate->key))
			continue;
		placement->hits += candidate->visits;
		anchored_visits = candidate->visits;
		placement->nr_placed++;
	}
}

/*
 * If none that fits tells the burst's speed, the cheapest that does is placed if it @must. Rare
 * branches come last, as the stub of one may take the room of a neighbour's.
 */
static void place_some(const struct anchored_process *process, struct candidates *candidates,
		       double allowed, bool must)
{
	struct placement placement = { process, hits_of_placed(process->anchoring, candidates),
				       allowed, 0 };
	const struct candidate *all = candidates->table.v;
	size_t nr_frequent;

	vec_sort(&candidates->table, compare_visits);
	nr_frequent = vec_bisect(&candidates->table, each, each->visits >= ENOUGH_HITS);
	place_fitting(&placement, all, all + nr_frequent);
	for (size_t i = nr_frequent; placement.hits < ENOUGH_HITS && i--;) {
		if (all[i].is_familiar && (must || placement.hits + all[i].visits <= allowed) &&
		    place(process, all[i].key))
			placement.hits += all[i].visits;
	}
	place_fitting(&placement, all + nr_frequent, all + candidates->table.nr);
}

void anchoring_choose(struct anchored_process process, const struct path *path, bool is_timed)
{
	struct candidates candidates = { 0 };
	double instructions = 0;

	if (!process.may_have_anchors)
		return;
	vec_for_each(step, &path->steps) {
		const struct range_edge *edge = step->edge;
		struct candidate *candidate;

		if (!edge)
			continue;
		instructions += (double)step->visits * edge->instructions;
		if (edge->branch_size < SHORTEST_LONG_BRANCH || edge->type == PERF_BR_IND ||
		    edge->type == PERF_BR_IND_CALL)
			continue;
		candidate = hash_get(&candidates.table, step->from);
		candidate->visits += step->visits;
		candidate->is_familiar |= edge->bursts > 1;
	}
	want_shadows(&process, path, instructions);
	if (process.anchoring->shadows.nr && candidates.table.nr)
		place_some(&process, &candidates,
			   instructions * process.share / hit_instructions(&process), !is_timed);
	hash_free(&candidates.table);
}
