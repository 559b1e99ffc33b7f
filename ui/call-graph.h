/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A call graph as text, in perf's four styles. */
#ifndef BRPERF_UI_CALL_GRAPH_H
#define BRPERF_UI_CALL_GRAPH_H

#include "ui/call-options.h"
#include "util/base/out.h"

struct graph_printer {
	struct call_paths *paths;
	const struct call_options *options; /* settled */
	u64 total; /* of all periods */
	bool verbose;
	struct out *out;
};

/* "main", "inl (inlined)", "0x1a5c2". Safe for a terminal. */
void format_stack_function(struct out *out, const struct stack_functions *functions, u32 function,
			   bool verbose);

/* The period below which nothing is printed. */
u64 call_graph_least(const struct call_options *options, u64 total);
/*
 * Prints the graph of the paths in @start, which stand just before its first nodes. A tree leaves
 * out a sole first node that is the function @named.
 */
void call_graph_print(const struct graph_printer *printer, const struct call_bundle *start,
		      u32 named);

#endif
