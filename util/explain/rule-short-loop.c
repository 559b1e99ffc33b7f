// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/explain/cpu-model.h"
#include "util/explain/loop-figures.h"

#define FEW_TRIPS 8
#define ENTRY_COST 3.0 /* cycles to set a loop up, and to fall out of it */
#define LEAST_OVERHEAD 0.25 /* of the loop's cycles */
#define MOST_FOR_A_BYTE 12 /* instructions; more is real work */
#define MOST_INNER_MISSES 0.25 /* of the loop's cycles */
#define WORD 8

/* The bytes that an iteration advances by, if it goes through memory only in single bytes. */
static u64 bytes_a_step(const struct iteration *iteration)
{
	u64 bytes = 0;

	vec_for_each(step, &iteration->steps) {
		if (step->pattern != ACCESS_STRIDED)
			continue;
		if (step->insn->effects.access_size != 1 || !step->consecutive)
			return 0;
		bytes = MAX(bytes, (u64)labs(step->stride));
	}
	/* A table that the bytes index cannot be read a word at a time. */
	vec_for_each(step, &iteration->steps) {
		if (step->pattern > ACCESS_STRIDED)
			return 0;
	}
	return iteration->steps.nr <= MOST_FOR_A_BYTE * bytes ? bytes : 0;
}

/* A few trips of such a loop cover many items, and are the cure already. */
static bool uses_vectors(const struct iteration *iteration)
{
	vec_for_each(step, &iteration->steps) {
		if (step->insn->effects.vector_bits && step->consecutive)
			return true;
	}
	return false;
}

/* A missed exit is paid for after the loop. */
static void add_exits(struct region *region, const struct hot_code *code,
		      const struct hot_group *group)
{
	vec_for_each(node, &group->nodes) {
		const struct arcs arcs = flow_arcs_from(&code->loops.flow, *node);

		vec_for_each(arc, &arcs)
			region_add(region, code, arc->to);
	}
}

/* They are part of this finding, and make none of their own. */
static void claim_exit_misses(struct hot_code *code, const struct hot_group *group)
{
	vec_for_each(node, &group->nodes) {
		if (hot_code_leaves_loop(code, *node))
			code->blocks.v[*node].misses = 0;
	}
}

static void describe(struct inquiry *inquiry, struct finding *finding,
		     const struct loop_figures *figures, bool by_bytes)
{
	const struct hot_code *code = &inquiry->code;
	double entries = figures->iterations / fmax(figures->trips, 1);

	if (figures->trips_are_sure)
		add_evidence(inquiry, finding, code->count_basis,
			     "it makes %s trips for each entry",
			     figure_text(inquiry, figures->trips));
	if (figures->trips_are_sure && figures->exit_misses >= entries / 20)
		add_evidence(inquiry, finding, code->miss_basis,
			     "its end is mispredicted in %.0f%% of the entries",
			     fmin(percent_of(figures->exit_misses, entries), 100));
	if (!by_bytes) {
		finding->summary = "The loop makes too few trips to pay for starting and ending";
		advise(finding,
		       "Give it a constant trip count, with padding or a case for each common count, so that it unrolls",
		       "Swap it with the loop around it, or join the two");
	} else if (figures->exits_on_data) {
		finding->summary = "The loop compares or scans byte by byte";
		advise(finding,
		       "Compare 8 bytes in a step: xor two words, and count the trailing zeros",
		       "Call memchr(), memcmp() or strlen(), which use vectors");
	} else {
		finding->summary = "The loop works byte by byte";
		advise(finding, "Take a word in a step, or call memcpy() or memset()",
		       "Let it vectorise: -O3, restrict pointers, and a bound in a local variable");
	}
}

void find_short_loop(struct inquiry *inquiry, const struct hot_group *group,
		     const struct loop *loop, const struct iteration *iteration)
{
	const struct hot_code *code = &inquiry->code;
	struct finding *finding = NULL;
	struct loop_figures figures;
	double own_cycles, saved = 0, entries, exit_cost, work;
	bool by_bytes;

	if (group->has_inner_loops || iteration->calls || uses_vectors(iteration))
		return;
	loop_figures_of(&figures, code, group, loop, iteration);
	own_cycles = figures.region.cycles;
	entries = figures.iterations / fmax(figures.trips, 1);
	exit_cost = figures.exit_misses * MISPREDICT_PENALTY;
	by_bytes = bytes_a_step(iteration) && figures.trips >= 2 &&
		   figures.inner_misses * MISPREDICT_PENALTY <= MOST_INNER_MISSES * own_cycles;
	if (figures.trips_are_sure && figures.trips <= FEW_TRIPS && figures.trips >= 1)
		saved = entries * ENTRY_COST + figures.iterations / 2 + exit_cost;
	/* Below an instruction a cycle the loop waits for something, and wider steps would too. */
	work = fmin(own_cycles - exit_cost, figures.iterations * (double)iteration->steps.nr);
	if (by_bytes)
		saved = fmax(saved, exit_cost + work * (1 - 1 / fmin(figures.trips, WORD)));
	if (exit_cost > own_cycles / 10)
		add_exits(&figures.region, code, group);
	saved = fmin(saved, figures.region.cycles * (1 - 1.0 / WORD));
	if (saved >= LEAST_OVERHEAD * own_cycles)
		finding = finding_claim(inquiry, &figures.region, hot_code_end(code, loop->test),
					region_time_of(&figures.region, saved), BASIS_MODELLED);
	if (finding) {
		add_iteration_evidence(inquiry, finding, &figures, iteration);
		describe(inquiry, finding, &figures, by_bytes);
		claim_exit_misses(&inquiry->code, group);
	}
	region_free(&figures.region);
}
