// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/explain/cpu-model.h"
#include "util/explain/loop-figures.h"

#define LEAST_TRIPS 16
#define LEAST_LIKELIHOOD 0.9

/* What a loop does with consecutive memory. */
struct streams {
	unsigned int widest; /* access, in bytes */
	bool in_vectors, stores;
	const struct hot_insn *arithmetic; /* the first on what it loaded */
};

static bool is_arithmetic(enum insn_category category)
{
	return (category >= CATEGORY_ADD && category <= CATEGORY_SHIFT) ||
	       category == CATEGORY_CONVERT || category == CATEGORY_SELECT;
}

/* False if something stands in the way of vectors. */
static bool find_streams(const struct iteration *iteration, struct streams *streams)
{
	vec_for_each(step, &iteration->steps) {
		const struct insn_effects *effects = &step->insn->effects;
		bool carries = effects->reads & BIT(REG_FLAGS) && effects->category == CATEGORY_ADD;

		if (step->pattern > ACCESS_FIXED && !step->consecutive)
			return false;
		if (carries || effects->category == CATEGORY_CRYPTO ||
		    effects->category == CATEGORY_ATOMIC || effects->category == CATEGORY_OTHER ||
		    (effects->category == CATEGORY_DIVIDE && !effects->is_float))
			return false;
		if (step->consecutive) {
			streams->widest = MAX(streams->widest, effects->access_size);
			streams->stores |= effects->stores;
		}
		if (!step->uses_data || !is_arithmetic(effects->category))
			continue;
		streams->arithmetic = streams->arithmetic ?: step->insn;
		if (effects->vector_bits && effects->category != CATEGORY_LOGIC) {
			streams->in_vectors = true;
			streams->widest = MAX(streams->widest, effects->vector_bits / 8u);
		}
	}
	streams->in_vectors |= streams->widest >= 16;
	return streams->widest && streams->arithmetic;
}

/* A sum, a minimum or the like can be split over lanes. Any other chain through the data cannot. */
static bool has_recurrence(const struct iteration *iteration)
{
	u64 categories = 0;

	vec_for_each(index, &iteration->chain) {
		const struct iteration_step *step = &iteration->steps.v[*index];

		if (step->insn->effects.stores && step->pattern != ACCESS_FIXED)
			return true;
		categories |= BIT(step->insn->effects.category);
	}
	categories &= ~(BIT(CATEGORY_MOVE) | BIT(CATEGORY_COMPARE));
	return categories & (categories - 1);
}

static void describe(struct inquiry *inquiry, struct finding *finding,
		     const struct streams *streams, unsigned int cpu_bits)
{
	add_evidence(
		inquiry, finding, BASIS_MODELLED,
		"it goes through consecutive memory %u bits at a time, and the CPU has vectors of %u or more",
		streams->widest * 8, cpu_bits);
	if (streams->in_vectors) {
		finding->summary = "The loop uses narrower vectors than the CPU has";
		advise(finding, "Build with -march=x86-64-v3, or -march=native",
		       "Or give the function __attribute__((target_clones(\"avx2\", \"default\")))");
		return;
	}
	finding->summary = "A long loop does scalar arithmetic on consecutive memory";
	advise(finding,
	       streams->stores ?
		       "Let it vectorise: build with -O3 -march=native, and declare the pointers restrict" :
		       "Let it vectorise: build with -O3 -march=native, and -ffast-math for a sum of floats",
	       "Ask the compiler what stops it: -fopt-info-vec-missed, or -Rpass-analysis=loop-vectorize");
}

void find_scalar_loop(struct inquiry *inquiry, const struct hot_group *group,
		      const struct loop *loop, const struct iteration *iteration)
{
	const struct hot_code *code = &inquiry->code;
	unsigned int cpu_bits = cpu_vector_bits(code->stacks->header);
	struct place place = hot_code_start(code, loop->header);
	struct streams streams = { 0 };
	struct finding *finding = NULL;
	struct loop_figures figures;

	if (group->has_inner_loops || iteration->calls ||
	    iteration->likelihood < LEAST_LIKELIHOOD || !find_streams(iteration, &streams) ||
	    streams.widest * 8 >= cpu_bits || has_recurrence(iteration))
		return;
	loop_figures_of(&figures, code, group, loop, iteration);
	place.address = streams.arithmetic->address;
	/* Where another cause has most of the time, vectors would wait just as long. */
	if (figures.trips >= LEAST_TRIPS && !figures.exits_on_data &&
	    figures.region.unclaimed > figures.region.time / 2)
		finding = finding_claim(inquiry, &figures.region, place,
					figures.region.unclaimed *
						(1 - 8.0 * streams.widest / cpu_bits),
					BASIS_MODELLED);
	if (finding) {
		add_iteration_evidence(inquiry, finding, &figures, iteration);
		if (figures.trips_are_sure && isfinite(figures.trips))
			add_evidence(inquiry, finding, code->count_basis,
				     "it makes %s trips for each entry",
				     figure_text(inquiry, figures.trips));
		describe(inquiry, finding, &streams, cpu_bits);
	}
	region_free(&figures.region);
}
