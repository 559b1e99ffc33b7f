// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/flow.h"

#include "util/base/text.h"

#define RARE_FALL 0.03

int event_need_ranges(const struct profile_event *event, struct error *err)
{
	if (event->exact || event->event->has_ranges)
		return 0;
	return error_set(
		err,
		"only some kinds of branch were recorded, so the paths between them are unknown; record with -j any");
}

u32 flow_node_at(const struct flow *flow, struct place place)
{
	const struct block *block = blocks_holding(&flow->blocks, place);

	return block ? (u32)(block - flow->blocks.list.v) : NO_NODE;
}

/* For each node, the passes that ran on into the next. */
static u64 *count_falls(const struct flow *flow)
{
	u64 *falls = xcalloc(flow->nodes.nr + 1, sizeof(*falls));

	vec_for_each(range, &flow->blocks.event->ranges) {
		u32 first, last;

		if (range->key.start == NO_START)
			continue;
		first = flow_node_at(flow, (struct place){ range->key.binary, range->key.start });
		last = flow_node_at(flow, range_end(&range->key));
		if (first >= last || last == NO_NODE)
			continue;
		falls[first] += range->stats.count;
		falls[last] -= range->stats.count;
	}
	for (size_t i = 1; i < flow->nodes.nr; i++)
		falls[i] += falls[i - 1];
	return falls;
}

static void add_arc(struct flow *flow, struct flow_arc arc)
{
	if (arc.to == NO_NODE || arc.count <= 0)
		return;
	vec_push(&flow->arcs, arc);
	flow->nodes.v[arc.from].nr_arcs++;
}

/* Whether code ran straight from the branch's target to the branch, which no call does. */
static bool closes_own_range(const struct profile_event *event, const struct edge *edge)
{
	const struct place *from = &edge->key.from, *to = &edge->key.to;
	size_t nr;
	const struct range *ranges = profile_ranges_in(event, from->binary, from->address,
						       from->address + 1, &nr);

	for (size_t i = 0; i < nr; i++) {
		if (to->binary == from->binary && ranges[i].key.start == to->address)
			return true;
	}
	return false;
}

static bool is_at_hand(const struct code_reader *code, u64 address)
{
	struct insn insn;

	return code_decode(code, address, &insn);
}

static enum flow_end classify(const struct flow *flow, const struct code_reader *code,
			      const struct edge *edge, bool falls)
{
	switch (code_edge_kind(code, edge)) {
	case INSN_CALL:
	case INSN_INDIRECT_CALL:
		return END_CALL;
	case INSN_RETURN:
		return END_RETURN;
	case INSN_JUMP:
	case INSN_CONDITIONAL:
	case INSN_INDIRECT_JUMP:
		return END_JUMP;
	default:
		break;
	}
	/* A plain instruction was interrupted, or made a system call. */
	if (is_at_hand(code, edge->key.from.address))
		return END_UNKNOWN;
	return falls || closes_own_range(flow->blocks.event, edge) ? END_JUMP : END_UNKNOWN;
}

/*
 * Compilers move the rare parts of "f" to "f.cold", which is no function of its own. One without a
 * name may be such a part.
 */
static bool is_tail_call(const struct block *block, struct place to)
{
	const struct symbol *target = place_symbol(to);

	return to.binary != block->key.binary ||
	       (target && target != block->symbol && target->start == to.address &&
		!target->is_unnamed && !strstr(target->raw_name, ".cold"));
}

static u32 return_site(const struct flow *flow, const struct code_reader *code, u32 node)
{
	const struct block *block = flow_block(flow, node), *next = block + 1;
	struct insn insn;

	if (node + 1 == flow->nodes.nr || next->key.binary != block->key.binary ||
	    next->symbol != block->symbol)
		return NO_NODE;
	if (code_decode(code, block->key.end, &insn))
		return next->key.start == block->key.end + insn.length ? node + 1 : NO_NODE;
	return next->key.start - block->key.end <= INSN_MAX_LENGTH ? node + 1 : NO_NODE;
}

