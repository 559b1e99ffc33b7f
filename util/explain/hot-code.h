/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The basic blocks that ran, with their time, misses and instructions: what the rules judge. */
#ifndef BRPERF_EXPLAIN_HOT_CODE_H
#define BRPERF_EXPLAIN_HOT_CODE_H

#include "util/explain/explain.h"
#include "util/insn/effects.h"
#include "util/profile/loops.h"

/*
 * Times are percentages, as in explain.h. Passes, misses and cycles are sums on one common scale,
 * so only their ratios mean something.
 */

struct hot_insn {
	u64 address;
	struct insn_effects effects;
	double time; /* 0 throughout without samples of time */
};

struct hot_insns {
	struct hot_insn *v;
	size_t nr;
};

struct hot_block {
	double passes, cycles;
	double time, unclaimed;
	double samples; /* behind @time */
	double exit_time; /* the part that is on its last instruction */
	double misses; /* of the branch at its end */
	u32 nr_insns;
	u32 function, group;
	struct hot_insns insns; /* through hot_code_insns() */
};

/* Any way from one block to another: also a call or a return. */
struct transfer {
	u32 to, from;
	double passes;
};

struct transfers {
	const struct transfer *v;
	size_t nr;
};

/* A symbol, or without one the blocks from one target of a call to the next. */
struct hot_function {
	u32 first, end; /* its nodes */
	double time;
};

/* Blocks that are judged together. */
struct hot_group {
	u32_vec nodes;
	double time;
	bool has_inner_loops;
};

struct hot_code {
	const struct profile *profile;
	const struct profile_event
		*stacks; /* NULL if no event has them; then there are no blocks */
	const struct profile_event *clock; /* whose samples stand for time; may be NULL */
	double time; /* of all code, also that which is in no block */
	double coverage; /* the part of the cycles of @stacks that is in the blocks */
	bool has_time, has_cycles;
	enum basis time_basis, count_basis, cycles_basis, miss_basis;

	struct profile_event widened; /* @stacks, with ranges of its own for code in no stack */
	struct loops loops;
	VEC(struct hot_block) blocks; /* by node of loops.flow */
	VEC(struct transfer) transfers; /* by target */
	VEC(struct hot_function) functions;
	/* First each loop without its inner loops, and then each function without its loops. */
	VEC(struct hot_group) groups;
	struct arena arena;
};

/* @time is the share of all time that the profile's samples stand for. */
void hot_code_build(struct hot_code *code, const struct profile *profile, double time,
		    bool only_hot_functions);
void hot_code_free(struct hot_code *code);

/* None if the code is not at hand, or not x86. */
struct hot_insns hot_code_insns(struct hot_code *code, u32 node);
struct transfers hot_code_arrivals(const struct hot_code *code, u32 node);
/* The mispredicted branches that led to @node, whose cost may show there. */
double hot_code_misses_into(const struct hot_code *code, u32 node);
/* Whether @node was seen to branch out of its innermost loop. */
bool hot_code_leaves_loop(const struct hot_code *code, u32 node);
/* Decodes the last instruction of @node. */
bool hot_code_branch(const struct hot_code *code, u32 node, struct insn *insn);

static inline struct range_key hot_code_range(const struct hot_code *code, u32 node)
{
	return flow_block(&code->loops.flow, node)->key;
}

static inline struct place hot_code_start(const struct hot_code *code, u32 node)
{
	struct range_key range = hot_code_range(code, node);

	return (struct place){ range.binary, range.start };
}

static inline struct place hot_code_end(const struct hot_code *code, u32 node)
{
	return range_end(&flow_block(&code->loops.flow, node)->key);
}

/* For each entry; infinite if it was not seen to start or end. */
double loop_mean_trips(const struct loop *loop);

/* The time of one of code->clock's periods. */
static inline double hot_code_time_of(const struct hot_code *code, u64 period)
{
	return code->time * (double)period / (double)code->clock->period;
}

static inline double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

#endif
