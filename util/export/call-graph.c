// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/call-graph.h"

#include "util/export/weighed-stacks.h"
#include "util/profile/code-reader.h"
#include "util/profile/cost-groups.h"

struct function_cost {
	struct place key;
	struct cost cost;
	double weight; /* of the stacks that end in it */
};

struct graph_builder {
	const struct profile *profile;
	const struct profile_event *event;
	HASH(struct graph_instruction) instructions;
	HASH(struct graph_arc) arcs;
	HASH(struct function_cost) functions;
	struct place *sites; /* by frame */
};

struct place function_start(struct place place)
{
	const struct symbol *symbol = place_symbol(place);

	return (struct place){ place.binary, symbol ? symbol->start : 0 };
}

static void add_instructions(struct graph_builder *builder)
{
	instruction_cost_vec parts = { 0 };

	vec_for_each(tally, &builder->event->costs) {
		struct place end = range_end(&tally->key.code);
		struct function_cost *function;

		if (tally->filtered_out)
			continue;
		function = hash_get(&builder->functions, function_start(end));
		cost_by_instruction(builder->profile, builder->event, tally, &parts);
		vec_for_each(part, &parts) {
			cost_add(&hash_get(&builder->instructions, { end.binary, part->address })
					  ->cost,
				 &part->cost);
			cost_add(&function->cost, &part->cost);
		}
	}
	vec_free(&parts);
}

/* For branch stacks that have no cycles. */
static void add_sampled_time(struct graph_builder *builder, const struct weighed_stacks *weighed)
{
	bool in_time = !strcmp(weighed->unit, UNIT_NANOSECONDS);

	vec_for_each(tally, &weighed->list) {
		struct place place =
			stack_top(&builder->profile->call_stacks, tally->key.stack)->place;
		const struct cost cost = { .ns = in_time ? (double)tally->period : 0,
					   .cycles = in_time ? 0 : (double)tally->period };

		cost_add(&hash_get(&builder->instructions, place)->cost, &cost);
		cost_add(&hash_get(&builder->functions, function_start(place))->cost, &cost);
	}
}

/* How often the branch at @place was taken in the run, for each time that the stacks show it. */
static double scale_at(const struct profile_event *event, struct place place)
{
	const struct range_key first = { place.binary, 0, place.address };
	size_t nr, at = vec_bisect(&event->costs, tally, range_order(&tally->key.code, &first) < 0);
	const struct edge *edges = profile_edges_in(event, place.binary, place.address,
						    place.address + 1, &nr);
	double passes = 0, seen = 0;

	for (; at < event->costs.nr && !place_order(range_end(&event->costs.v[at].key.code), place);
	     at++)
		passes += event->costs.v[at].cost.passes;
	while (nr--)
		seen += (double)edges[nr].count;
	return passes / seen;
}

static void add_edge(struct graph_builder *builder, const struct edge *edge, double scale)
{
	const struct code_reader code = code_reader_of(builder->profile, builder->event,
						       edge->key.from.binary);
	const struct insn branch = { .kind = code_edge_kind(&code, edge) };
	struct edge_key key = edge->key;
	struct place callee = function_start(key.to);
	/* A jump to another function is a tail call. */
	bool calls = insn_is_call(&branch) || place_order(callee, function_start(key.from));
	struct graph_arc *arc;

	if (!insn_is_branch(&branch) || branch.kind == INSN_RETURN ||
	    !hash_find(&builder->instructions, key.from))
		return;
	if (calls)
		key.to = callee;
	arc = hash_get(&builder->arcs, key);
	arc->kind = calls			    ? GRAPH_CALL :
		    branch.kind == INSN_CONDITIONAL ? GRAPH_CONDITIONAL :
						      GRAPH_JUMP;
	arc->count += scale * (double)edge->count;
}

static void add_edges(struct graph_builder *builder)
{
	double scale = 0;

	vec_for_each(edge, &builder->event->edges) {
		if (edge == builder->event->edges.v ||
		    place_order(edge->key.from, edge[-1].key.from))
			scale = scale_at(builder->event, edge->key.from);
		add_edge(builder, edge, scale);
	}
}

