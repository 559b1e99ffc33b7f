// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Without optimisation, compilers keep every variable in the stack frame, and next to nothing in a
 * register from one block to the next. That shows in the code, also without debug information.
 */
#include "util/explain/rule.h"

#define FRAME_REGS (BIT(REG_STACK_POINTER) | BIT(REG_FRAME_POINTER))
#define RESULT_REGS (BIT(0) | BIT(2) | BIT(REG_FIRST_VECTOR) | BIT(REG_FIRST_VECTOR + 1))
#define LEAST_IN_FRAME 0.2 /* of the instructions */
#define MOST_LIVE_IN 0.2 /* of the passes */
#define LEAST_SLOTS 3 /* fewer may be volatile variables, in code without a frame pointer */
#define WORTH_A_LOOK 0.02 /* of the least finding */

struct slot {
	u64 key;
	bool loaded, stored;
};

struct habits {
	double instructions, in_frame;
	double passes, live_in;
	bool has_frame_pointer, reloads, moves_frame_pointer;
	HASH(struct slot) slots;
};

static void note_frame_access(struct habits *habits, const struct insn_effects *effects,
			      double passes)
{
	struct slot *slot = hash_get(&habits->slots, effects->address.constant);

	habits->in_frame += passes;
	habits->has_frame_pointer |= effects->address_reads == BIT(REG_FRAME_POINTER) &&
				     (s64)effects->address.constant < 0;
	slot->loaded |= effects->loads;
	slot->stored |= effects->stores;
	habits->reloads |= slot->loaded && slot->stored;
}

static void note_block(struct habits *habits, struct hot_code *code, u32 node)
{
	const struct flow *flow = &code->loops.flow;
	const struct hot_insns insns = hot_code_insns(code, node);
	bool after_call = node && flow->nodes.v[node - 1].end == END_CALL;
	u64 known = FRAME_REGS | BIT(REG_FLAGS) | (after_call ? RESULT_REGS : 0), live_in = 0;
	double passes = code->blocks.v[node].passes;

	vec_for_each(insn, &insns) {
		const struct insn_effects *effects = &insn->effects;
		u64 base = effects->address_reads;

		if (base == BIT(REG_STACK_POINTER) || base == BIT(REG_FRAME_POINTER))
			note_frame_access(habits, effects, passes);
		habits->moves_frame_pointer |= effects->writes & BIT(REG_FRAME_POINTER) &&
					       effects->category != CATEGORY_STACK &&
					       effects->reads != BIT(REG_STACK_POINTER);
		/* A narrow write reads the rest of its register, which means nothing. */
		if (effects->category != CATEGORY_STACK)
			live_in |= ((effects->reads & ~effects->writes) | base) & ~known;
		if (effects->category == CATEGORY_ADD)
			live_in |= effects->reads & ~known;
		known |= effects->writes;
	}
	habits->instructions += passes * (double)insns.nr;
	habits->passes += passes;
	/* A function's first block has its arguments in registers. */
	if (live_in && flow->nodes.v[node].called <= 0)
		habits->live_in += passes;
}

static bool is_unoptimised(struct hot_code *code, const struct hot_function *function,
			   double *in_frame)
{
	struct binary *binary = hot_code_start(code, function->first).binary;
	struct habits habits = { 0 };
	bool verdict;

	if (!binary || binary_kind(binary) != BINARY_FILE)
		return false;
	for (u32 node = function->first; node < function->end && !habits.moves_frame_pointer;
	     node++)
		note_block(&habits, code, node);
	*in_frame = ratio(habits.in_frame, habits.instructions);
	verdict = habits.reloads && !habits.moves_frame_pointer && *in_frame >= LEAST_IN_FRAME &&
		  habits.live_in <= MOST_LIVE_IN * habits.passes &&
		  (habits.has_frame_pointer || habits.slots.nr >= LEAST_SLOTS);
	hash_free(&habits.slots);
	return verdict;
}

static u32 hottest_node(const struct hot_code *code, const struct hot_function *function)
{
	u32 hottest = function->first;

	for (u32 node = function->first; node < function->end; node++) {
		if (code->blocks.v[node].time > code->blocks.v[hottest].time)
			hottest = node;
	}
	return hottest;
}

/* One finding for the functions from @first to @end, which are all of one binary. */
static void judge_binary(struct inquiry *inquiry, u32 first, u32 end)
{
	struct hot_code *code = &inquiry->code;
	const struct hot_function *hottest = NULL;
	double in_frame, hottest_in_frame = 0;
	struct finding *finding = NULL;
	struct region region = { 0 };
	size_t nr = 0;

	for (u32 i = first; i < end; i++) {
		const struct hot_function *function = &code->functions.v[i];

		if (function->time < WORTH_A_LOOK * inquiry->least ||
		    !inquiry_wants(inquiry, hot_code_start(code, function->first)) ||
		    !is_unoptimised(code, function, &in_frame))
			continue;
		region_add_function(&region, code, i);
		nr++;
		if (!hottest || function->time > hottest->time) {
			hottest = function;
			hottest_in_frame = in_frame;
		}
	}
	if (hottest)
		finding = finding_claim(inquiry, &region,
					hot_code_start(code, hottest_node(code, hottest)),
					region.time, code->time_basis);
	if (finding) {
		finding->summary = "The hot code was built without optimisation";
		add_evidence(
			inquiry, finding, code->count_basis,
			"%.0f%% of its instructions use the stack frame, and no variable stays in a register",
			100 * hottest_in_frame);
		if (nr > 1)
			add_evidence(
				inquiry, finding, code->time_basis,
				"%zu functions of %s are like that, and this one has %.1f%% of the time",
				nr, binary_label(finding->place.binary), hottest->time);
		advise(finding,
		       "Build with -O2 -g (CMake: RelWithDebInfo; cargo: --release), and record again",
		       NULL);
	}
	region_free(&region);
}

void find_unoptimised(struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;

	for (u32 first = 0, end; first < code->functions.nr; first = end) {
		const struct binary *binary =
			hot_code_start(code, code->functions.v[first].first).binary;

		for (end = first + 1;
		     end < code->functions.nr &&
		     hot_code_start(code, code->functions.v[end].first).binary == binary;
		     end++)
			;
		judge_binary(inquiry, first, end);
	}
}
