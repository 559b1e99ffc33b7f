// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/calls.h"
#include "util/explain/cpu-model.h"

#define NEARLY_ALWAYS 0.9
#define LEAST_SEEN 30 /* calls in the stacks */
#define WORTH_INLINING 60 /* instructions */

static void judge_site(struct inquiry *inquiry, const struct transfer *call)
{
	const struct hot_code *code = &inquiry->code;
	u32 callee = code->blocks.v[call->to].function;
	double instructions = function_instructions(code, callee);
	struct place target = hot_code_start(code, call->to);
	struct region region = { 0 };
	struct finding *finding;

	if (instructions > WORTH_INLINING)
		return;
	region_add_call_site(&region, code, call->from);
	region_add_function(&region, code, callee);
	finding = finding_claim(inquiry, &region, hot_code_end(code, call->from),
				time_of_calls(&region, call->passes, CALL_COST), BASIS_MODELLED);
	if (finding) {
		finding->summary = "An indirect call nearly always has the same target";
		add_evidence(inquiry, finding, code->count_basis,
			     "`%s` goes to %s in %.1f%% of the calls",
			     instruction_text(inquiry, finding->place),
			     function_text(inquiry, target),
			     MIN(percent_of(call->passes, code->blocks.v[call->from].passes), 100));
		add_evidence(inquiry, finding, code->count_basis,
			     "the target runs %s instructions for each call, and cannot be inlined",
			     figure_text(inquiry, instructions));
		advise(finding,
		       "Call it directly: pass it as a template argument, mark its class final, or test for it first",
		       "Build with a profile and -flto, and the compiler adds that test; see 'brperf export'");
	}
	region_free(&region);
}

void find_indirect_calls(struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;
	const struct flow *flow = &code->loops.flow;

	vec_for_each(call, &code->transfers) {
		struct insn branch;

		if (flow->nodes.v[call->from].end != END_CALL ||
		    flow_block(flow, call->from)->stats.count < LEAST_SEEN ||
		    call->passes < NEARLY_ALWAYS * code->blocks.v[call->from].passes ||
		    !hot_code_branch(code, call->from, &branch) ||
		    branch.kind != INSN_INDIRECT_CALL)
			continue;
		/* A call to another binary through a fixed address goes through the GOT. */
		if (!branch.has_reference || hot_code_start(code, call->from).binary ==
						     hot_code_start(code, call->to).binary)
			judge_site(inquiry, call);
	}
}