/* Code cannot be decoded backwards for sure: one that is known to have run wins, or the commonest.
 */
static struct place call_site(const struct graph_builder *builder,
			      const struct stack_frame_key *frame)
{
	static const u8 lengths[] = { 5, 6, 2, 3, 4, 7, 8 };
	const struct code_reader code = code_reader_of(builder->profile, builder->event,
						       frame->place.binary);
	struct place best = frame->place;

	for (size_t i = ARRAY_SIZE(lengths); frame->after_call && i--;) {
		const struct place site = { best.binary, frame->place.address + 1 - lengths[i] };
		struct insn insn;

		if (!code_decode(&code, site.address, &insn) || !insn_is_call(&insn) ||
		    insn.length != lengths[i])
			continue;
		best = site;
		if (hash_find(&builder->instructions, site))
			break;
	}
	return best;
}

static struct function_cost *leaf_of(struct graph_builder *builder, u32 stack)
{
	return hash_get(&builder->functions,
			function_start(stack_top(&builder->profile->call_stacks, stack)->place));
}

/* In a recursion, a call counts once for each stack. */
static void add_stack(struct graph_builder *builder, const struct stack_tally *tally, size_t number)
{
	const struct call_stacks *stacks = &builder->profile->call_stacks;
	const struct function_cost *leaf = leaf_of(builder, tally->key.stack);
	struct place callee = leaf->key;

	for (u32 stack = stack_callers(stacks, tally->key.stack); !stack_is_root(stack);
	     stack = stack_callers(stacks, stack)) {
		struct place site = builder->sites[stacks->nodes.v[stack].key.frame];
		struct graph_arc *call = hash_get(&builder->arcs, { site, callee });

		hash_get(&builder->instructions, site);
		call->kind = GRAPH_CALL;
		if (call->last_stack != number && tally->period)
			cost_add_part(&call->inclusive, &leaf->cost,
				      (double)tally->period / leaf->weight);
		call->last_stack = number;
		callee = function_start(site);
	}
}

static void add_stacks(struct graph_builder *builder, const struct weighed_stacks *weighed)
{
	const struct call_stacks *stacks = &builder->profile->call_stacks;

	builder->sites = xcalloc(stacks->frames.nr + 1, sizeof(*builder->sites));
	for (size_t i = 0; i < stacks->frames.nr; i++)
		builder->sites[i] = call_site(builder, &stacks->frames.v[i].key);
	vec_for_each(tally, &weighed->list)
		leaf_of(builder, tally->key.stack)->weight += (double)tally->period;
	vec_for_each(tally, &weighed->list)
		add_stack(builder, tally, tally - weighed->list.v + 1);
	free(builder->sites);
}

static int compare_places(const void *left, const void *right)
{
	return place_order(*(const struct place *)left, *(const struct place *)right);
}

static int compare_arcs(const void *left, const void *right)
{
	const struct edge_key *a = left, *b = right;

	return place_order(a->from, b->from) ?: place_order(a->to, b->to);
}

void call_graph_build(struct call_graph *graph, struct profile *profile)
{
	struct graph_builder builder = { profile, .event = main_event(profile) };
	struct weighed_stacks weighed;

	*graph = (struct call_graph){ 0 };
	weighed_stacks_build(&weighed, profile);
	add_instructions(&builder);
	if (builder.event->time_source == TIME_UNKNOWN && profile_time(profile))
		add_sampled_time(&builder, &weighed);
	add_edges(&builder);
	add_stacks(&builder, &weighed);
	vec_for_each(instruction, &builder.instructions)
		vec_push(&graph->instructions, *instruction);
	vec_for_each(arc, &builder.arcs)
		vec_push(&graph->arcs, *arc);
	vec_sort(&graph->instructions, compare_places);
	vec_sort(&graph->arcs, compare_arcs);
	weighed_stacks_free(&weighed);
	hash_free(&builder.instructions);
	hash_free(&builder.arcs);
	hash_free(&builder.functions);
}

void call_graph_free(struct call_graph *graph)
{
	vec_free(&graph->instructions);
	vec_free(&graph->arcs);
}
