// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/anchor/anchoring.h"

#include "util/base/clock.h"
#include "util/soft/anchor/counted-shadow.h"
#include "util/soft/estimate/burst-weights.h"

/* A library that checks its own text does so as it is loaded. */
#define SHADOW_AFTER_NS 20e6
#define MOST_SHADOWS 12

#define TOLERATED_EXCESS 1.5
#define JUDGE_AFTER_NS 15e6

void counted_shadow_open_window(const struct anchored_process *process,
				struct counted_shadow *counted, u32 i)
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
				counted_shadow_open_window(&process, counted, i);
		}
	}
}

struct counted_shadow *counted_shadow_of(const struct anchored_process *process,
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
