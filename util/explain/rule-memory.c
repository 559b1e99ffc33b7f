// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/explain/callers.h"
#include "util/explain/counters.h"
#include "util/explain/cpu-model.h"
#include "util/explain/slow-insns.h"
#include "util/explain/warm-cost.h"

#define FAR_BEYOND 3 /* times the warm cost */
#define MANY_TRIPS 8
#define LEAST_STALL 4.0 /* cycles a pass */
#define LEAST_PART 0.5 /* of the block's time, on accesses and their first uses */
#define WORTH_A_LOOK 0.1 /* of the least finding */

/* A block that waits for memory. */
struct stall {
	u32 node;
	const struct hot_insn *access; /* the one with the most time */
	double access_time; /* of all its accesses */
	double time; /* beyond the warm cost */
	struct warm_cost warm;
	struct iteration_step step; /* ACCESS_NONE if its pattern is unknown */
};

static bool is_string(const struct insn_effects *effects)
{
	return effects->category == CATEGORY_STRING;
}

static bool is_slow(const struct insn_effects *effects)
{
	return effects->category == CATEGORY_DIVIDE || effects->category == CATEGORY_ATOMIC ||
	       effects->category == CATEGORY_SYSCALL || effects->category == CATEGORY_OTHER;
}

/* The stack and global variables stay in the cache. */
static bool may_miss(const struct insn_effects *effects)
{
	return is_string(effects) || ((effects->loads || effects->stores) &&
				      effects->address_reads & ~BIT(REG_STACK_POINTER));
}

/* Gives each access the time of its first use too, and of a branch that is fused with either. */
static void find_access(const struct hot_insns *insns, struct stall *stall)
{
	double most = -1;

	vec_for_each(access, insns) {
		u64 results = access->effects.loads ? access->effects.writes : 0;
		double time = access->time;

		if (!may_miss(&access->effects) || access->effects.category == CATEGORY_ATOMIC)
			continue;
		for (const struct hot_insn *use = access + 1; use < insns->v + insns->nr; use++) {
			if (may_miss(&use->effects) || is_slow(&use->effects))
				break;
			if (use == access + 1 || use->effects.reads & results) {
				time += use->time;
				results = (results & ~use->effects.reads) |
					  (use->effects.writes & BIT(REG_FLAGS));
			}
		}
		stall->access_time += time;
		/* Without samples to tell, a load is likelier than a store. */
		time += access->effects.loads * 1e-9;
		if (time > most) {
			most = time;
			stall->access = access;
		}
	}
}

static bool exceeds(const struct hot_code *code, struct stall *stall)
{
	const struct hot_block *block = &code->blocks.v[stall->node];
	double misses = block->misses + hot_code_misses_into(code, stall->node);
	double cycles = ratio(block->cycles - misses * DEAR_MISPREDICT, block->passes);
	/* Too low an estimate of its passes would also make a block look slow. */
	double error = fmax(flow_block(&code->loops.flow, stall->node)->error, 0);
	double least_cycles = cycles / exp(2 * error);

	stall->time = block->time *
		      ratio((cycles - stall->warm.cycles) * block->passes, block->cycles);
	return least_cycles >= FAR_BEYOND * stall->warm.cycles &&
	       least_cycles >= stall->warm.cycles + LEAST_STALL;
}

/* Without samples of time, another slow instruction could be the cause. */
static bool has_other_suspect(const struct hot_insns *insns)
{
	vec_for_each(insn, insns) {
		if (is_slow(&insn->effects))
			return true;
	}
	return false;
}

/* One path tells how an address moves only if the loop keeps to it, and for many trips. */
static struct iteration_step trusted_step(const struct hot_code *code,
					  const struct iteration *iteration,
					  const struct hot_insn *access)
{
	const struct iteration_step *step = iteration_step_of(iteration, access);
	const struct loop *loop = &code->loops.list.v[code->loops.innermost[step->node]];
	double least_trips = step->pattern == ACCESS_FIXED ? MANY_TRIPS * MANY_TRIPS : MANY_TRIPS;
	bool regular = iteration_is_usual(iteration, code) && loop_mean_trips(loop) >= least_trips;

	if (iteration->calls || (!regular && step->pattern != ACCESS_CHAINED))
		return (struct iteration_step){ .pattern = ACCESS_NONE };
	return *step;
}

static bool find_stall(struct inquiry *inquiry, struct stall *stall)
{
	struct hot_code *code = &inquiry->code;
	const struct hot_block *block = &code->blocks.v[stall->node];
	const struct hot_insns insns = hot_code_insns(code, stall->node);
	struct iteration iteration;
	bool in_loop;

	find_access(&insns, stall);
	if (!stall->access || (code->clock ? stall->access_time < LEAST_PART * block->time :
					     has_other_suspect(&insns)))
		return false;
	in_loop = iteration_through(&iteration, code, stall->node);
	stall->warm = modelled_warm_cost(code, stall->node, in_loop ? &iteration : NULL);
	if (in_loop)
		stall->step = trusted_step(code, &iteration, stall->access);
	iteration_free(&iteration);
	if (block->unclaimed >= inquiry->least && !is_string(&stall->access->effects))
		measure_warm_cost(inquiry, stall->node, &stall->warm);
	return exceeds(code, stall);
}

