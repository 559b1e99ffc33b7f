/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The control-flow graph of the basic blocks that were seen to run. */
#ifndef BRPERF_PROFILE_FLOW_H
#define BRPERF_PROFILE_FLOW_H

#include "util/profile/blocks.h"
#include "util/profile/code-reader.h"

#define NO_NODE UINT32_MAX

enum arc_kind {
	ARC_FALL, /* into the next block, with no branch taken */
	ARC_JUMP,
	ARC_RESUME, /* from a call to where it returns */
};

struct flow_arc {
	u32 from, to;
	enum arc_kind kind;
	double count;
	double mispredicts;
};

/* What the branch at the end of a block does to the call stack. */
enum flow_end { END_UNKNOWN, END_JUMP, END_CALL, END_RETURN };

struct flow_node {
	u32 first_arc, nr_arcs; /* that leave it */
	enum flow_end end;
	double called; /* the passes that came from another function */
	double left; /* those that returned, or jumped to another function */
};

/*
 * The control-flow graphs of all functions, as far as they were seen to run. Node i is the basic
 * block blocks.list.v[i]. Calls and returns are no arcs, so functions are apart even without
 * symbols.
 */
struct flow {
	const struct profile *profile;
	struct blocks blocks;
	VEC(struct flow_node) nodes;
	VEC(struct flow_arc) arcs;
	bool incomplete; /* without their code, some branches could not be told from calls */
};

/* Fails, saying how to get them, unless the stacks hold every taken branch. */
int event_need_ranges(const struct profile_event *event, struct error *err);

/* The profile needs config.ranges. */
void flow_build(struct flow *flow, const struct profile *profile,
		const struct profile_event *event);
void flow_free(struct flow *flow);

/* The node that holds @place, or NO_NODE. */
u32 flow_node_at(const struct flow *flow, struct place place);

static inline const struct block *flow_block(const struct flow *flow, u32 node)
{
	return &flow->blocks.list.v[node];
}

static inline struct code_reader flow_code(const struct flow *flow, u32 node)
{
	return code_reader_of(flow->profile, flow->blocks.event,
			      flow_block(flow, node)->key.binary);
}

struct arcs {
	const struct flow_arc *v;
	size_t nr;
};

static inline struct arcs flow_arcs_from(const struct flow *flow, u32 node)
{
	return (struct arcs){ flow->arcs.v + flow->nodes.v[node].first_arc,
			      flow->nodes.v[node].nr_arcs };
}

#endif
