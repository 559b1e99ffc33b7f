// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/loops.h"

/*
 * A loop is a strongly connected set of blocks. Cutting the arcs to its entries leaves its inner
 * loops, and so on. Unlike dominators, this needs no whole graph and copes with several entries.
 */

#define MINOR_ENTRY 0.1 /* of the main one's traffic: more likely a gap in the samples */
#define TRUSTED_INFLOW 3
#define WORTH_A_WALK 8 /* passes */
#define MAX_WALK 20000 /* instructions */
#define MAX_TAIL 64 /* blocks after an exit that may still be late */

struct mark {
	u32 order, low; /* Tarjan's; 0: not yet visited */
	u32 next_arc;
	bool pending;
	bool cut; /* the arcs to it are ignored */
	double inflow; /* from outside its innermost loop so far */
};

struct finder {
	struct loops *loops;
	const struct flow *flow;
	struct mark *marks;
	u32_vec path, pending;
	u32 visited;
	u32 depth; /* of the loops being found */
};

bool loop_holds(const struct loops *loops, u32 loop, u32 node)
{
	u32 inner = loops->innermost[node];

	while (inner != NO_LOOP && inner > loop)
		inner = loops->list.v[inner].parent;
	return inner == loop;
}

bool loop_exit_is_late(const struct loops *loops, u32 loop, u32 node)
{
	return hash_find(&loops->late_exits, { loop, node });
}

static u32 depth_of(const struct loops *loops, u32 node)
{
	return loops->innermost[node] == NO_LOOP ? 0 : loops->list.v[loops->innermost[node]].depth;
}

static bool has_own_arc(const struct finder *finder, u32 node)
{
	const struct arcs arcs = flow_arcs_from(finder->flow, node);

	vec_for_each(arc, &arcs) {
		if (arc->to == node && !finder->marks[node].cut)
			return true;
	}
	return false;
}

static void close_component(struct finder *finder, u32 root)
{
	struct loops *loops = finder->loops;
	bool is_loop = *vec_last(&finder->pending) != root || has_own_arc(finder, root);
	u32 node;

	if (is_loop)
		vec_push(&loops->list, { .parent = loops->innermost[root],
					 .depth = finder->depth,
					 .header = NO_NODE });
	do {
		node = finder->pending.v[--finder->pending.nr];
		finder->marks[node].pending = false;
		if (is_loop)
			loops->innermost[node] = loops->list.nr - 1;
	} while (node != root);
}

static void visit(struct finder *finder, u32 node)
{
	struct mark *mark = &finder->marks[node];

	mark->order = mark->low = ++finder->visited;
	mark->next_arc = 0;
	mark->pending = true;
	vec_push(&finder->path, node);
	vec_push(&finder->pending, node);
}

/* Tarjan's algorithm, within the loop that holds @root. */
static void find_components(struct finder *finder, u32 root)
{
	u32 within = finder->loops->innermost[root];

	visit(finder, root);
	while (finder->path.nr) {
		u32 node = *vec_last(&finder->path), to;
		const struct flow_node *arcs = &finder->flow->nodes.v[node];
		struct mark *mark = &finder->marks[node];

		if (mark->next_arc == arcs->nr_arcs) {
			if (mark->low == mark->order)
				close_component(finder, node);
			if (--finder->path.nr) {
				struct mark *before = &finder->marks[*vec_last(&finder->path)];

				before->low = MIN(before->low, mark->low);
			}
			continue;
		}
		to = finder->flow->arcs.v[arcs->first_arc + mark->next_arc++].to;
		if (finder->marks[to].cut || finder->loops->innermost[to] != within)
			continue;
		if (!finder->marks[to].order)
			visit(finder, to);
		else if (finder->marks[to].pending)
			mark->low = MIN(mark->low, finder->marks[to].order);
	}
}

/* The first of the loop's nodes that the code leads to from its function's start, or NO_NODE. */
static u32 walk_to_loop(const struct loops *loops, u32 loop)
{
	const struct flow *flow = &loops->flow;
	const struct block *inside = flow_block(flow, loops->list.v[loop].header);
	const struct code_reader code = flow_code(flow, loops->list.v[loop].header);
	HASH(struct { u64 key; }) reached = { 0 };
	u32 found = NO_NODE;

	hash_get(&reached, inside->symbol->start);
	for (size_t i = 0; found == NO_NODE && i < MIN(reached.nr, MAX_WALK); i++) {
		u64 at = reached.v[i].key;
		u32 node = flow_node_at(flow, (struct place){ code.binary, at });
		struct insn insn;

		if (node != NO_NODE && loops->innermost[node] == loop)
			found = node;
		if (at < inside->symbol->start || at >= inside->symbol->end ||
		    !code_decode(&code, at, &insn))
			continue;
		if (insn_falls_through(&insn) || insn_is_call(&insn))
			hash_get(&reached, at + insn.length);
		if (insn_has_target(&insn) && !insn_is_call(&insn))
			hash_get(&reached, insn.target);
	}
	hash_free(&reached);
	return found;
}