static void describe_stride(struct inquiry *inquiry, struct finding *finding,
			    const struct iteration_step *step)
{
	if (step->consecutive) {
		add_evidence(
			inquiry, finding, BASIS_MODELLED,
			"the accesses do not depend on each other, and go through consecutive memory");
		advise(finding, "Do all the passes over a piece while it is in the cache",
		       "Move fewer bytes, with narrower types");
		return;
	}
	add_evidence(inquiry, finding, BASIS_MODELLED,
		     "the accesses do not depend on each other, and step by %s",
		     step->stride ? inquiry_printf(inquiry, "%" PRId64 " bytes", step->stride) :
				    "a stride that is in a register");
	advise(finding,
	       "Swap or tile the loops, so that the inner one goes through consecutive memory",
	       "Keep the fields that this loop uses in an array of their own");
}

static void describe_pattern(struct inquiry *inquiry, struct finding *finding,
			     const struct iteration_step *step)
{
	static const char *const shrink =
		"Make the data smaller or visit it in order, and back it with huge pages";

	switch (step->pattern) {
	case ACCESS_CHAINED:
		add_evidence(
			inquiry, finding, BASIS_MODELLED,
			"the loads depend on each other: each address comes from the load before, so the misses cannot overlap");
		advise(finding,
		       "Keep the items in an array, or allocate them in the order in which they are visited",
		       "Follow several chains in one loop, so that their misses overlap");
		break;
	case ACCESS_STRIDED:
		describe_stride(inquiry, finding, step);
		break;
	case ACCESS_INDIRECT:
	case ACCESS_COMPUTED:
		add_evidence(inquiry, finding, BASIS_MODELLED,
			     "the accesses do not depend on each other; their addresses %s",
			     step->pattern == ACCESS_INDIRECT ?
				     "come from other loads" :
				     "are computed, and do not step evenly");
		advise(finding,
		       "Work out the address some iterations ahead, and __builtin_prefetch() it",
		       shrink);
		break;
	case ACCESS_FIXED:
		add_evidence(
			inquiry, finding, BASIS_MODELLED,
			"the address is the same in every iteration, so another thread takes its cache line away");
		advise(finding, "Give each thread's data a cache line of its own, with alignas(64)",
		       "Keep the value in a local variable, and store it once");
		break;
	default:
		add_evidence(
			inquiry, finding, BASIS_MODELLED,
			"it is in no simple loop, so whether the loads depend on each other is unknown");
		advise(finding, "Call __builtin_prefetch() as soon as the address is known",
		       shrink);
	}
}

static void describe(struct inquiry *inquiry, struct finding *finding, const struct stall *stall)
{
	const struct hot_code *code = &inquiry->code;
	const struct hot_block *block = &code->blocks.v[stall->node];

	add_evidence(inquiry, finding, code->cycles_basis, "its block takes %s cycles a pass",
		     figure_text(inquiry, block->cycles / block->passes));
	if (is_string(&stall->access->effects)) {
		finding->summary = "Copying or filling memory takes the time";
		advise(finding, "Copy less: hand over a pointer, or reuse the buffer as it is",
		       "Work in pieces that fit the cache");
		return;
	}
	finding->summary = stall->access->effects.loads ? "Loads wait for memory" :
							  "Stores wait for memory";
	add_evidence(inquiry, finding, stall->warm.basis, "it would take %s %s",
		     figure_text(inquiry, stall->warm.cycles), stall->warm.how);
	add_counter_evidence(inquiry, finding, stall->node);
	describe_pattern(inquiry, finding, &stall->step);
}

/* One address stays in the cache, unless another thread writes near it. */
static bool is_plausible(const struct hot_code *code, const struct stall *stall)
{
	struct region region = { 0 };
	size_t threads;

	if (stall->step.pattern != ACCESS_FIXED)
		return true;
	region_add(&region, code, stall->node);
	threads = threads_in(code, &region);
	region_free(&region);
	return threads > 1 && stall->access->effects.address_reads != BIT(REG_FRAME_POINTER);
}

void find_memory_stalls(struct inquiry *inquiry, const struct hot_group *group)
{
	const struct hot_code *code = &inquiry->code;
	struct slow_insns found = { 0 };
	struct stall worst = { 0 };
	struct finding *finding;
	double stake = 0;

	vec_for_each(node, &group->nodes) {
		struct stall stall = { .node = *node };

		if (!code->has_cycles ||
		    code->blocks.v[*node].unclaimed < WORTH_A_LOOK * inquiry->least ||
		    !find_stall(inquiry, &stall) || !is_plausible(code, &stall))
			continue;
		slow_insns_add(&found, code, *node, stall.access,
			       code->clock ? stall.access_time : stall.time);
		stake += stall.time;
		if (found.worst == stall.access)
			worst = stall;
	}
	finding = worst.access ? slow_insns_claim(inquiry, &found, stake) : NULL;
	if (finding)
		describe(inquiry, finding, &worst);
	region_free(&found.region);
}
