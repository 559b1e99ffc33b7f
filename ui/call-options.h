/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of report that ask for Children and for call graphs. */
#ifndef BRPERF_UI_CALL_OPTIONS_H
#define BRPERF_UI_CALL_OPTIONS_H

#include "util/base/options.h"
#include "util/profile/call-paths.h"

enum call_choice { CALLS_UNSAID, CALLS_YES, CALLS_NO };
enum graph_style { GRAPH_UNSAID, GRAPH_NONE, GRAPH_TREE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED };
enum graph_order { ORDER_UNSAID, ORDER_CALLER, ORDER_CALLEE };
enum graph_value { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT };

/* Zeroed is the default. */
struct call_options {
	enum call_choice children, inlined;
	enum graph_style style;
	enum graph_order order;
	enum graph_value value;
	enum call_key key;
	bool key_given, threshold_given;
	double threshold; /* percent */
	unsigned int print_limit, max_stack; /* 0: none */
	bool branch_history;
};

/* clang-format off */
#define CALL_OPTIONS(o)										\
	OPT_CALLBACK_FLAG(0, "children", &(o)->children,					\
			  "add each function's cost with its calls; the default after record -g",\
			  call_options_parse_choice),						\
	OPT_CALLBACK_USUAL('g', "call-graph", o, "words",				\
		"graph|fractal|flat|folded|none, a threshold, caller|callee, function|address|srcline, percent|period|count", \
		call_options_parse_graph),							\
	OPT_CALLBACK_FLAG('G', "inverted", o, "call graphs from the callers down, as -g caller",\
			  call_options_parse_inverted),						\
	OPT_BOOL(0, "branch-history", &(o)->branch_history,					\
		 "graphs of the branches that led to each sample"),				\
	OPT_UINT(0, "max-stack", &(o)->max_stack, "n", "use only the innermost n frames")
/* clang-format on */

option_parser call_options_parse_choice, call_options_parse_graph, call_options_parse_inverted;

/* Whether the user asked for Children or graphs, or turned both off. */
bool call_options_ask(const struct call_options *options);
bool call_options_refuse(const struct call_options *options);
/* The options with perf's defaults in place of all that is unsaid. */
struct call_options call_options_settle(const struct call_options *given);

#endif
