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

/* The most frequent that fit in @allowed hits. If those are too rare, one more if it @must. */
static void place_some(const struct anchored_process *process, struct candidates *candidates,
		       double allowed, bool must)
{
	double hits = hits_of_placed(process->anchoring, candidates);
	u32 anchored_visits = 0;
	int nr_placed = 0;

	vec_sort(&candidates->table, compare_visits);
	vec_for_each(candidate, &candidates->table) {
		if (nr_placed == MOST_NEW_PER_BURST)
			break;
		/* Branches with equal counts lie on one path, as a rule, and one tells of all. */
		anchored_visits = candidate->has_anchor ? candidate->visits : anchored_visits;
		if (!candidate->is_familiar || candidate->visits == anchored_visits ||
		    hits + candidate->visits > allowed ||
		    candidate->visits > MAX(allowed / FEWEST_ANCHORS_PER_BURST, 1) ||
		    !place(process, candidate->key))
			continue;
		hits += candidate->visits;
		anchored_visits = candidate->visits;
		nr_placed++;
	}
	for (size_t i = candidates->table.nr; hits < ENOUGH_HITS && i--;) {
		const struct candidate *candidate = &candidates->table.v[i];

		if (candidate->is_familiar && candidate->visits >= ENOUGH_HITS &&
		    (must || hits + candidate->visits <= allowed) && place(process, candidate->key))
			hits += candidate->visits;
	}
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
	if (process.anchoring->shadows.nr)
		place_some(&process, &candidates,
			   instructions * process.share / hit_instructions(&process), !is_timed);
	hash_free(&candidates.table);
}
