// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/loop-figures.h"

#include "util/explain/warm-cost.h"

#define SURE_PASSAGES 32

static bool exits_on_data(const struct hot_code *code, const struct iteration *iteration)
{
	vec_for_each(step, &iteration->steps) {
		if (step->insn->effects.category == CATEGORY_CONDITIONAL && step->uses_data &&
		    (iteration->nodes.nr == 1 || hot_code_leaves_loop(code, step->node) ||
		     flow_arcs_from(&code->loops.flow, step->node).nr == 1))
			return true;
	}
	return false;
}

void loop_figures_of(struct loop_figures *figures, const struct hot_code *code,
		     const struct hot_group *group, const struct loop *loop,
		     const struct iteration *iteration)
{
	*figures = (struct loop_figures){
		.iterations = code->blocks.v[loop->header].passes,
		.trips = loop_mean_trips(loop),
		.trips_are_sure = code->stacks->exact ||
				  loop->entries + loop->exits >= SURE_PASSAGES,
		.exits_on_data = exits_on_data(code, iteration),
	};
	region_add_all(&figures->region, code, &group->nodes);
	figures->cycles = ratio(figures->region.cycles, figures->iterations);
	vec_for_each(node, &group->nodes) {
		if (hot_code_leaves_loop(code, *node))
			figures->exit_misses += code->blocks.v[*node].misses;
		else
			figures->inner_misses += code->blocks.v[*node].misses;
	}
}

void add_iteration_evidence(struct inquiry *inquiry, struct finding *finding,
			    const struct loop_figures *figures, const struct iteration *iteration)
{
	struct warm_cost warm;

	if (inquiry->code.has_cycles)
		add_evidence(inquiry, finding, inquiry->code.cycles_basis,
			     "an iteration of %zu instructions takes %s cycles",
			     iteration->steps.nr, figure_text(inquiry, figures->cycles));
	if (iteration->nodes.nr == 1 && measure_warm_cost(inquiry, iteration->nodes.v[0], &warm))
		add_evidence(inquiry, finding, warm.basis, "it takes %s %s",
			     figure_text(inquiry, warm.cycles), warm.how);
}