static void follow_edge(struct flow *flow, u32 index, const struct edge *edge, double scale)
{
	struct flow_node *node = &flow->nodes.v[index];
	u32 target = flow_node_at(flow, edge->key.to);
	double count = (double)edge->count * scale;

	if (node->end == END_JUMP && !is_tail_call(flow_block(flow, index), edge->key.to)) {
		add_arc(flow, (struct flow_arc){ index, target, ARC_JUMP, count,
						 edge->mispredicts * scale });
		return;
	}
	if (node->end == END_JUMP || node->end == END_RETURN)
		node->left += count;
	if ((node->end == END_JUMP || node->end == END_CALL) && target != NO_NODE)
		flow->nodes.v[target].called += count;
}

/* Some CPUs drop an entry now and then, and the range across the gap seems to pass any branch. */
static bool can_fall(const struct code_reader *code, const struct block *block, u64 falls)
{
	struct insn insn;

	if (code_decode(code, block->key.end, &insn))
		return insn_falls_through(&insn);
	return (double)falls > RARE_FALL * (double)block->stats.count;
}

/* No stack tells where such a block goes, so its one pass divides as its successors ran. */
static void add_unsampled_arcs(struct flow *flow, const struct code_reader *code, u32 index)
{
	const struct block *block = flow_block(flow, index);
	u32 next = return_site(flow, code, index), target = NO_NODE;
	double falls = 0, jumps = 0;
	struct insn insn;

	if (!code_decode(code, block->key.end, &insn))
		return;
	if (insn_is_call(&insn))
		flow->nodes.v[index].end = END_CALL;
	else if (insn_has_target(&insn))
		target = flow_node_at(flow, (struct place){ code->binary, insn.target });
	if (next != NO_NODE && (insn_falls_through(&insn) || insn_is_call(&insn)))
		falls = flow_block(flow, next)->stats.executions;
	if (target != NO_NODE && flow_block(flow, target)->symbol == block->symbol) {
		flow->nodes.v[index].end = END_JUMP;
		jumps = flow_block(flow, target)->stats.executions;
	}
	if (falls + jumps <= 0)
		return;
	add_arc(flow, (struct flow_arc){ index, next, insn_is_call(&insn) ? ARC_RESUME : ARC_FALL,
					 falls / (falls + jumps), 0 });
	add_arc(flow, (struct flow_arc){ index, target, ARC_JUMP, jumps / (falls + jumps), 0 });
}

static void add_arcs(struct flow *flow, const struct code_reader *code, u32 index, u64 falls)
{
	const struct block *block = flow_block(flow, index);
	struct flow_node *node = &flow->nodes.v[index];
	double taken = (double)block->stats.count - (double)falls, seen = 0;
	size_t nr;
	const struct edge *edges = profile_edges_in(flow->blocks.event, block->key.binary,
						    block->key.end, block->key.end + 1, &nr);

	node->first_arc = flow->arcs.nr;
	if (!block->stats.count) {
		add_unsampled_arcs(flow, code, index);
		return;
	}
	if (!can_fall(code, block, falls))
		falls = 0;
	add_arc(flow, (struct flow_arc){ index, index + 1, ARC_FALL, (double)falls, 0 });
	if (!nr)
		return;
	node->end = classify(flow, code, edges, falls);
	if (node->end == END_UNKNOWN && !is_at_hand(code, block->key.end))
		flow->incomplete = true;
	/* Edges also count each stack's oldest entry, and blocks cannot; scale them to agree. */
	for (size_t i = 0; i < nr; i++)
		seen += (double)edges[i].count;
	for (size_t i = 0; i < nr; i++)
		follow_edge(flow, index, &edges[i], taken / seen);
	if (node->end == END_CALL ||
	    (node->end == END_UNKNOWN && code_edge_kind(code, edges) == INSN_SYSCALL))
		add_arc(flow, (struct flow_arc){ index, return_site(flow, code, index), ARC_RESUME,
						 taken, 0 });
}

void flow_build(struct flow *flow, const struct profile *profile, const struct profile_event *event)
{
	u64 *falls;

	*flow = (struct flow){ .profile = profile };
	blocks_build(&flow->blocks, profile, event, BLOCKS_BASIC);
	vec_extend(&flow->nodes, flow->blocks.list.nr);
	vec_reserve(&flow->arcs, 1);
	falls = count_falls(flow);
	for (u32 i = 0; i < flow->nodes.nr; i++) {
		const struct code_reader code = flow_code(flow, i);

		add_arcs(flow, &code, i, falls[i]);
	}
	free(falls);
}

void flow_free(struct flow *flow)
{
	blocks_free(&flow->blocks);
	vec_free(&flow->nodes);
	vec_free(&flow->arcs);
}
