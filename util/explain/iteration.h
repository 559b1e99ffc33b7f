/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flow of data through the usual path round a loop: its longest chain, and its addresses. */
#ifndef BRPERF_EXPLAIN_ITERATION_H
#define BRPERF_EXPLAIN_ITERATION_H

#include "util/explain/hot-code.h"

/* How the address of a memory operand goes from one iteration to the next. */
enum access_pattern {
	ACCESS_NONE,
	ACCESS_FIXED,
	ACCESS_STRIDED,
	ACCESS_CHAINED, /* it depends on what this very load gave before */
	ACCESS_INDIRECT, /* on another load, which goes its own way */
	ACCESS_COMPUTED,
};

struct iteration_step {
	const struct hot_insn *insn;
	u32 node;
	enum access_pattern pattern;
	s64 stride; /* in bytes; 0 if it is in a register */
	bool consecutive; /* with the other accesses of its stride, it leaves no gaps */
	bool uses_data; /* an operand derives from a load whose address changes */
	bool fixed_source; /* its last operand is the same in every iteration */
};

struct iteration {
	u32_vec nodes;
	VEC(struct iteration_step) steps;
	double likelihood; /* that an iteration which goes on takes this path */
	bool calls;
	double latency; /* of @chain, in modelled cycles for each iteration */
	u32_vec chain; /* steps, each of which waits for the one before, and the first for the last
			*/
};

/*
 * For the likeliest way from @node round its innermost loop. False if there is none, or if its code
 * is too long or not at hand. Free the iteration in either case.
 */
bool iteration_through(struct iteration *iteration, struct hot_code *code, u32 node);
void iteration_free(struct iteration *iteration);
/* Whether most iterations take this path, which then goes through no inner loop. */
bool iteration_is_usual(const struct iteration *iteration, const struct hot_code *code);
/* NULL if @insn is not on the path. */
const struct iteration_step *iteration_step_of(const struct iteration *iteration,
					       const struct hot_insn *insn);

/* Fills in all that follows from the instructions of iteration->steps. */
void iteration_simulate(struct iteration *iteration);
/* The modelled cycles from the start of straight code until its last result is ready. */
double critical_path(struct hot_insns insns);

#endif
