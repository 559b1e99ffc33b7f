// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/cpu-model.h"
#include "util/explain/loop-figures.h"

#define LEAST_LATENCY 2.5
#define LEAST_RUN 256 /* instructions; a CPU overlaps shorter runs with each other */
#define OUTWEIGHS 1.75 /* times the cycles that the instructions need to issue */
#define MODEL_SLACK 2.2 /* CPUs differ from the model by up to this factor */
#define SECOND_CACHE_SLACK 3.0 /* a chain of loads that goes further is the memory rule's */
#define MOST_LISTED 12

static void list_chain(struct inquiry *inquiry, struct finding *finding,
		       const struct iteration *iteration)
{
	struct finding_evidence *evidence = add_evidence(
		inquiry, finding, BASIS_MODELLED,
		"each iteration waits %s cycles for this chain, and could else issue in %s:",
		figure_text(inquiry, iteration->latency),
		figure_text(inquiry, (double)iteration->steps.nr / ISSUE_WIDTH));

	for (size_t i = 0; i < MIN(iteration->chain.nr, MOST_LISTED); i++) {
		struct place place = { finding->place.binary,
				       iteration->steps.v[iteration->chain.v[i]].insn->address };

		vec_push(&evidence->listing,
			 inquiry_printf(inquiry, "%-34s %s", instruction_text(inquiry, place),
					line_text(inquiry, place)));
	}
	if (iteration->chain.nr > MOST_LISTED)
		vec_push(&evidence->listing, inquiry_printf(inquiry, "and %zu more",
							    iteration->chain.nr - MOST_LISTED));
}

static bool follows_pointer(const struct iteration *iteration)
{
	vec_for_each(index, &iteration->chain) {
		if (iteration->steps.v[*index].pattern == ACCESS_CHAINED)
			return true;
	}
	return false;
}

static void choose_advice(struct finding *finding, const struct iteration *iteration)
{
	bool through_memory = false, sums_floats = true;

	vec_for_each(index, &iteration->chain) {
		const struct insn_effects *effects = &iteration->steps.v[*index].insn->effects;

		through_memory |= effects->stores;
		sums_floats &= effects->category == CATEGORY_MOVE ||
			       (effects->is_float && (effects->category == CATEGORY_ADD ||
						      effects->category == CATEGORY_FMA));
	}
	if (through_memory)
		advise(finding, "Keep the value in a local variable, and store it after the loop",
		       "Declare the pointers restrict, if the compiler must assume that they overlap");
	else if (follows_pointer(iteration))
		advise(finding,
		       "Make the chain shorter, or keep its items in an array, whose addresses need no load",
		       "Follow several chains in one loop");
	else if (sums_floats)
		advise(finding, "Sum into four or more variables in turn, and add those at the end",
		       "Or let the compiler do so: '#pragma omp simd reduction', or -ffast-math");
	else
		advise(finding, "Work on several independent streams in one loop, and combine them",
		       "Take several items in a step, or move work off the chain by reassociating");
}

static const struct hot_insn *slowest_link(const struct iteration *iteration)
{
	const struct hot_insn *slowest = iteration->steps.v[iteration->chain.v[0]].insn;

	vec_for_each(index, &iteration->chain) {
		const struct hot_insn *insn = iteration->steps.v[*index].insn;

		if (insn_latency(&insn->effects) > insn_latency(&slowest->effects))
			slowest = insn;
	}
	return slowest;
}

void find_dependency(struct inquiry *inquiry, const struct hot_group *group,
		     const struct loop *loop, const struct iteration *iteration)
{
	const struct hot_code *code = &inquiry->code;
	double issue = (double)iteration->steps.nr / ISSUE_WIDTH, latency = iteration->latency;
	struct place place = hot_code_start(code, loop->header);
	struct finding *finding = NULL;
	struct loop_figures figures;
	double cycles;

	if (!code->has_cycles || iteration->calls || !iteration_is_usual(iteration, code) ||
	    latency < LEAST_LATENCY || latency < OUTWEIGHS * issue)
		return;
	loop_figures_of(&figures, code, group, loop, iteration);
	place.address = slowest_link(iteration)->address;
	cycles = figures.cycles -
		 MISPREDICT_PENALTY *
			 ratio(figures.inner_misses + figures.exit_misses, figures.iterations);
	if (figures.trips * (double)iteration->steps.nr >= LEAST_RUN &&
	    cycles * MODEL_SLACK >= latency &&
	    cycles <= (follows_pointer(iteration) ? SECOND_CACHE_SLACK : MODEL_SLACK) * latency)
		finding = finding_claim(inquiry, &figures.region, place,
					figures.region.time * (1 - issue / latency) * cycles /
						figures.cycles,
					BASIS_MODELLED);
	if (finding) {
		finding->summary = "The loop is bound by a chain from one iteration to the next";
		add_iteration_evidence(inquiry, finding, &figures, iteration);
		list_chain(inquiry, finding, iteration);
		choose_advice(finding, iteration);
	}
	region_free(&figures.region);
}
