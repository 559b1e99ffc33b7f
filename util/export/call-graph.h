/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each instruction's cost, and the calls and jumps between instructions, for a whole run. */
#ifndef BRPERF_EXPORT_CALL_GRAPH_H
#define BRPERF_EXPORT_CALL_GRAPH_H

#include "util/profile/profile.h"

struct graph_instruction {
	struct place key;
	struct cost cost;
};

enum graph_arc_kind { GRAPH_CALL, GRAPH_JUMP, GRAPH_CONDITIONAL };

struct graph_arc {
	struct edge_key key; /* a call goes to the start of a function */
	enum graph_arc_kind kind;
	double count; /* 0 for a call that only the call stacks show */
	struct cost inclusive; /* of a call */
	size_t last_stack;
};

struct call_graph {
	VEC(struct graph_instruction)
	instructions; /* by place; among them every arc's source */
	VEC(struct graph_arc) arcs; /* by source */
};

/*
 * The profile needs weighed_stacks_configure(). A call's inclusive cost comes from the call stacks:
 * all of a function's costs are divided among its callers as its time is.
 */
void call_graph_build(struct call_graph *graph, struct profile *profile);
void call_graph_free(struct call_graph *graph);

/* The start of the function that holds @place. All code of a binary that has no symbol is at 0. */
struct place function_start(struct place place);

#endif
