// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/calls.h"

#include <math.h>

#include "util/base/text.h"

#define MOST_OVERHEAD 0.8 /* the callee does something */

bool function_is_plt_stub(const struct hot_code *code, u32 function)
{
	const struct symbol *symbol =
		flow_block(&code->loops.flow, code->functions.v[function].first)->symbol;

	return symbol && ends_with(symbol->raw_name, "@plt");
}

double function_calls(const struct hot_code *code, u32 function)
{
	double calls = 0;

	for (u32 node = code->functions.v[function].first; node < code->functions.v[function].end;
	     node++)
		calls += code->blocks.v[node].passes *
			 fmin(ratio(code->loops.flow.nodes.v[node].called,
				    (double)flow_block(&code->loops.flow, node)->stats.count),
			      1);
	return calls;
}

double function_instructions(const struct hot_code *code, u32 function)
{
	double instructions = 0;

	for (u32 node = code->functions.v[function].first; node < code->functions.v[function].end;
	     node++)
		instructions += code->blocks.v[node].passes * code->blocks.v[node].nr_insns;
	return ratio(instructions, function_calls(code, function));
}

void region_add_call_site(struct region *region, const struct hot_code *code, u32 node)
{
	const struct arcs arcs = flow_arcs_from(&code->loops.flow, node);

	region_add(region, code, node);
	vec_for_each(arc, &arcs) {
		if (arc->kind == ARC_RESUME)
			region_add(region, code, arc->to);
	}
}

double time_of_calls(const struct region *region, double calls, double cycles)
{
	return fmin(region_time_of(region, calls * cycles), MOST_OVERHEAD * region->unclaimed);
}
