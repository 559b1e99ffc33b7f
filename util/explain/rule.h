/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a rule is given, and how it states a finding. */
#ifndef BRPERF_EXPLAIN_RULE_H
#define BRPERF_EXPLAIN_RULE_H

#include "util/explain/hot-code.h"

/*
 * A rule is a file rule-KIND.c and an entry in explain.c's table. It gathers the blocks that show
 * its cause into a region, and claims time from them. Later rules get only what is left.
 */

struct inquiry {
	struct hot_code code;
	struct explanation *explanation;
	const struct explain_config *config;
	const char *kind; /* of the rule that is running */
	double least; /* share that is worth a finding */
	struct insn_printer *printer;
};

/* Sees the whole program, once. */
typedef void program_rule(struct inquiry *inquiry);
/* Sees each group of blocks that has enough time. */
typedef void group_rule(struct inquiry *inquiry, const struct hot_group *group);
/* Sees each such group that is a loop, with its likeliest iteration. */
struct iteration;
typedef void loop_rule(struct inquiry *inquiry, const struct hot_group *group,
		       const struct loop *loop, const struct iteration *iteration);

program_rule find_unoptimised, find_indirect_calls, find_call_overhead, find_footprint,
	find_kernel_time, find_waiting;
group_rule find_atomics, find_division, find_memory_stalls, find_mispredicts;
loop_rule find_dependency, find_short_loop, find_scalar_loop;

/* A set of blocks, with their sums. Zeroed is empty. */
struct region {
	HASH(struct region_node { u32 key; }) nodes;
	double time, unclaimed, cycles, samples;
	double busy_cycles; /* the least that its instructions take to issue */
};

void region_add(struct region *region, const struct hot_code *code, u32 node);
void region_add_all(struct region *region, const struct hot_code *code, const u32_vec *nodes);
void region_add_function(struct region *region, const struct hot_code *code, u32 function);
void region_free(struct region *region);

/* The time that @cycles of the region's stand for. */
static inline double region_time_of(const struct region *region, double cycles)
{
	return region->time * ratio(cycles, region->cycles);
}

/*
 * Claims up to @stake of the region's time, for a finding at @place. NULL if that is too little to
 * tell of, or not in a function that was asked for. The finding stays put until the next is added.
 */
struct finding *finding_claim(struct inquiry *inquiry, const struct region *region,
			      struct place place, double stake, enum basis basis);
/* The same for time that is in no block. */
struct finding *finding_add(struct inquiry *inquiry, struct place place, double stake,
			    enum basis basis);
struct finding_evidence *add_evidence(struct inquiry *inquiry, struct finding *finding,
				      enum basis basis, const char *fmt, ...) PRINTF_LIKE(4, 5);
/* "40% of the time is on `divq %rcx`", or nothing without samples of time. */
void add_instruction_evidence(struct inquiry *inquiry, struct finding *finding, double time,
			      size_t nr_instructions);
void advise(struct finding *finding, const char *first, const char *second);

bool inquiry_wants(const struct inquiry *inquiry, struct place place);

/* Each gives text that lives as long as the explanation. */
#define inquiry_printf(inquiry, ...) arena_printf(&(inquiry)->explanation->arena, __VA_ARGS__)
/* "addq %rax, %rdx" */
const char *instruction_text(struct inquiry *inquiry, struct place place);
/* "main", or an address. */
const char *function_text(struct inquiry *inquiry, struct place place);
/* "list.c:12", or else "main+69". */
const char *line_text(struct inquiry *inquiry, struct place place);
/* "4.5", "312": one decimal below 100. */
const char *figure_text(struct inquiry *inquiry, double value);

#endif
