// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/anchoring.h"

#include "util/base/clock.h"
#include "util/soft/estimate/burst-weights.h"

/* A library that checks its own text does so as it is loaded. */
#define SHADOW_AFTER_NS 20e6
#define MOST_SHADOWS 12
#define SHADOW_FOR_SHARE 0.05 /* of a burst's instructions */

/* What a hit costs is mostly one more taken branch, and a line in each of the caches. */
#define HIT_INSTRUCTIONS 20.0
#define HIT_BY_CPU_INSTRUCTIONS 26.0
/* Several anchors with fewer hits tell more than one with many. */
#define FEWEST_ANCHORS_PER_BURST 8
#define MOST_NEW_PER_BURST 6
#define ENOUGH_HITS 4 /* in a burst, to tell its speed */
#define TOLERATED_EXCESS 1.5
#define JUDGE_AFTER_NS 15e6
#define SHORTEST_LONG_BRANCH 5

struct anchor_state {
	size_t window; /* while it is placed */
	u64 hits_at_start, hits_at_reading;
	double started_at_ns, resting_until_ns; /* of the process's user time */
};

struct counted_shadow {
	struct shadow shadow;
	struct anchor_state states[ANCHORS_PER_SHADOW];
	location_t text;
	bool is_retired;
	bool must_stay; /* the program may have copied a branch that leads there */
};

static double hit_instructions(const struct anchored_process *process)
{
	return process->is_threaded ? HIT_BY_CPU_INSTRUCTIONS : HIT_INSTRUCTIONS;
}

static void open_window(const struct anchored_process *process, struct counted_shadow *counted,
			u32 i)
{
	const struct anchor *anchor = &counted->shadow.anchors[i];
	u64 now = monotonic_ns();

	counted->states[i] = (struct anchor_state){ .window = process->bursts->windows.nr,
						    .hits_at_start = anchor->hits,
						    .hits_at_reading = anchor->hits,
						    .started_at_ns = process->user_ns };
	vec_push(&process->bursts->windows,
		 { .site = code_map_locate(process->map, anchor->branch.site),
		   .process = process->number,
		   .from = now,
		   .until = now });
}

static void retire(const struct anchored_process *process, struct counted_shadow *counted)
{
	for (u32 i = 0; i < counted->shadow.nr_anchors; i++) {
		if (counted->shadow.anchors[i].is_placed)
			shadow_withdraw(&counted->shadow, process->map,
					&counted->shadow.anchors[i]);
	}
	counted->is_retired = true;
}

static struct counted_shadow *add_shadow(const struct anchored_process *process,
					 const struct shadow *shadow)
{
	struct counted_shadow *counted = xcalloc(1, sizeof(*counted));

	counted->shadow = *shadow;
	counted->text = code_map_locate(process->map, shadow_text(shadow));
	vec_push(&process->anchoring->shadows, counted);
	return counted;
}

static const struct counted_shadow *shadow_around(const struct anchoring *anchoring, u64 address)
{
	vec_for_each(counted, &anchoring->shadows) {
		if ((*counted)->shadow.start <= address && address < (*counted)->shadow.end)
			return *counted;
	}
	return NULL;
}

void anchoring_adopt(struct anchored_process process)
{
	vec_for_each(region, &process.map->regions) {
		struct counted_shadow *counted;
		struct shadow shadow;

		if (!region->shadow_shift ||
		    shadow_around(process.anchoring, region->mapping.start) ||
		    !shadow_adopt(&shadow, process.map, region))
			continue;
		counted = add_shadow(&process, &shadow);
		shadow_read_hits(&counted->shadow, process.map);
		for (u32 i = 0; i < shadow.nr_anchors; i++) {
			if (shadow.anchors[i].is_placed)
				open_window(&process, counted, i);
		}
	}
}

static struct counted_shadow *shadow_of(const struct anchored_process *process,
					const struct code_region *region)
{
	vec_for_each(counted, &process->anchoring->shadows) {
		if (!(*counted)->is_retired &&
		    shadow_text(&(*counted)->shadow) == region->mapping.start)
			return *counted;
	}
	return NULL;
}

static bool has_foreign_shadow(const struct anchored_process *process)
{
	vec_for_each(region, &process->map->regions) {
		if (region->shadow_shift &&
		    !shadow_around(process->anchoring, region->mapping.start))
			return true;
	}
	return false;
}

enum skip anchoring_at_stop(struct anchored_process process, struct tracee *tracee,
			    const struct registers *registers)
{
	if (!process.may_have_anchors)
		return SKIP_NONE;
	if (anchor_rules_catch_reader(process.rules, process.map, registers))
		anchoring_read(process);
	vec_for_each(wanted, &process.anchoring->wanted) {
		const struct code_region *region = code_map_region(process.map, wanted->address);
		const struct anchored_file *file;
		struct shadow shadow;
		enum skip skip;

		if (wanted->was_tried || process.user_ns - wanted->since_ns < SHADOW_AFTER_NS)
			continue;
		wanted->was_tried = true;
		file = anchor_rules_file(process.rules, process.map, region);
		if (!file || process.anchoring->shadows.nr >= MOST_SHADOWS ||
		    has_foreign_shadow(&process))
			continue;
		skip = shadow_map(
			&shadow, tracee, registers,
			(struct shadow_request){ { region->mapping.start, region->mapping.end },
						 !file->moves_heap,
						 process.is_threaded });
		if (!skip)
			add_shadow(&process, &shadow);
		return skip == SKIP_THREAD_LEFT ? skip : SKIP_NONE;
	}
	return SKIP_NONE;
}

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
		    !shadow_of(process, region) &&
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
	struct counted_shadow *counted = region ? shadow_of(process, region) : NULL;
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
	open_window(process, counted, i);
	return true;
}