static void measure_inflow(struct finder *finder)
{
	const struct flow *flow = finder->flow;
	const u32 *innermost = finder->loops->innermost;

	for (u32 node = 0; node < flow->nodes.nr; node++)
		finder->marks[node].inflow = flow->nodes.v[node].called;
	vec_for_each(arc, &flow->arcs) {
		if (innermost[arc->from] != innermost[arc->to])
			finder->marks[arc->to].inflow += arc->count;
	}
}

/* A long loop is seldom seen to start. Then the code tells where; failing that, its first block. */
static void choose_headers(struct finder *finder, u32 first_loop)
{
	struct loops *loops = finder->loops;
	struct mark *marks = finder->marks;

	measure_inflow(finder);
	for (u32 node = 0; node < finder->flow->nodes.nr; node++) {
		struct loop *loop;

		if (depth_of(loops, node) != finder->depth)
			continue;
		loop = &loops->list.v[loops->innermost[node]];
		if (loop->header == NO_NODE || marks[node].inflow > marks[loop->header].inflow)
			loop->header = node;
	}
	for (u32 i = first_loop; i < loops->list.nr; i++) {
		struct loop *loop = &loops->list.v[i];
		const struct block *block = flow_block(finder->flow, loop->header);
		u32 entry = NO_NODE;

		if (marks[loop->header].inflow < TRUSTED_INFLOW && block->symbol &&
		    block->stats.count >= WORTH_A_WALK)
			entry = walk_to_loop(loops, i);
		if (entry != NO_NODE)
			loop->header = entry;
		marks[loop->header].cut = true;
	}
	for (u32 node = 0; node < finder->flow->nodes.nr; node++) {
		if (depth_of(loops, node) == finder->depth && marks[node].inflow >= TRUSTED_INFLOW)
			marks[node].cut |=
				marks[node].inflow >=
				MINOR_ENTRY *
					marks[loops->list.v[loops->innermost[node]].header].inflow;
	}
}

static void find_nests(struct loops *loops)
{
	size_t nr_nodes = loops->flow.nodes.nr;
	struct finder finder = { loops, &loops->flow,
				 .marks = xcalloc(nr_nodes + 1, sizeof(struct mark)) };

	for (finder.depth = 1; finder.depth <= LOOP_MAX_DEPTH; finder.depth++) {
		size_t nr_before = loops->list.nr;

		finder.visited = 0;
		for (u32 node = 0; node < nr_nodes; node++)
			finder.marks[node].order = 0;
		for (u32 node = 0; node < nr_nodes; node++) {
			if (!finder.marks[node].order && depth_of(loops, node) == finder.depth - 1)
				find_components(&finder, node);
		}
		if (loops->list.nr == nr_before)
			break;
		choose_headers(&finder, nr_before);
	}
	vec_free(&finder.path);
	vec_free(&finder.pending);
	free(finder.marks);
}

/* What is needed of a loop only while it is summed. */
struct scratch {
	double work;
	double test_count;
	bool tests_at_latch;
	u64 timer_samples;
	bool lacks_code;
};

/* Roughly, and without the code: the bytes that ran, with a call taken for a long instruction. */
static double work_of(const struct flow *flow, u32 node)
{
	const struct block *block = flow_block(flow, node);
	u64 last = flow->nodes.v[node].end == END_CALL ? 40 : 3;

	return (double)block->stats.count * (double)(block->key.end - block->key.start + last);
}

/* Whether less than half of the loop's @work lies between @node and the next start. */
static bool is_late(const struct loops *loops, u32 loop, u32 node, double work)
{
	u32 header = loops->list.v[loop].header;
	HASH(struct { u32 key; }) tail = { 0 };
	bool is_latch = false, late;
	double left = 0;

	hash_get(&tail, node);
	for (size_t i = 0; i < MIN(tail.nr, MAX_TAIL); i++) {
		const struct arcs arcs = flow_arcs_from(&loops->flow, tail.v[i].key);

		left += i ? work_of(&loops->flow, tail.v[i].key) : 0;
		vec_for_each(arc, &arcs) {
			is_latch |= !i && arc->to == header;
			if (arc->to != header && loop_holds(loops, loop, arc->to))
				hash_get(&tail, arc->to);
		}
	}
	late = is_latch || (node != header && tail.nr <= MAX_TAIL && left < work / 2);
	hash_free(&tail);
	return late;
}

