// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/callers.h"
#include "util/explain/run-time.h"

#define MUCH 30 /* percent of the time on a CPU */

/* What the rules for code have not found a cause for already. */
static double unclaimed_kernel_time(const struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;
	double time = inquiry->explanation->kernel_share;

	for (u32 node = 0; node < code->blocks.nr; node++) {
		if (place_is_in_kernel(hot_code_start(code, node)))
			time -= code->blocks.v[node].time - code->blocks.v[node].unclaimed;
	}
	return time;
}

static void add_kernel_samples(struct caller_table *callers, const struct hot_code *code)
{
	const struct call_stacks *stacks = &code->profile->call_stacks;

	if (!code->clock)
		return;
	vec_for_each(tally, &code->clock->stack_tallies) {
		if (!stack_is_root(tally->key.stack) &&
		    place_is_in_kernel(stack_top(stacks, tally->key.stack)->place))
			callers_add(callers, tally->key.stack, (double)tally->period);
	}
}

static bool follows_system_call(const struct hot_code *code, struct place place)
{
	const struct code_reader reader = code_reader_of(code->profile, code->clock, place.binary);
	struct insn insn;

	return code_decode(&reader, place.address - (reader.arch == INSN_ARCH_ARM64 ? 4 : 2),
			   &insn) &&
	       insn.kind == INSN_SYSCALL;
}

/* Samples of user space alone tell who makes system calls, but not what those cost. */
static void add_system_call_samples(struct caller_table *callers, const struct hot_code *code)
{
	const struct call_stacks *stacks = &code->profile->call_stacks;

	if (!code->clock)
		return;
	vec_for_each(tally, &code->clock->stack_tallies) {
		if (!stack_is_root(tally->key.stack) &&
		    follows_system_call(code, stack_top(stacks, tally->key.stack)->place))
			callers_add(callers, tally->key.stack, (double)tally->period);
	}
}

void find_kernel_time(struct inquiry *inquiry)
{
	const struct explanation *explanation = inquiry->explanation;
	struct caller_table callers = { .stacks = &inquiry->code.profile->call_stacks };
	struct finding *finding;
	bool by_time;

	if (percent_of(explanation->kernel_share, 100 - explanation->asleep_share) < MUCH)
		return;
	add_kernel_samples(&callers, &inquiry->code);
	by_time = callers.sites.nr;
	if (!by_time) {
		callers.weight = 0;
		add_system_call_samples(&callers, &inquiry->code);
	}
	finding = finding_add(inquiry, callers_first(&callers), unclaimed_kernel_time(inquiry),
			      BASIS_MEASURED);
	if (finding) {
		struct finding_evidence *evidence = add_evidence(
			inquiry, finding, BASIS_MEASURED, "%.1f%% of the time is in the kernel%s",
			explanation->kernel_share, by_time ? ", under these calls:" : "");

		finding->summary = "System calls or page faults take much of the time";
		/* Fewer calls also spare the code that makes them. */
		finding->bound = 100 - explanation->asleep_share;
		if (!by_time && callers.sites.nr)
			evidence = add_evidence(inquiry, finding, BASIS_ESTIMATED,
						"system calls come from here:");
		callers_list(inquiry, &callers, evidence);
		advise(finding,
		       "Make fewer and larger system calls, with a buffer; reuse memory instead of mapping it anew",
		       by_time ?
			       NULL :
			       "See the kernel's time by stack: 'brperf record -e cpu-clock -g', as root or with perf_event_paranoid 1");
	}
	callers_free(&callers);
}
