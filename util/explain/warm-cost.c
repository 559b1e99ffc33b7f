// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/warm-cost.h"

#include <math.h>

#include "util/bench/bench.h"
#include "util/bench/recorded.h"
#include "util/explain/cpu-model.h"

struct warm_cost modelled_warm_cost(struct hot_code *code, u32 node,
				    const struct iteration *iteration)
{
	const struct hot_insns insns = hot_code_insns(code, node);
	double cycles = fmax((double)insns.nr / ISSUE_WIDTH, critical_path(insns));

	/* Iterations overlap, and the time of a whole one may gather in any of its blocks. */
	if (iteration && !iteration->calls)
		cycles = fmax((double)iteration->steps.nr / ISSUE_WIDTH, iteration->latency);
	return (struct warm_cost){ fmax(cycles, 1), BASIS_MODELLED, "with warm caches" };
}

static int time_block(const struct hot_code *code, u32 node, double *cycles, struct error *err)
{
	const struct bench_config config = { .timeout = BENCH_DEFAULT_TIMEOUT };
	struct bench_result result = { 0 };
	struct snippet snippet = { 0 };
	int ret = recorded_lift_block(&snippet, code->profile, flow_block(&code->loops.flow, node),
				      err);

	if (ret == 0)
		ret = snippet_set_mode(&snippet, MODE_AS_WRITTEN, err);
	if (ret == 0)
		ret = bench_measure(&snippet, &config, &result, err);
	*cycles = result.cycles;
	bench_result_free(&result);
	snippet_free(&snippet);
	return ret;
}

bool measure_warm_cost(struct inquiry *inquiry, u32 node, struct warm_cost *cost)
{
	struct place place = hot_code_start(&inquiry->code, node);
	struct error err;
	double cycles;

	if (!inquiry->config->measure || !inquiry_wants(inquiry, place))
		return false;
	if (bench_check_machine(&err) < 0 || time_block(&inquiry->code, node, &cycles, &err) < 0) {
		notes_add(&inquiry->explanation->notes, "the block at %s was not timed: %s",
			  line_text(inquiry, place), err.text);
		return false;
	}
	*cost = (struct warm_cost){ cycles, BASIS_MEASURED,
				    "alone on this machine, with warm caches" };
	return true;
}