/* A branch that either starts over or goes on is the test; failing that, the busiest exit. */
static void offer_test(struct loop *loop, struct scratch *scratch, const struct flow_arc *arc,
		       bool at_latch)
{
	if (at_latch > scratch->tests_at_latch ||
	    (at_latch == scratch->tests_at_latch && arc->count > scratch->test_count)) {
		loop->test = arc->from;
		scratch->test_count = arc->count;
		scratch->tests_at_latch = at_latch;
	}
}

static bool ends_in_condition(const struct flow *flow, u32 node)
{
	const struct block *block = flow_block(flow, node);
	const struct code_reader code = flow_code(flow, node);
	struct insn insn;

	return !code_decode(&code, block->key.end, &insn) || insn.kind == INSN_CONDITIONAL;
}

static void count_arc(struct loops *loops, const struct flow_arc *arc, struct scratch *scratch)
{
	for (u32 i = loops->innermost[arc->from]; i != NO_LOOP; i = loops->list.v[i].parent) {
		struct loop *loop = &loops->list.v[i];

		if (arc->to == loop->header) {
			loop->iterations += arc->count;
			if (ends_in_condition(&loops->flow, arc->from))
				offer_test(loop, &scratch[i], arc, true);
		} else if (!loop_holds(loops, i, arc->to)) {
			loop->exits += arc->count;
			offer_test(loop, &scratch[i], arc, false);
			if (is_late(loops, i, arc->from, scratch[i].work)) {
				hash_get(&loops->late_exits, { i, arc->from });
				loop->iterations += arc->count;
			}
		}
	}
	for (u32 i = loops->innermost[arc->to]; i != NO_LOOP; i = loops->list.v[i].parent) {
		if (!loop_holds(loops, i, arc->from))
			loops->list.v[i].entries += arc->count;
	}
}

static void count_node(struct loops *loops, u32 node, struct scratch *scratch)
{
	const struct flow *flow = &loops->flow;
	const struct block *block = flow_block(flow, node);
	const struct code_reader code = flow_code(flow, node);
	u32 instructions = code_nr_instructions(&code, block->key.start, block->key.end);

	for (u32 i = loops->innermost[node]; i != NO_LOOP; i = loops->list.v[i].parent) {
		struct loop *loop = &loops->list.v[i];

		pass_stats_add(&loop->stats, &block->stats);
		loop->cycles += pass_stats_avg_cycles(&block->stats) * (double)block->stats.count;
		loop->instructions += (double)block->stats.count * instructions;
		loop->entries += flow->nodes.v[node].called;
		loop->exits += flow->nodes.v[node].left;
		loop->calls |= flow->nodes.v[node].end == END_CALL;
		scratch[i].work += work_of(flow, node);
		scratch[i].timer_samples += block->timer_samples;
		scratch[i].lacks_code |= !instructions;
	}
}

static void sum_loops(struct loops *loops)
{
	struct scratch *scratch = xcalloc(loops->list.nr + 1, sizeof(*scratch));

	vec_for_each(loop, &loops->list)
		loop->test = loop->header;
	for (u32 node = 0; node < loops->flow.nodes.nr; node++) {
		if (loops->innermost[node] != NO_LOOP)
			count_node(loops, node, scratch);
	}
	vec_for_each(arc, &loops->flow.arcs)
		count_arc(loops, arc, scratch);
	for (size_t i = 0; i < loops->list.nr; i++) {
		const struct profile_event *event = loops->flow.blocks.event;

		loops->list.v[i].unsure = event->cycles_source == CYCLES_ESTIMATED &&
					  (event->mismatch ||
					   scratch[i].timer_samples < SURE_TIMER_SAMPLES);
		if (scratch[i].lacks_code)
			loops->list.v[i].instructions = 0;
	}
	free(scratch);
}

void loops_find(struct loops *loops, const struct profile *profile,
		const struct profile_event *event)
{
	*loops = (struct loops){ 0 };
	flow_build(&loops->flow, profile, event);
	loops->innermost = xcalloc(loops->flow.nodes.nr + 1, sizeof(*loops->innermost));
	for (size_t i = 0; i < loops->flow.nodes.nr; i++)
		loops->innermost[i] = NO_LOOP;
	find_nests(loops);
	sum_loops(loops);
}

void loops_free(struct loops *loops)
{
	flow_free(&loops->flow);
	vec_free(&loops->list);
	hash_free(&loops->late_exits);
	free(loops->innermost);
}
