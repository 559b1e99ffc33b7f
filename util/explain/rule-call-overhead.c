// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/calls.h"
#include "util/explain/cpu-model.h"

#define TINY 20 /* instructions */
#define PLT_HOP_COST 2.0
#define LEAST_SITE 0.05 /* of the calls */
#define LEAST_PART 0.2 /* of the time of the callee and its call sites */

struct call_sites {
	struct region region;
	double calls, through_plt;
	struct transfer busiest;
};

static bool is_direct(const struct hot_code *code, u32 node)
{
	struct insn branch;

	/* -fno-plt calls through the GOT, and so is direct in all but form. */
	return hot_code_branch(code, node, &branch) &&
	       (insn_has_target(&branch) || branch.has_reference);
}

static void add_sites(struct call_sites *sites, const struct hot_code *code, u32 function,
		      double least, bool follow_stubs)
{
	const struct transfers arrivals = hot_code_arrivals(code,
							    code->functions.v[function].first);

	vec_for_each(arrival, &arrivals) {
		u32 caller = code->blocks.v[arrival->from].function;

		if (arrival->passes < least)
			continue;
		if (follow_stubs && function_is_plt_stub(code, caller)) {
			sites->through_plt += arrival->passes;
			region_add_function(&sites->region, code, caller);
			add_sites(sites, code, caller, least, false);
		} else if (code->loops.flow.nodes.v[arrival->from].end == END_CALL &&
			   is_direct(code, arrival->from)) {
			sites->calls += arrival->passes;
			region_add_call_site(&sites->region, code, arrival->from);
			if (arrival->passes > sites->busiest.passes)
				sites->busiest = *arrival;
		}
	}
}

static void add_site_evidence(struct inquiry *inquiry, struct finding *finding,
			      const struct call_sites *sites)
{
	const struct hot_code *code = &inquiry->code;
	struct place site = hot_code_end(code, sites->busiest.from);

	add_evidence(inquiry, finding, code->count_basis, "%.0f%% of the calls are from %s, at %s",
		     percent_of(sites->busiest.passes, sites->calls), function_text(inquiry, site),
		     line_text(inquiry, site));
}

static void describe_callee(struct inquiry *inquiry, struct finding *finding,
			    const struct call_sites *sites, u32 function)
{
	const struct hot_code *code = &inquiry->code;

	finding->summary =
		"A tiny function is called so often that the calls cost much of its time";
	add_evidence(inquiry, finding, code->count_basis, "it runs %s instructions for each call%s",
		     figure_text(inquiry, function_instructions(code, function)),
		     sites->through_plt > 0 ? ", and is reached through the PLT" : "");
	if (code->has_cycles)
		add_evidence(inquiry, finding, code->cycles_basis,
			     "with the blocks around it, a call takes %s cycles",
			     figure_text(inquiry, sites->region.cycles / sites->calls));
	add_site_evidence(inquiry, finding, sites);
	if (code->blocks.v[sites->busiest.from].function == function)
		advise(finding, "Turn the recursion into a loop",
		       "Handle the smallest cases without a call");
	else if (sites->through_plt > 0)
		advise(finding,
		       "Call it less often: for a whole batch, or do the simple case in place",
		       "Link it statically with -flto, or at least skip the PLT with -fno-plt");
	else
		advise(finding, "Let it be inlined: define it in a header, or build with -flto",
		       "Give it a whole batch of items in one call");
}

static void judge_callee(struct inquiry *inquiry, u32 function)
{
	const struct hot_code *code = &inquiry->code;
	double instructions = function_instructions(code, function), stake;
	struct call_sites sites = { 0 };
	struct finding *finding = NULL;

	if (instructions <= 0 || instructions > TINY)
		return;
	region_add_function(&sites.region, code, function);
	add_sites(&sites, code, function, LEAST_SITE * function_calls(code, function), true);
	stake = time_of_calls(&sites.region, sites.calls,
			      CALL_COST + PLT_HOP_COST * ratio(sites.through_plt, sites.calls));
	if (stake >= LEAST_PART * sites.region.time)
		finding = finding_claim(inquiry, &sites.region,
					hot_code_start(code, code->functions.v[function].first),
					stake, BASIS_MODELLED);
	if (finding)
		describe_callee(inquiry, finding, &sites, function);
	region_free(&sites.region);
}

static void judge_stub(struct inquiry *inquiry, u32 function)
{
	const struct hot_code *code = &inquiry->code;
	struct call_sites sites = { 0 };
	struct finding *finding = NULL;
	struct region stub = { 0 };

	region_add_function(&stub, code, function);
	add_sites(&sites, code, function, 0, false);
	/* Time that is left after a tiny callee's finding is told of there. */
	if (sites.calls > 0 && stub.unclaimed == stub.time)
		finding = finding_claim(inquiry, &stub, hot_code_end(code, sites.busiest.from),
					time_of_calls(&stub, sites.calls, PLT_HOP_COST),
					BASIS_MODELLED);
	if (finding) {
		finding->summary = "Calls make a hop through the PLT";
		add_evidence(inquiry, finding, code->time_basis, "%.1f%% of the time is in %s",
			     stub.time,
			     function_text(inquiry, hot_code_start(code, stub.nodes.v->key)));
		add_site_evidence(inquiry, finding, &sites);
		advise(finding, "Build with -fno-plt, or link statically",
		       "Within one library, use -fvisibility=hidden or -fno-semantic-interposition");
	}
	region_free(&stub);
	region_free(&sites.region);
}

void find_call_overhead(struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;

	for (u32 function = 0; function < code->functions.nr; function++) {
		if (!function_is_plt_stub(code, function))
			judge_callee(inquiry, function);
	}
	for (u32 function = 0; function < code->functions.nr; function++) {
		if (function_is_plt_stub(code, function))
			judge_stub(inquiry, function);
	}
}
