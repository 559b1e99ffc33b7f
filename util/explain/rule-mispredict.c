// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/explain/cpu-model.h"
#include "util/explain/rule.h"

#define LEAST_RATE 0.02
#define LEAST_OF_WORST 0.1
/* With less spare time than this part of the modelled cost, the real predictor did better. */
#define LEAST_CONFIRMED 0.3
#define MOST_NAMED 3

struct missed {
	u32 node;
	double misses;
};

static int most_missed_first(const void *left, const void *right)
{
	const struct missed *a = left, *b = right;

	return COMPARE(b->misses, a->misses) ?: COMPARE(a->node, b->node);
}

/* The pipeline fills again in the blocks after the branch. */
static void add_aftermath(struct region *region, const struct hot_code *code, u32 node, int depth)
{
	const struct flow *flow = &code->loops.flow;
	const struct arcs arcs = flow_arcs_from(flow, node);
	struct place end = hot_code_end(code, node);
	const struct edge *edges;
	size_t nr;

	region_add(region, code, node);
	if (!depth)
		return;
	vec_for_each(arc, &arcs)
		add_aftermath(region, code, arc->to, arcs.nr > 2 ? 0 : depth - 1);
	if (flow->nodes.v[node].end != END_CALL)
		return;
	edges = profile_edges_in(code->stacks, end.binary, end.address, end.address + 1, &nr);
	for (size_t i = 0; i < nr; i++) {
		u32 callee = flow_node_at(flow, edges[i].key.to);

		if (callee != NO_NODE)
			region_add(region, code, callee);
	}
}

static void describe_branch(struct inquiry *inquiry, struct finding *finding, u32 node)
{
	const struct hot_code *code = &inquiry->code;
	const struct hot_block *block = &code->blocks.v[node];
	struct place place = hot_code_end(code, node);

	if (place.address != finding->place.address)
		vec_push(&finding->other_places, place);
	add_evidence(inquiry, finding, code->miss_basis, "`%s` at %s has %.2f misses a pass",
		     instruction_text(inquiry, place), line_text(inquiry, place),
		     fmin(block->misses / block->passes, 1));
}

static void choose_advice(const struct hot_code *code, struct finding *finding, u32 node)
{
	struct insn branch = { 0 };

	if (hot_code_branch(code, node, &branch) && branch.kind != INSN_CONDITIONAL) {
		finding->summary = "The target of an indirect branch is hard to predict";
		advise(finding, "Sort or batch the work by its kind, so that the target repeats",
		       "Test for the commonest targets first, or look the result up in a table");
	} else if (hot_code_leaves_loop(code, node)) {
		finding->summary = "The end of a loop is hard to predict";
		advise(finding,
		       "Do a fixed number of steps, with padding or a mask for those that are not needed",
		       "Handle several items in a step, or group the inputs by their length");
	} else {
		finding->summary = "A branch is hard to predict";
		advise(finding,
		       "Compute both sides and select, with ?:, min and max or a mask; check that it becomes a cmov",
		       "Sort or partition the data, so that the outcome repeats");
	}
}

static void claim(struct inquiry *inquiry, const struct missed *branches, size_t nr)
{
	const struct hot_code *code = &inquiry->code;
	struct finding *finding = NULL;
	struct region region = { 0 };
	double misses = 0, spare;

	for (size_t i = 0; i < nr; i++) {
		add_aftermath(&region, code, branches[i].node, 2);
		misses += branches[i].misses;
	}
	spare = code->has_cycles ? region.cycles - region.busy_cycles : region.cycles;
	if (code->miss_basis == BASIS_MEASURED ||
	    spare >= LEAST_CONFIRMED * misses * MISPREDICT_PENALTY)
		finding = finding_claim(inquiry, &region, hot_code_end(code, branches->node),
					region_time_of(&region,
						       fmin(misses * DEAR_MISPREDICT, spare)),
					BASIS_MODELLED);
	if (finding) {
		for (size_t i = 0; i < MIN(nr, MOST_NAMED); i++)
			describe_branch(inquiry, finding, branches[i].node);
		add_evidence(
			inquiry, finding, code->time_basis,
			"%.1f%% of the time is at %s and just after; a miss costs up to about %.0f cycles",
			region.time,
			nr > 1 ? inquiry_printf(inquiry, "%zu such branches", nr) : "the branch",
			DEAR_MISPREDICT);
		choose_advice(code, finding, branches->node);
	}
	region_free(&region);
}

void find_mispredicts(struct inquiry *inquiry, const struct hot_group *group)
{
	const struct hot_code *code = &inquiry->code;
	VEC(struct missed) branches = { 0 };

	vec_for_each(node, &group->nodes) {
		const struct hot_block *block = &code->blocks.v[*node];

		if (block->misses > LEAST_RATE * block->passes &&
		    code->loops.flow.nodes.v[*node].end != END_RETURN)
			vec_push(&branches, { *node, block->misses });
	}
	vec_sort(&branches, most_missed_first);
	while (branches.nr && vec_last(&branches)->misses < LEAST_OF_WORST * branches.v->misses)
		branches.nr--;
	if (branches.nr)
		claim(inquiry, branches.v, branches.nr);
	vec_free(&branches);
}
