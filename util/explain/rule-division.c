// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/cpu-model.h"
#include "util/explain/iteration.h"
#include "util/explain/slow-insns.h"

static bool has_fixed_divisor(struct hot_code *code, const struct slow_insns *found)
{
	const struct iteration_step *step = NULL;
	struct iteration iteration;
	bool fixed;

	if (iteration_through(&iteration, code, found->worst_node))
		step = iteration_step_of(&iteration, found->worst);
	fixed = step && step->fixed_source && iteration_is_usual(&iteration, code);
	iteration_free(&iteration);
	return fixed;
}

static void describe(struct inquiry *inquiry, struct finding *finding,
		     const struct slow_insns *found)
{
	struct hot_code *code = &inquiry->code;
	bool is_root = strstr(instruction_text(inquiry, finding->place), "sqrt");
	bool fixed = !is_root && has_fixed_divisor(code, found);

	finding->summary = is_root ? "A square root takes the block's time" :
				     "A divide takes the block's time";
	if (code->has_cycles)
		add_evidence(inquiry, finding, code->cycles_basis, "each takes %s cycles",
			     figure_text(inquiry, slow_insns_cycles(found)));
	if (fixed)
		add_evidence(inquiry, finding, BASIS_MODELLED,
			     "the divisor is the same in every iteration");
	if (is_root)
		advise(finding, "Compare squares, where only the order matters",
		       "Let the loop vectorise with -fno-math-errno, or refine an approximate reciprocal root");
	else if (found->worst->effects.is_float)
		advise(finding,
		       fixed ? "Take the reciprocal before the loop and multiply, by hand or with -freciprocal-math" :
			       "Bring terms over one denominator, to divide less often",
		       "Vectorise the loop, to divide several elements in the time of one");
	else
		advise(finding,
		       "Make the divisor a power of two and mask, or a constant that the compiler sees",
		       fixed ? "Work out a multiplier and a shift once, before the loop, as libdivide does" :
			       "Where the value is below twice the divisor, compare and subtract instead");
}

void find_division(struct inquiry *inquiry, const struct hot_group *group)
{
	struct slow_insns found = { 0 };
	struct finding *finding = NULL;

	slow_insns_find(&found, &inquiry->code, group, CATEGORY_DIVIDE);
	/* More than any divide takes is a wait for its operand. */
	if (!inquiry->code.has_cycles || slow_insns_cycles(&found) <= SLOWEST_DIVIDE)
		finding = slow_insns_claim(inquiry, &found, found.time);
	if (finding)
		describe(inquiry, finding, &found);
	region_free(&found.region);
}
