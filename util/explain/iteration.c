// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/iteration.h"

#define MOST_NODES_TRIED 256
#define MOST_STEPS 1024

struct search {
	const struct loops *loops;
	u32 loop, start;
	HASH(struct { u32 key; }) tried;
};

/* The busiest way on from @node that stays in the loop and has not been tried; or NULL. */
static const struct flow_arc *best_arc(const struct search *search, u32 node, double *total)
{
	const struct arcs arcs = flow_arcs_from(&search->loops->flow, node);
	const struct flow_arc *best = NULL;

	*total = 0;
	vec_for_each(arc, &arcs) {
		if (!loop_holds(search->loops, search->loop, arc->to))
			continue;
		*total += arc->count;
		if ((arc->to == search->start || !hash_find(&search->tried, arc->to)) &&
		    (!best || arc->count > best->count))
			best = arc;
	}
	return best;
}

static bool extend_path(struct search *search, struct iteration *iteration, u32 node,
			double likelihood)
{
	const struct flow_arc *arc;
	double total;

	hash_get(&search->tried, node);
	vec_push(&iteration->nodes, node);
	while (search->tried.nr < MOST_NODES_TRIED && (arc = best_arc(search, node, &total))) {
		iteration->likelihood = likelihood * arc->count / total;
		if (arc->to == search->start ||
		    extend_path(search, iteration, arc->to, iteration->likelihood))
			return true;
	}
	iteration->nodes.nr--;
	return false;
}

bool iteration_through(struct iteration *iteration, struct hot_code *code, u32 node)
{
	struct search search = { &code->loops, code->loops.innermost[node], .start = node };
	bool found;

	*iteration = (struct iteration){ 0 };
	found = search.loop != NO_LOOP && extend_path(&search, iteration, node, 1);
	hash_free(&search.tried);
	if (!found)
		return false;
	vec_for_each(on_path, &iteration->nodes) {
		const struct hot_insns insns = hot_code_insns(code, *on_path);

		if (!insns.nr || iteration->steps.nr + insns.nr > MOST_STEPS)
			return false;
		vec_for_each(insn, &insns)
			vec_push(&iteration->steps, { .insn = insn, .node = *on_path });
	}
	iteration_simulate(iteration);
	return true;
}

void iteration_free(struct iteration *iteration)
{
	vec_free(&iteration->nodes);
	vec_free(&iteration->steps);
	vec_free(&iteration->chain);
}

bool iteration_is_usual(const struct iteration *iteration, const struct hot_code *code)
{
	vec_for_each(node, &iteration->nodes) {
		if (code->loops.innermost[*node] != code->loops.innermost[iteration->nodes.v[0]])
			return false;
	}
	return iteration->likelihood > 0.5;
}

const struct iteration_step *iteration_step_of(const struct iteration *iteration,
					       const struct hot_insn *insn)
{
	vec_for_each(step, &iteration->steps) {
		if (step->insn == insn)
			return step;
	}
	return NULL;
}