static double hits_of_placed(const struct anchoring *anchoring, struct candidates *candidates)
{
	double hits = 0;

	vec_for_each(counted, &anchoring->shadows) {
		for (u32 i = 0; i < (*counted)->shadow.nr_anchors; i++) {
			const struct anchor *anchor = &(*counted)->shadow.anchors[i];
			struct candidate *seen = hash_find(&candidates->table,
								 anchor->branch.site);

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
		if (!candidate->is_familiar || candidate->visits == anchored_visits || hits + candidate->visits > allowed ||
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

static bool is_still_safe(const struct anchored_process *process, struct counted_shadow *counted)
{
	u64 text = shadow_text(&counted->shadow);
	const struct code_region *region = code_map_region(process->map, text);

	/* An inherited one's text is not relied on until the first burst. */
	counted->must_stay |= !region || region->may_change ||
			      code_map_locate(process->map, text) != counted->text ||
			      (region->relied_on &&
			       !anchor_rules_file(process->rules, process->map, region));
	return !counted->must_stay && process->may_have_anchors &&
	       (!process->is_threaded || counted->shadow.header.cpu_number_at);
}

static void extend_windows(const struct anchored_process *process, struct counted_shadow *counted)
{
	u64 now = monotonic_ns();

	for (u32 i = 0; i < counted->shadow.nr_anchors; i++) {
		const struct anchor_state *state = &counted->states[i];
		struct anchor_window *window;

		if (!counted->shadow.anchors[i].is_placed)
			continue;
		window = &process->bursts->windows.v[state->window];
		window->until = now;
		window->hits = (double)(counted->shadow.anchors[i].hits - state->hits_at_start);
		window->user_ns = process->user_ns - state->started_at_ns;
	}
}

struct recent_hits {
	struct counted_shadow *counted;
	u32 number;
	double hits;
};

static int compare_hits(const void *a, const void *b)
{
	return COMPARE(((const struct recent_hits *)a)->hits,
		       ((const struct recent_hits *)b)->hits);
}

/* The most frequent rest for so long that their mean cost is a part of the share. */
static void rest_the_costliest(const struct anchored_process *process)
{
	double ns = process->user_ns - process->anchoring->read_at_ns;
	double allowed = ns * process->cycles_per_ns * GUESSED_IPC * process->share /
			 hit_instructions(process);
	VEC(struct recent_hits) all = { 0 };
	double hits = 0;

	vec_for_each(counted, &process->anchoring->shadows) {
		for (u32 i = 0; i < (*counted)->shadow.nr_anchors; i++) {
			const struct anchor *anchor = &(*counted)->shadow.anchors[i];
			struct anchor_state *state = &(*counted)->states[i];

			if (anchor->is_placed)
				vec_push(&all, { *counted, i,
						 (double)(anchor->hits - state->hits_at_reading) });
			state->hits_at_reading = anchor->hits;
		}
	}
	vec_sort(&all, compare_hits);
	vec_for_each(recent, &all) {
		hits += recent->hits;
		if (hits <= TOLERATED_EXCESS * allowed)
			continue;
		shadow_withdraw(&recent->counted->shadow, process->map,
				&recent->counted->shadow.anchors[recent->number]);
		recent->counted->states[recent->number].resting_until_ns =
			process->user_ns + ns * MAX(2 * recent->hits / allowed, 1);
	}
	vec_free(&all);
	process->anchoring->read_at_ns = process->user_ns;
}

void anchoring_read(struct anchored_process process)
{
	vec_for_each(counted, &process.anchoring->shadows) {
		if ((*counted)->is_retired)
			continue;
		if (is_still_safe(&process, *counted)) {
			if (shadow_read_hits(&(*counted)->shadow, process.map))
				extend_windows(&process, *counted);
			continue;
		}
		retire(&process, *counted);
		process.anchoring->wanted.nr = 0;
	}
	if (process.user_ns - process.anchoring->read_at_ns >= JUDGE_AFTER_NS)
		rest_the_costliest(&process);
}

bool anchoring_holds(const struct anchoring *anchoring, u64 pc)
{
	return shadow_around(anchoring, pc);
}

u64 anchoring_native_pc(const struct anchoring *anchoring, u64 pc)
{
	const struct counted_shadow *counted = shadow_around(anchoring, pc);

	for (u32 i = 0; counted && i < counted->shadow.nr_anchors; i++) {
		u64 target = counted->shadow.anchors[i].branch.target;

		/* The timer names the instruction after the one that took the time. */
		if (target + counted->shadow.header.shift == pc)
			return target;
	}
	return 0;
}

void anchoring_withdraw(struct anchored_process process)
{
	anchoring_adopt(process);
	anchoring_read(process);
	vec_for_each(counted, &process.anchoring->shadows)
		retire(&process, *counted);
}

enum skip anchoring_unmap(struct anchoring *anchoring, struct tracee *tracee)
{
	enum skip skip = SKIP_NONE;

	vec_for_each(counted, &anchoring->shadows) {
		if (!skip && !(*counted)->must_stay)
			skip = shadow_unmap(&(*counted)->shadow, tracee);
	}
	return skip;
}

void anchoring_free(struct anchoring *anchoring)
{
	vec_for_each(counted, &anchoring->shadows)
		free(*counted);
	vec_free(&anchoring->shadows);
	vec_free(&anchoring->wanted);
}
